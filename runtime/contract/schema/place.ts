import { own } from "../../util/json.js";
import type { Step } from "../../util/path.js";
import { cached } from "../../util/values.js";
import { facetsOf, resolve, type Schema, type SchemaTable, type SchemaType, typesOf } from "./schema.js";

/** A facet with no branches of its own. */
export const isLeaf = (facet: Schema): boolean => !(facet.anyOf ?? facet.oneOf ?? facet.allOf);

export const isNull = (facet: Schema): boolean => facet.type === "null";

/** Everything that a schema says about one position in a value, whichever branches of its unions apply. */
export class Place {
  readonly facets: readonly Schema[];
  readonly #children = new Map<string | number | undefined, Place>();
  #fields?: ReadonlySet<string>;

  constructor(
    readonly schemas: readonly Schema[],
    readonly table: SchemaTable,
  ) {
    this.facets = [...new Set(schemas.flatMap((schema) => facetsOf(schema, table)))];
  }

  /** The declared field names. */
  get fields(): ReadonlySet<string> {
    this.#fields ??= new Set(this.facets.flatMap((facet) => Object.keys(facet.properties ?? {})));
    return this.#fields;
  }

  get isBytes(): boolean {
    return this.facets.some((facet) => facet.format === "byte");
  }

  has(type: SchemaType): boolean {
    return this.facets.some((facet) => typesOf(facet).includes(type));
  }

  child(step: Step): Place {
    // Undeclared keys and plain items share one entry each, so that data cannot grow the cache.
    if (typeof step === "string") {
      if (this.fields.has(step)) return this.#child(step, (facet) => own(facet.properties, step));
      return this.#child(undefined, (facet) => facet.additionalProperties);
    }
    const inTuple = typeof step === "number" && this.facets.some((facet) => facet.prefixItems?.[step]);
    return inTuple
      ? this.#child(step, (facet) => facet.prefixItems?.[step] ?? facet.items)
      : this.#child(-1, (facet) => facet.items);
  }

  at(path: readonly Step[]): Place {
    return path.reduce((place: Place, step) => place.child(step), this);
  }

  #child(key: string | number | undefined, pick: (facet: Schema) => Schema | boolean | undefined): Place {
    return cached(this.#children, key, () => {
      const schemas = this.facets.map(pick).filter((schema) => typeof schema === "object");
      return new Place(schemas, this.table);
    });
  }
}

const places = new WeakMap<SchemaTable, WeakMap<Schema, Place>>();

export function placeOf(schema: Schema, table: SchemaTable): Place {
  const ofTable = cached(places, table, () => new WeakMap<Schema, Place>());
  return cached(ofTable, schema, () => new Place([schema], table));
}

const possible = new WeakMap<SchemaTable, WeakMap<Schema, readonly SchemaType[]>>();

/** The types that a value of this schema can have. Empty where it can have any. */
export function possibleTypes(schema: Schema, table: SchemaTable): readonly SchemaType[] {
  const ofTable = cached(possible, table, () => new WeakMap<Schema, readonly SchemaType[]>());
  return cached(ofTable, schema, () => {
    const node = resolve(schema, table);
    if (node.type !== undefined) return typesOf(node);
    const branches = (node.anyOf ?? node.oneOf ?? []).map((branch) => possibleTypes(branch, table));
    if (branches.length > 0 && branches.every((types) => types.length > 0)) return [...new Set(branches.flat())];
    return (node.allOf ?? []).map((part) => possibleTypes(part, table)).find((types) => types.length > 0) ?? [];
  });
}

/** `possibleTypes` as a schema. */
export function typeKeyword(schema: Schema, table: SchemaTable): Schema {
  const types = possibleTypes(schema, table);
  return types.length === 0 ? {} : { type: types.length === 1 ? types[0] : types };
}
