// Recognises Pendant's waits and objects by their syntax, since a plugin is given no types.
import type { Binding, SourceFile } from "./source-file.ts";
import { methodCall, type Node, unwrap } from "./syntax.ts";

function words(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

/** Exports whose work is outside the calling task, and that give a plain promise. */
const ROOTS = words("run main detach blockingRun simulate cancelAtEveryWait exploreSchedules");

/** Waiting methods that count on any object, in a file that imports Pendant. */
const DISTINCT_METHODS = words(`
  receive receiveMany lockShared lockUpgradable readLine readLines readExact readUntil
  readUntilIdle readFrame readChar readAllText writeLine writeRead readRegister readRegisters
  writeRegister writeRegisters updateRegister waitForEdge waitForLevel sendBreak
  waitForSignalChange flushSignals readSignals flushToDriver setLowLatency setBreak`);

/** Waiting methods that other libraries have too. They count only on Pendant's objects. */
const COMMON_METHODS = words(`
  send reserve lock acquire upgrade wait until changed get next tick join read readAll readText
  readWord peek write writeWord flush close accept transfer transaction scan run submit withLock
  lines blocks edges`);

/** Methods of Pendant's objects that give another of them. */
const FACTORY_METHODS = words("from to open clone subscribe device input inputs output outputs");

/** Modules whose functions give the caller's own values back, as `withTimeout` does. */
const COMBINATOR_MODULES = /pendant\/(task|futures)(@[^/]*)?$/;

/** Whether `node`, or the constant that it names, is one of Pendant's futures or tasks. */
export function isWait(file: SourceFile, node: Node): boolean {
  let call = file.valueOf(node);
  const seen = new Set<Node>();
  while (/^(then|catch|finally)$/.test(methodCall(call)?.name ?? "") && !seen.has(call)) {
    seen.add(call);
    call = file.valueOf(methodCall(call)!.object);
  }
  if (call.type !== "CallExpression") return false;
  const imported = file.pendantImportOf(call.callee);
  if (imported) return !ROOTS.has(imported.name);
  const method = methodCall(call);
  if (method === undefined) return false;
  if (DISTINCT_METHODS.has(method.name)) return file.importsPendant;
  return COMMON_METHODS.has(method.name) && isPendantObject(file, method.object);
}

/** Whether Pendant made `node`, or it is declared with one of Pendant's types. */
export function isPendantObject(
  file: SourceFile,
  node: Node,
  seen: Set<Binding> = new Set(),
): boolean {
  node = unwrap(node);
  const follow = (inner?: Node | null): boolean => !!inner && isPendantObject(file, inner, seen);
  if (file.pendantImportOf(node)) return true;
  const binding = file.bindingOf(node);
  if (binding) {
    if (seen.has(binding)) return false;
    seen.add(binding);
    return follow(binding.annotation) || follow(binding.source);
  }
  switch (node.type) {
    case "TSUnionType":
      return node.types.some(follow);
    case "TSTypeAnnotation":
    case "TSTypeReference":
    case "AwaitExpression":
    case "YieldExpression":
    case "NewExpression":
      return follow(node.typeAnnotation ?? node.typeName ?? node.argument ?? node.callee);
    case "MemberExpression":
      // A guard's `value` is the user's.
      return node.property.name !== "value" && follow(node.object);
    case "CallExpression": {
      const imported = file.pendantImportOf(node.callee);
      if (imported) {
        return imported.name === "interval" || !COMBINATOR_MODULES.test(imported.module);
      }
      const method = methodCall(node);
      if (method?.name === "use") return follow(node.arguments[0]);
      return !!method && FACTORY_METHODS.has(method.name) && follow(method.object);
    }
    default:
      return false;
  }
}

/** Whether `node` is a call of `shield`, which a project may have re-exported. */
export function isShield(file: SourceFile, node: Node): boolean {
  const call = file.valueOf(node);
  return call.type === "CallExpression" && file.importOf(call.callee)?.name === "shield";
}
