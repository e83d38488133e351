// The API reference builds, holds each entry, and has no broken link, path of this machine or
// `@internal` member: `[folder that holds one already]`
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { report } from "./report.ts";
import { userEntryPoints } from "./user-entries.ts";

const [given] = process.argv.slice(2);
if (given === undefined) execFileSync("node", ["scripts/reference.ts"], { stdio: "inherit" });
const folder = given ?? "reference";
const files = new Set(globSync("**/*.{html,css,js}", { cwd: folder }));
const pages = [...files].filter((file) => file.endsWith(".html"));

const problems = userEntryPoints()
  .filter(({ specifier }) => !pages.some((page) => page.startsWith(`${specifier}/~/`)))
  .map(({ specifier }) => `The reference lacks the exports of ${specifier}.`);

for (const page of pages) {
  const text = readFileSync(join(folder, page), "utf8").replaceAll("&#x2F;", "/");
  if (text.includes(`file://${process.cwd()}`)) problems.push(`${page} shows a local path.`);
  if (text.includes("@internal")) problems.push(`${page} shows an internal member.`);
  for (const [, link] of text.matchAll(/<(?:a|link)\s[^>]*?href="(?!\w+:)([^"#]+)/g)) {
    const target = join(dirname(page), decodeURI(link));
    if (!files.has(target)) problems.push(`${page} has a broken link to ${link}.`);
  }
}
report(pages.length, "pages of the reference", problems);
