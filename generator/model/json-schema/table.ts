import { basename, dirname } from "node:path";
import { reachableNames, refTo, resolve, type Schema } from "../../../runtime/contract/schema/schema.js";
import { SpecFault } from "../../support/faults.js";
import { MAX_NESTING, MAX_SCHEMAS_PER_VALUE } from "../../support/limits.js";
import { BadInput } from "../../support/problems.js";
import { type Raw, record } from "../../support/source/raw.js";
import { fileStem } from "../../support/source/workspace.js";
import { append, claim, compareText } from "../../support/util.js";
import { typeName } from "../naming/type-names.js";
import { type Direction, orNull } from "../schemas.js";
import { cutBareCycles } from "./cycles.js";
import { Discriminators } from "./discriminator.js";
import { asAlias, collectFacets, isNullable } from "./facets.js";
import { declaredTypes } from "./keywords.js";
import { mergeFacets } from "./merge.js";
import { addNotes, descriptionOf } from "./notes.js";
import type { Spec, Target } from "./spec.js";

/** A schema that is met again is repeated up to this many parts, and named beyond, so that output cannot multiply. */
const MAX_REPEATED_PARTS = 40;
/** Merging copies a named schema, whose fields may copy others. Past this many levels the copy gets a name of its own. */
const MAX_INLINE_EXTENSIONS = 3;

const STRUCTURAL_STEP =
  /^(components|schemas|definitions|\$defs|paths|properties|items|schema|content|responses|requestBody|requestBodies|parameters|allOf|oneOf|anyOf|\d+|\w+\/.+)$/;

interface Converted {
  /** Undefined while it is being converted. */
  schema?: Schema;
  parts: number;
  name?: string;
}

/** Converts a spec's schemas to JSON Schema 2020-12, and collects the named ones in the API's table. */
export class SchemaTableBuilder {
  readonly table: Record<string, Schema> = {};
  readonly #discriminators: Discriminators;
  readonly #taken = new Set<string>();
  readonly #reserved = { request: new Map<unknown, string>(), response: new Map<unknown, string>() };
  readonly #names = { request: new Map<unknown, string>(), response: new Map<unknown, string>() };
  readonly #converted = { request: new Map<unknown, Converted>(), response: new Map<unknown, Converted>() };
  readonly #ids = new Map<unknown, number>();
  readonly #nodes = new Map<string, unknown>();
  readonly #pending: { name: string; nodes: readonly unknown[]; direction: Direction }[] = [];
  readonly #faults = new Map<string, SpecFault>();
  #parts = 0;
  #made = 0;
  #extensions = 0;

  constructor(private readonly spec: Spec) {
    this.#discriminators = new Discriminators(spec);
    // Names are reserved first, so that they do not depend on the order in which operations are read.
    const named = Object.entries(spec.schemas)
      .sort(([a], [b]) => compareText(a, b))
      .map(([name, node]) => [typeName(name), node] as const);
    for (const direction of ["response", "request"] as const) {
      for (const [name, node] of named) this.#reserved[direction].set(node, this.#claim(name, direction));
    }
  }

  /** The schema that the nodes make together, with all that it refers to in the table. Throws a SpecFault. */
  convert(nodes: readonly unknown[], direction: Direction, hint: string): Schema {
    const schema = this.#convert(nodes, direction, hint);
    // A queue rather than recursion: chains of references are longer than any stack.
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) {
      try {
        this.table[next.name] = this.#define(next.nodes, next.direction, next.name);
      } catch (error) {
        if (!(error instanceof SpecFault)) throw error;
        this.table[next.name] = {};
        this.#faults.set(next.name, error);
      }
    }
    return schema;
  }

  resolve(schema: Schema): Schema {
    return resolve(schema, this.table);
  }

  /** Completes the table. Gives a test for whether schemas need one that could not be read. */
  finish(): (schemas: readonly Schema[]) => SpecFault | undefined {
    for (const name of cutBareCycles(this.table)) {
      const message = `This schema is made of more than ${MAX_NESTING} levels of unions. Flatten it.`;
      this.#faults.set(name, this.spec.fault(message, this.#nodes.get(name)));
    }
    if (this.#faults.size === 0) return () => undefined;
    const direct = (schemas: readonly Schema[]): string[] => [...reachableNames(schemas, {})];
    const users = new Map<string, string[]>();
    for (const [name, schema] of Object.entries(this.table))
      for (const used of direct([schema])) append(users, used, name);
    for (const [name, fault] of this.#faults) {
      for (const user of users.get(name) ?? []) if (!this.#faults.has(user)) this.#faults.set(user, fault);
    }
    return (schemas) => direct(schemas).flatMap((name) => this.#faults.get(name) ?? [])[0];
  }

  #define(nodes: readonly unknown[], direction: Direction, name: string): Schema {
    let alias = asAlias(nodes, this.spec);
    for (let hops = 0; alias; hops++) {
      if (hops === MAX_NESTING) {
        const message = `This reference leads back to itself, or through more than ${MAX_NESTING} others. Point it at a schema.`;
        throw this.spec.fault(message, nodes[0], "$ref");
      }
      alias = asAlias([alias.target.node], this.spec);
    }
    return this.#build(nodes, direction, name.replace(/Input$/, ""));
  }

  #convert(nodes: readonly unknown[], direction: Direction, hint: string): Schema {
    const only = record(nodes.length === 1 && nodes[0]);
    if (typeof only.$ref === "string" && Object.keys(only).length === 1) {
      this.#parts++;
      return this.#reference(this.spec.target(only, only.$ref), [], direction);
    }
    const key = nodes.length === 1 ? nodes[0] : nodes.map((node) => this.#idOf(node)).join();
    const known = this.#converted[direction].get(key);
    if (known?.schema && known.parts <= MAX_REPEATED_PARTS) {
      this.#parts += known.parts;
      return known.schema;
    }
    if (known) {
      known.name ??= this.#claim(typeName(hint), direction);
      if (known.schema) this.table[known.name] = known.schema;
      this.#parts++;
      return refTo(known.name);
    }

    const converted: Converted = { parts: 0 };
    const before = this.#parts++;
    this.#converted[direction].set(key, converted);
    try {
      this.#checkBudget(nodes[0]);
      const schema = this.#build(nodes, direction, hint);
      if (converted.name) this.table[converted.name] = schema;
      converted.schema = converted.name ? refTo(converted.name) : schema;
      converted.parts = this.#parts - before;
      return converted.schema;
    } catch (error) {
      this.#converted[direction].delete(key);
      if (converted.name && error instanceof SpecFault) this.#faults.set(converted.name, error);
      throw error;
    }
  }

  #checkBudget(node: unknown): void {
    if (++this.#made % 50_000 === 0 && this.#made > this.spec.size * MAX_SCHEMAS_PER_VALUE) {
      const message = `Merging allOf makes more than ${MAX_SCHEMAS_PER_VALUE} schemas for each value in this spec. Use fewer levels of it.`;
      throw new BadInput({ at: this.spec.locate(node), message });
    }
  }

  #build(nodes: readonly unknown[], direction: Direction, hint: string): Schema {
    const convert = (parts: readonly unknown[], step: string): Schema =>
      this.#convert(parts, direction, `${hint} ${step}`);
    const context = { spec: this.spec, direction, discriminators: this.#discriminators, convert };
    const parent = record(nodes[0]);
    const alias = asAlias(nodes, this.spec);
    if (alias) return this.#reference(alias.target, alias.notes, direction);

    const subtypes = nodes.length === 1 && parent.discriminator ? this.#discriminators.subtypes(parent) : [];
    if (subtypes.length > 0) {
      const description = descriptionOf(parent);
      const union = {
        ...(description && { description }),
        anyOf: subtypes.map((variant) => convert(variant, "Option")),
      };
      return isNullable(parent) ? orNull(union) : union;
    }
    const facets = collectFacets(nodes, this.spec);
    if (!facets.some((facet) => facet.inherited)) return mergeFacets(facets, context);
    if (this.#extensions === MAX_INLINE_EXTENSIONS) {
      const name = this.#claim(typeName(hint.split(" ").slice(-3).join(" ")), direction);
      this.#pending.push({ name, nodes, direction });
      return refTo(name);
    }
    this.#extensions++;
    try {
      return mergeFacets(facets, context);
    } finally {
      this.#extensions--;
    }
  }

  #reference(target: Target, notes: readonly Raw[], direction: Direction): Schema {
    let name = this.#names[direction].get(target.node);
    if (name === undefined) {
      name = this.#reserved[direction].get(target.node) ?? this.#nameAfter(target, direction);
      this.#names[direction].set(target.node, name);
      this.#nodes.set(name, target.node);
      this.#pending.push({ name, nodes: [target.node], direction });
    }
    const schema = refTo(name);
    if (notes.length === 0) return schema;
    const description = notes.map(descriptionOf).find(Boolean);
    if (description) schema.description = description;
    addNotes(schema, notes, declaredTypes(record(target.node)), direction);
    return notes.some(isNullable) ? orNull(schema) : schema;
  }

  #nameAfter({ file, pointer }: Target, direction: Direction): string {
    const steps = [basename(dirname(file)), fileStem(file), ...pointer.filter((step) => !STRUCTURAL_STEP.test(step))];
    const isTaken = (name: string): boolean => this.#taken.has(viewName(name, direction));
    const short = typeName(steps.slice(steps.length > 3 ? -2 : -1).join(" "));
    const inRoot = file === this.spec.document.file;
    return this.#claim(isTaken(short) && !inRoot ? typeName(steps.slice(-2).join(" ")) : short, direction);
  }

  #claim(name: string, direction: Direction): string {
    return claim(this.#taken, viewName(name, direction));
  }

  #idOf(node: unknown): number {
    if (!this.#ids.has(node)) this.#ids.set(node, this.#ids.size);
    return this.#ids.get(node) ?? 0;
  }
}

/** A schema has two views: `Pet` in a reply, and `PetInput`, without its read-only fields, in a request. */
function viewName(name: string, direction: Direction): string {
  if (direction === "request") return name.endsWith("Input") ? name : `${name}Input`;
  return name.endsWith("Input") ? `${name}Output` : name;
}
