import { execFileSync } from "node:child_process";

export interface Documented {
  readonly jsDoc?: {
    readonly doc?: string;
    readonly tags?: { readonly kind: string; readonly doc?: string }[];
  };
  readonly location: { readonly filename: string; readonly line: number };
}
interface Member extends Documented {
  readonly name: string;
  readonly accessibility?: string;
  readonly isOverride?: boolean;
}
export interface Declaration extends Documented {
  readonly kind: string;
  readonly declarationKind: string;
  readonly def?: Partial<Record<"constructors" | "properties" | "methods", Member[]>> & {
    readonly extends?: string;
    readonly tsType?: { readonly kind: string };
  };
}
interface Module {
  readonly module_doc?: Documented["jsDoc"];
  readonly symbols: { readonly name: string; readonly declarations: Declaration[] }[];
}

/** What `deno doc` finds in each of `sources`, by URL. */
export function readDocs(sources: readonly string[]): Record<string, Module> {
  return JSON.parse(
    execFileSync("deno", ["doc", "--quiet", "--json", ...sources], {
      encoding: "utf8",
      maxBuffer: Infinity,
      stdio: "pipe",
    }),
  ).nodes;
}
