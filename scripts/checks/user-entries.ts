import { entryPoints } from "../workspace.ts";

/** The entry points for users: all but those for sibling packages and writers of executors. */
export function userEntryPoints(): ReturnType<typeof entryPoints> {
  return entryPoints().filter(({ specifier }) => !/\/(internal|driver)$/.test(specifier));
}
