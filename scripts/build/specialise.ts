// Engines slow down on code that meets objects of many classes. So in the built packages each class
// has its own copy of its bases' constructors, and each future its own `pend`, `next` and `then`.
import type { CallExpression, ClassDeclaration, FunctionExpression, Node } from "estree";
import {
  declaredBy,
  type Edit,
  methodOf,
  namesIn,
  nodesIn,
  parse,
  type Placed,
  rewrite,
  statementsOf,
} from "./syntax.ts";

/** The methods of `Future` that each of its subclasses gets a copy of. */
const COPIED = ["pend", "next", "then"];

/** The body of an override that only calls `Future`'s method by its alias. */
const ONLY_ALIAS = /^\{\s*return this\.inline(Pend|Next)\(\w*\);\s*\}$/;

/** The property of `Future` through which copies in other packages reach the variables they use. */
const SHARED = "sharedWithCopies";

const INHERIT = `function inherit$(Class, Base) {
  Object.setPrototypeOf(Class.prototype, Base.prototype);
  return Object.setPrototypeOf(Class, Base);
}`;

/** A module of JavaScript. `load` gives one that it imports, or nothing if that is foreign. */
export class Module {
  readonly code: string;
  readonly statements: readonly Placed[];
  readonly names: ReadonlySet<string>;
  private readonly load: (specifier: string) => Module | undefined;

  constructor(code: string, load: (specifier: string) => Module | undefined) {
    this.code = code;
    this.statements = statementsOf(parse(code));
    this.names = new Set(this.statements.flatMap(declaredBy));
    this.load = load;
  }

  /** The statement that declares or imports `name`. */
  declarationOf(name: string): Placed | undefined {
    return this.statements.find((node) => declaredBy(node).includes(name));
  }

  /** The class that `name` stands for here. */
  findClass(name: string): Class | undefined {
    const node = this.declarationOf(name);
    if (node?.type === "ClassDeclaration") return { module: this, node };
    if (node?.type === "VariableDeclaration" && node.kind === "const") {
      const { id, init } = node.declarations.find(({ id }) => namesIn(id).includes(name))!;
      const isAlias = id.type === "Identifier" && init?.type === "Identifier";
      return isAlias ? this.findClass(init.name) : undefined;
    }
    if (node?.type !== "ImportDeclaration") return undefined;
    const specifier = node.specifiers.find(({ local }) => local.name === name)!;
    if (specifier.type !== "ImportSpecifier") return undefined;
    return this.load(`${node.source.value}`)?.findExportedClass(namesIn(specifier.imported)[0]);
  }

  private findExportedClass(name: string): Class | undefined {
    for (const node of this.statements) {
      if (node.type !== "ExportNamedDeclaration") continue;
      const specifier = node.specifiers.find(({ exported }) => namesIn(exported)[0] === name);
      if (specifier) return node.source ? undefined : this.findClass(namesIn(specifier.local)[0]);
    }
    return this.findClass(name);
  }
}

interface Class {
  readonly module: Module;
  readonly node: Placed<ClassDeclaration>;
}

/** A constructor that calls no other. */
interface Flat {
  readonly params: readonly string[];
  readonly body: string;
  /** The variables that it takes from outside. */
  readonly free: readonly string[];
}

const EMPTY: Flat = { params: [], body: "{}", free: [] };

/** Gives the specialised code of `module`. `core` holds `Future`, and may be the same module. */
export function specialise(module: Module, core: Module): string {
  const future = core.findClass("Future")!.node;
  const shared = new Set(
    ["constructor", ...COPIED].flatMap((name) => namesIn(methodOf(future, name)!))
      .filter((name) => core.names.has(name)),
  );
  for (const name of shared) {
    const node = core.declarationOf(name)!;
    if (node.type !== "VariableDeclaration" || node.kind === "const") continue;
    throw new Error(`Copies of Future's code would not see ${name} change. Make it a constant.`);
  }
  let temporaries = 0;

  /** The edits that make `node` mean here what it does in `from`, if any can. */
  function moving(from: Module, node: Node): Edit[] | undefined {
    if (from === module) return [];
    const nodes = [...nodesIn(node)];
    const uses = nodes.filter((each) => each.type === "Identifier")
      .filter(({ name }) => from.names.has(name));
    if (!uses.every(({ name }) => from === core && shared.has(name))) return undefined;
    return uses.map((use) => {
      const isShorthand = nodes.some((each) =>
        each.type === "Property" && each.shorthand && each.start === use.start
      );
      return [use, `${isShorthand ? `${use.name}: ` : ""}${use.name}$core`];
    });
  }

  /** Gives nothing for a class whose construction a copy might change. */
  function flatten({ module: from, node }: Class): Flat | undefined {
    if (!node.body.body.every(isPublicMethod)) return undefined;
    const baseClass = baseOf({ module: from, node });
    const base = !node.superClass ? EMPTY : baseClass ? flatten(baseClass) : undefined;
    const own = methodOf(node, "constructor");
    if (base === undefined || own === undefined) return base;
    const edits = moving(from, own.body);
    if (edits === undefined || !isPlain(own)) return undefined;
    const params = own.params.flatMap(namesIn);
    const locals = [...params, ...own.body.body.flatMap(declaredBy)];
    const outer = namesIn(own.body).filter((name) => !locals.includes(name));
    // A global there may be the name of something else here.
    if (outer.some((name) => !from.names.has(name) && module.names.has(name))) return undefined;
    const call = own.body.body.find(isSuperCall);
    if (node.superClass) {
      const args = (call?.expression as CallExpression | undefined)?.arguments as Placed[];
      if (call === undefined || args.length > base.params.length) return undefined;
      if (base.free.some((name) => locals.includes(name))) return undefined;
      // The arguments may use names that the base's parameters would hide.
      const names = base.params.map(() => `argument$${temporaries++}`);
      const values = names.map((name, i) => {
        const value = args[i] ? rewrite(from.code, moving(from, args[i])!, args[i]) : "undefined";
        return `const ${name} = ${value};`;
      });
      const bindings = base.params.map((param, i) => `let ${param} = ${names[i]};`);
      const outside = edits.filter(([{ start }]) => start < call.start || start >= call.end);
      edits.splice(0, Infinity, ...outside);
      edits.push([call, `{ ${values.join(" ")} { ${bindings.join(" ")} ${base.body} } }`]);
    }
    const free = [...base.free, ...outer];
    return { params, body: rewrite(from.code, edits, own.body as Placed), free };
  }

  function ownConstructor(node: Placed<ClassDeclaration>): Edit[] {
    const flat = node.superClass ? flatten({ module, node }) : undefined;
    if (flat === undefined) return [];
    const { name } = node.id;
    const own = methodOf(node, "constructor");
    const text = `(${flat.params.join(", ")}) ${flat.body}`;
    const head = { start: node.start, end: (node.body as Placed).start + 1 };
    const start = `const ${name} = /* @__PURE__ */ inherit$(class ${name} {`;
    return [
      [head, own ? start : `${start}\nconstructor${text}`],
      ...own ? [[own, text] as const] : [],
      [{ start: node.end, end: node.end }, `, ${namesIn(node.superClass!)});`],
    ];
  }

  /** Whether what a class has under `name` is `Future`'s method. */
  function hasOriginal(each: Class | undefined, name: string): boolean {
    if (each === undefined || each.node === future) return each !== undefined;
    const body = methodOf(each.node, name)?.body as Placed | undefined;
    const isChanged = body !== undefined && !ONLY_ALIAS.test(rewrite(each.module.code, [], body));
    return !isChanged && hasOriginal(baseOf(each), name);
  }

  function ownMethods(node: Placed<ClassDeclaration>): Edit[] {
    if (node === future) return [];
    const end = { start: node.end - 1, end: node.end - 1 };
    return COPIED.filter((name) => hasOriginal({ module, node }, name)).map((name) => {
      const original = methodOf(future, name)!;
      const copy = rewrite(core.code, moving(core, original)!, original);
      const override = methodOf(node, name);
      return override ? [override, copy] : [end, `${name}${copy}\n`];
    });
  }

  const edits = module.statements.filter((node) => node.type === "ClassDeclaration")
    .flatMap((node) => [...ownConstructor(node), ...ownMethods(node)]);
  const code = rewrite(module.code, edits);
  const uses = [...shared].filter((name) => code.includes(`${name}$core`));
  return [
    uses.length > 0 && 'import { Future as Future$core$ } from "@pendant/futures";\n' +
      `const { ${uses.map((name) => `${name}: ${name}$core`)} } = Future$core$.${SHARED};`,
    code,
    code.includes("inherit$(") && INHERIT,
    module === core && `Future.${SHARED} = { ${[...shared]} };`,
  ].filter(Boolean).join("\n");
}

function baseOf({ module, node }: Class): Class | undefined {
  return node.superClass?.type === "Identifier"
    ? module.findClass(node.superClass.name)
    : undefined;
}

/** Only a class's own constructor can give an object its fields and private methods. */
function isPublicMethod(member: Node): boolean {
  return member.type === "MethodDefinition" && member.key.type !== "PrivateIdentifier";
}

function isSuperCall(node: Node): node is Placed<Node & { type: "ExpressionStatement" }> {
  return node.type === "ExpressionStatement" && node.expression.type === "CallExpression" &&
    node.expression.callee.type === "Super";
}

/** Whether a constructor means the same as a block within another. */
function isPlain(constructor: FunctionExpression): boolean {
  const unusual = ["ReturnStatement", "MetaProperty", "SpreadElement"];
  const nodes = [...nodesIn(constructor.body)];
  return constructor.params.every(({ type }) => type === "Identifier") &&
    !nodes.some(({ type }) => unusual.includes(type)) &&
    nodes.filter(({ type }) => type === "Super").length <= 1 &&
    !namesIn(constructor.body).includes("arguments");
}
