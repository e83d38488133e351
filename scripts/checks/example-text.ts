/** A TypeScript block in Markdown: its indent, what follows the language, and its code. */
export const BLOCKS = /^( *)```(?:ts|typescript)\b(.*)\n([^]*?)^\1```/gm;

/** The Markdown under a source file's `@example` tags, with every other line left blank. */
export function exampleText(source: string): string {
  let [isComment, isExample, isCode] = [false, false, false];
  return source.split("\n").map((line) => {
    if (/^\s*\/\*\*/.test(line)) [isComment, isExample, isCode] = [true, false, false];
    if (!isComment) return "";
    isComment = !line.includes("*/");
    const text = line.replace(/\s*\*\/.*/, "").replace(/^\s*(\/\*)?\* ?/, "");
    if (!isCode && /^\s*@\w/.test(text)) isExample = /^\s*@example\b/.test(text);
    if (/^\s*(@example\s+)?```/.test(text)) isCode = !isCode;
    return isExample ? text.replace(/^\s*@example\s*/, "").replaceAll("*\\/", "*/") : "";
  }).join("\n");
}
