import { bestLibrary, type Line } from "../results.ts";
import { RUNTIMES } from "../row.ts";
import { byRuntime, byWorkload, compare, FORMS } from "./compare.ts";
import { RUNTIME_TITLES } from "./format.ts";

const COLOURS = { deno: "#0072b2", bun: "#e69f00", node: "#009e73" };
const [LEFT, TOP, STEP, OCTAVE, PANEL] = [310, 76, 20, 40, 290];
const TICKS = [0.125, 0.25, 0.5, 1, 2, 4, 8];

/** Ratios are on a logarithmic scale, so that a loss looks as large as a like gain. */
function x(panel: number, value: number): number {
  const clamped = Math.min(Math.max(value, TICKS[0]), TICKS.at(-1)!);
  return Math.round(LEFT + panel * PANEL + OCTAVE * Math.log2(clamped / TICKS[0]));
}

function text(left: number, top: number, content: string, attributes = ""): string {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${left}" y="${top}" ${attributes}>${escaped}</text>`;
}

function label(tick: number): string {
  if (tick === TICKS[0]) return `≤1/${1 / tick}`;
  return tick === TICKS.at(-1) ? `≥${tick}×` : tick < 1 ? `1/${1 / tick}` : `${tick}×`;
}

/** An SVG of every workload in the headline, against its best library, with a panel for each form. */
export function chart(lines: Line[]): string {
  const overall = FORMS.flatMap((form) => compare(lines, form, bestLibrary));
  const names = [...byWorkload(overall)].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const y = (name: string): number => TOP + (names.indexOf(name) + 0.5) * STEP;
  const [right, bottom] = [x(1, Infinity), TOP + names.length * STEP];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${right + 24} ${bottom + 28}" ` +
    'font-family="sans-serif" font-size="13" fill="#222">',
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(
      16,
      24,
      "Pendant's speed against the best library; right of the line, it is faster",
      'font-weight="bold"',
    ),
    ...RUNTIMES.map((runtime, i) =>
      text(16 + 64 * i, 46, `● ${RUNTIME_TITLES[runtime]}`, `fill="${COLOURS[runtime]}"`)
    ),
    ...names.map((name) =>
      `<path d="M${LEFT} ${y(name)}H${right}" stroke="#f0f0f0"/>` +
      text(LEFT - 12, y(name) + 4, name, 'text-anchor="end"')
    ),
    ...FORMS.flatMap((form, panel) => [
      text(x(panel, 1), TOP - 10, `by ${form}`, 'text-anchor="middle" font-weight="bold"'),
      ...TICKS.map((tick) =>
        `<path d="M${x(panel, tick)} ${TOP}V${bottom}" stroke="${
          tick === 1 ? "#222" : "#e4e4e4"
        }"/>` +
        text(x(panel, tick), bottom + 16, label(tick), 'text-anchor="middle" font-size="11"')
      ),
      ...byRuntime(lines).flatMap(([runtime, own], i) =>
        [...byWorkload(compare(own, form, bestLibrary))].map(([name, value]) =>
          `<circle cx="${x(panel, value)}" cy="${y(name) + 3 * (i - 1)}" r="4" fill="${
            COLOURS[runtime]
          }"/>`
        )
      ),
    ]),
    "</svg>\n",
  ].join("\n");
}
