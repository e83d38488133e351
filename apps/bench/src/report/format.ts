/** Three significant digits, with separators. */
export function figure(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

export function times(ratio: number | undefined): string {
  return ratio === undefined ? "" : `${ratio.toFixed(ratio < 1 ? 2 : 1)}×`;
}

/** A Markdown table whose columns also line up as plain text. */
export function table(header: string[], rows: string[][]): string {
  const widths = header.map((title, i) => Math.max(title.length, ...rows.map((r) => r[i].length)));
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`)
    .join("\n");
}

export const RUNTIME_TITLES = { deno: "Deno", bun: "Bun", node: "Node" } as const;
