import { libraries, type Line, ratio } from "../results.ts";
import { RUNTIMES } from "../row.ts";
import { RUNTIME_TITLES, times } from "./format.ts";

const COLOURS = { deno: "#0072b2", bun: "#e69f00", node: "#009e73" };
const [WIDTH, LEFT, TOP, BAR, GAP] = [820, 270, 64, 11, 12];
const TICKS = [0.5, 1, 2, 4, 8, 16];

/** Ratios are on a logarithmic scale, so that a loss looks as large as a like gain. */
function x(value: number): number {
  const clamped = Math.min(Math.max(value, TICKS[0]), TICKS.at(-1)!);
  return Math.round(LEFT + 80 * Math.log2(clamped / TICKS[0]));
}

function text(left: number, top: number, content: string, attributes = ""): string {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${left}" y="${top}" ${attributes}>${escaped}</text>`;
}

function bar(line: Line, top: number): string {
  const [best] = libraries(line);
  const value = ratio(line, best)!;
  const [from, to] = [Math.min(x(1), x(value)), Math.max(x(1), x(value))];
  return `<rect x="${from}" y="${top}" width="${to - from}" height="${BAR - 1}" ` +
    `fill="${COLOURS[line.runtime]}"/>` +
    text(to + 5, top + BAR - 2, `${times(value)} ${best}`, 'font-size="10"');
}

/** An SVG of the headline rows, each against its best library. */
export function chart(lines: Line[]): string {
  const drawn = lines.filter((line) => line.headline && ratio(line, libraries(line)[0]));
  const rows = [...Map.groupBy(drawn, (line) => line.name)];
  const step = RUNTIMES.length * BAR + GAP;
  const bottom = TOP + rows.length * step;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 24}" ` +
    'font-family="sans-serif" font-size="13" fill="#222">',
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(16, 24, "Pendant's speed against the fastest library on each row", 'font-weight="bold"'),
    ...RUNTIMES.map((runtime, i) =>
      text(16 + 64 * i, 46, `■ ${RUNTIME_TITLES[runtime]}`, `fill="${COLOURS[runtime]}"`)
    ),
    ...TICKS.map((tick) =>
      `<path d="M${x(tick)} ${TOP - 6}V${bottom}" stroke="${tick === 1 ? "#222" : "#e4e4e4"}"/>` +
      text(x(tick), bottom + 16, `${tick}×`, 'text-anchor="middle"')
    ),
    ...rows.flatMap(([name, own], row) => [
      text(LEFT - 8, TOP + row * step + 2 * BAR - 1, name, 'text-anchor="end"'),
      ...own.map((line, i) => bar(line, TOP + row * step + i * BAR)),
    ]),
    "</svg>\n",
  ].join("\n");
}
