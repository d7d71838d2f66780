import { isRecord, own, setOwn } from "../../util/json.js";
import { cached, canonical, mapMembers } from "../../util/values.js";
import { placeOf } from "../schema/place.js";
import { impliedValue, resolve, type Schema, type SchemaTable, typesOf } from "../schema/schema.js";
import { convert } from "./convert.js";
import { matches, withPatternBudget } from "./pattern.js";
import type { Problem } from "./problems.js";
import { refusedFields } from "./read-only.js";
import { Validator } from "./validate.js";

interface Checked {
  /** The value after coercion, with required defaults filled in. */
  value: unknown;
  problems: readonly Problem[];
}

/** Coerces, validates and encodes values for the schemas of one table. */
export class Checker {
  readonly #validator: Validator;
  readonly #coerced = new WeakMap<object, Map<Schema, unknown>>();

  constructor(readonly table: SchemaTable) {
    this.#validator = new Validator(table);
  }

  check(schema: Schema, given: unknown): Checked {
    return withPatternBudget(given, () => {
      const value = this.#coerce(schema, given);
      const problems = this.#validator.problems(schema, value);
      return { value, problems: problems.length > 0 ? problems : refusedFields(placeOf(schema, this.table), value) };
    });
  }

  /** A valid value as a transport takes it: with base64 for each `format: byte`. */
  encode(schema: Schema, value: unknown): unknown {
    return withPatternBudget(value, () => this.#encode([schema], value));
  }

  /** All the schemas that apply to a value are taken at once, so that nothing is encoded twice. */
  #encode(schemas: readonly Schema[], value: unknown): unknown {
    if (typeof value !== "object" && !schemas.some((schema) => placeOf(schema, this.table).isBytes)) return value;
    const nodes = new Set(schemas.map((schema) => resolve(schema, this.table)));
    for (const node of nodes) {
      if (node.format === "byte") {
        if (typeof value === "string") return Buffer.from(value).toString("base64");
        const base64 = isRecord(value) ? value.base64 : undefined;
        if (typeof base64 === "string") return Buffer.from(base64, "base64").toString("base64");
      }
      const chosen = [node.anyOf, node.oneOf].flatMap(
        (branches) => branches?.find((branch) => this.#validator.accepts(branch, value)) ?? [],
      );
      for (const part of [...(node.allOf ?? []), ...chosen]) nodes.add(resolve(part, this.table));
    }
    return mapMembers(value, (member, key) => {
      const inner = [...nodes].flatMap((node) => memberSchema(node, key) ?? []);
      return inner.length === 0 ? member : this.#encode(inner, member);
    });
  }

  #coerce(schema: Schema, value: unknown): unknown {
    if (typeof value !== "object" || value === null) return this.#coerceAnew(schema, value);
    const known = cached(this.#coerced, value, () => new Map<Schema, unknown>());
    return cached(known, schema, () => this.#coerceAnew(schema, value));
  }

  #coerceAnew(schema: Schema, given: unknown): unknown {
    const node = resolve(schema, this.table);
    let value = mapMembers(convert(given, typesOf(node), node.enum), (member, key) => {
      const inner = memberSchema(node, key);
      return inner === undefined ? member : this.#coerce(inner, member);
    });
    if (isRecord(value)) value = this.#withRequiredDefaults(node, value);
    for (const part of node.allOf ?? []) value = this.#coerce(part, value);
    for (const branches of [node.anyOf, node.oneOf]) if (branches) value = this.#coerceUnion(branches, value);
    return value;
  }

  #coerceUnion(branches: readonly Schema[], value: unknown): unknown {
    if (branches.some((branch) => this.#validator.accepts(branch, value))) return value;
    const readings = branches.map((branch) => ({ branch, reading: this.#coerce(branch, value) }));
    const valid = readings.filter(({ branch, reading }) => this.#validator.accepts(branch, reading));
    const [first] = valid;
    if (first === undefined) {
      // The problems to report are those inside JSON text, not that it is text.
      const parsed = typeof value === "string" && readings.find(({ reading }) => typeof reading === "object");
      return parsed ? parsed.reading : value;
    }
    const agree = valid.every(
      ({ reading }) => reading === first.reading || canonical(reading) === canonical(first.reading),
    );
    return agree ? first.reading : value;
  }

  #withRequiredDefaults(node: Schema, value: Record<string, unknown>): Record<string, unknown> {
    let filled = value;
    for (const key of [...(node.required ?? []), ...(node.filled ?? [])]) {
      const field = own(node.properties, key);
      if (field === undefined || Object.hasOwn(value, key)) continue;
      // A union's branch has its tag among the required fields, and that must come from the caller.
      const implied = node.filled?.includes(key) ? impliedValue(field, this.table) : resolve(field, this.table).default;
      // A reference may lead back to this object, so only an inline default is filled in its turn.
      const fallback = field.$ref === undefined && node.filled ? this.#coerce(field, implied) : implied;
      if (implied === undefined || !this.#validator.accepts(field, fallback)) continue;
      filled = { ...filled };
      setOwn<unknown>(filled, key, fallback);
    }
    return filled;
  }
}

function memberSchema(node: Schema, key: string | number): Schema | undefined {
  if (typeof key === "number") return node.prefixItems?.[key] ?? node.items;
  const declared =
    own(node.properties, key) ??
    Object.entries(node.patternProperties ?? {}).find(([pattern]) => matches(pattern, key))?.[1];
  return declared ?? (typeof node.additionalProperties === "object" ? node.additionalProperties : undefined);
}

const checkers = new WeakMap<SchemaTable, Checker>();

export const checkerFor = (table: SchemaTable): Checker => cached(checkers, table, () => new Checker(table));
