import { cached } from "../../util/values.js";
import { isLeaf, isNull, type Place, possibleTypes } from "../schema/place.js";
import { resolve, type Schema, type SchemaTable, type SchemaType } from "../schema/schema.js";

const known = new WeakMap<Place, Expected>();

export const expectedAt = (place: Place): Expected => cached(known, place, () => new Expected(place));

/** What every reading of a place's schemas agrees on. */
export class Expected {
  readonly types?: readonly SchemaType[];
  readonly values?: ReadonlySet<unknown>;
  readonly required: readonly string[];
  /** Its fields are all declared. */
  readonly isRecord: boolean;
  readonly #fields = new Map<string, Expected>();

  constructor(readonly place: Place) {
    const { schemas, facets, table } = place;
    const types = schemas.map((schema) => possibleTypes(schema, table));
    const choices = facets
      .filter((facet) => isLeaf(facet) && !isNull(facet))
      .map((facet) => facet.enum ?? (facet.const === undefined ? undefined : [facet.const]));
    if (types.length > 0 && types.every((list) => list.length > 0)) this.types = [...new Set(types.flat())];
    if (choices.length > 0 && !choices.includes(undefined)) this.values = new Set(choices.flat());
    this.required = requiredByAll(schemas, table);
    this.isRecord =
      place.fields.size > 0 && !facets.some((facet) => facet.additionalProperties || facet.patternProperties);
  }

  /** Undefined for a field that is not declared. */
  field(key: string): Expected | undefined {
    let field = this.#fields.get(key);
    if (field === undefined && this.place.fields.has(key)) {
      field = expectedAt(this.place.child(key));
      this.#fields.set(key, field);
    }
    return field;
  }

  allowsTypeOf(value: unknown): boolean {
    const { types } = this;
    const type = typeOf(value);
    if (types === undefined || types.includes(type)) return true;
    // A transport spells a large integer as a string.
    const isWhole = type === "integer" || (typeof value === "string" && /^-?\d{16,}$/.test(value));
    return isWhole && (types.includes("number") || types.includes("integer"));
  }
}

export function typeOf(value: unknown): SchemaType {
  if (typeof value === "string") return "string";
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : (typeof value as SchemaType);
}

function requiredByAll(branches: readonly Schema[], table: SchemaTable): string[] {
  const lists = branches
    .map((branch) => resolve(branch, table))
    .filter((branch) => branch.type === undefined || [branch.type].flat().includes("object"))
    .map(({ required = [], allOf = [], anyOf, oneOf }) => [
      ...required,
      ...allOf.flatMap((part) => requiredByAll([part], table)),
      ...requiredByAll(anyOf ?? oneOf ?? [], table),
    ]);
  return (lists[0] ?? []).filter((key) => lists.every((list) => list.includes(key)));
}
