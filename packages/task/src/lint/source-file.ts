import { boundBy, closest, contains, isFunction, isLoop, type Node, unwrap } from "./syntax.ts";

/** An export of another module. Its name is `*` for the whole namespace. */
export interface Import {
  readonly module: string;
  readonly name: string;
}

/** What a name stands for. */
export interface Binding {
  readonly scope: Node;
  readonly imported?: Import;
  /** What it holds, unless it can be reassigned or is a part of a value. */
  readonly value?: Node;
  /** The value that it was first given, or destructured from. */
  readonly source?: Node;
  readonly annotation?: Node;
}

/** The node types that a {@link SourceFile} must be given. */
export const INDEXED_TYPES: readonly string[] = [
  "ArrowFunctionExpression",
  "AwaitExpression",
  "CallExpression",
  "CatchClause",
  "ForOfStatement",
  "FunctionDeclaration",
  "FunctionExpression",
  "Identifier",
  "ImportDeclaration",
  "Literal",
  "PropertyDefinition",
  "VariableDeclarator",
  "YieldExpression",
];

function isPendant(module: string): boolean {
  return /^(jsr:|npm:)?@pendant\//.test(module);
}

function isScope(node: Node): boolean {
  return /^(Program|BlockStatement|SwitchStatement)$/.test(node.type) || isLoop(node);
}

/** One file's nodes by type, and its names. `deno lint` has no scope analysis to ask. */
export class SourceFile {
  readonly #nodes = new Map<string, Node[]>(INDEXED_TYPES.map((type) => [type, []]));
  readonly #bindings = new Map<string, Binding[]>();

  add(node: Node): void {
    this.#nodes.get(node.type)!.push(node);
    if (isFunction(node)) {
      for (const parameter of node.params) this.#bindParameter(parameter, node);
      if (node.type === "FunctionDeclaration" && node.id) {
        this.#bind(node.id.name, { scope: closest(node, isScope)!, value: node });
      }
    } else if (node.type === "CatchClause") {
      for (const { name } of boundBy(node.param)) this.#bind(name, { scope: node });
    } else if (node.type === "VariableDeclarator") {
      const isFixed = node.id.type === "Identifier" && !/^(let|var)$/.test(node.parent!.kind);
      const held = { value: isFixed ? node.init : undefined, source: node.init };
      for (const { name, typeAnnotation: annotation } of boundBy(node.id)) {
        this.#bind(name, { scope: closest(node, isScope)!, annotation, ...held });
      }
    } else if (node.type === "PropertyDefinition") {
      const field = { scope: node.parent!, source: node.value, annotation: node.typeAnnotation };
      this.#bind(`this.${node.key.name}`, field);
    } else if (node.type === "ImportDeclaration") {
      for (const { type, local, imported } of node.specifiers) {
        const name = type === "ImportNamespaceSpecifier" ? "*" : imported?.name ?? "default";
        const binding = { scope: node.parent!, imported: { module: node.source.value, name } };
        this.#bind(local.name, binding);
      }
    }
  }

  /** The nodes of one of the {@link INDEXED_TYPES}, in the whole file or inside `outer`. */
  all(type: string, outer?: Node): readonly Node[] {
    const nodes = this.#nodes.get(type)!;
    return outer ? nodes.filter((node) => contains(outer, node)) : nodes;
  }

  get importsPendant(): boolean {
    return this.all("ImportDeclaration").some(({ source }) => isPendant(source.value));
  }

  /** What `name` or `this.name` stands for where it is written. */
  bindingOf(node: Node): Binding | undefined {
    const isField = node.type === "MemberExpression" && node.object.type === "ThisExpression";
    if (!isField && node.type !== "Identifier") return undefined;
    return this.#bindings.get(isField ? `this.${node.property.name}` : node.name)
      ?.filter(({ scope }) => contains(scope, node))
      .reduce<Binding | undefined>((a, b) => a && contains(b.scope, a.scope) ? a : b, undefined);
  }

  /** The export that `name` or `namespace.name` stands for. */
  importOf(node: Node): Import | undefined {
    if (node.type !== "MemberExpression") return this.bindingOf(node)?.imported;
    const namespace = this.bindingOf(node.object)?.imported;
    return namespace?.name === "*" ? { ...namespace, name: node.property.name } : undefined;
  }

  /** The same, for Pendant's exports alone. */
  pendantImportOf(node: Node): Import | undefined {
    const imported = this.importOf(node);
    return imported && isPendant(imported.module) ? imported : undefined;
  }

  /** Follows constants to the expression or function that they hold. */
  valueOf(node: Node): Node {
    const seen = new Set<Binding>();
    for (node = unwrap(node);;) {
      const binding = this.bindingOf(node);
      if (!binding?.value || seen.has(binding)) return node;
      seen.add(binding);
      node = unwrap(binding.value);
    }
  }

  #bindParameter(parameter: Node, scope: Node): void {
    const isField = parameter.type === "TSParameterProperty";
    for (const id of boundBy(isField ? parameter.parameter : parameter)) {
      const annotation = id.typeAnnotation;
      this.#bind(id.name, { scope, annotation });
      if (isField) this.#bind(`this.${id.name}`, { scope: scope.parent!.parent!, annotation });
    }
  }

  #bind(name: string, binding: Binding): void {
    this.#bindings.set(name, [...this.#bindings.get(name) ?? [], binding]);
  }
}
