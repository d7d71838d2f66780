import { type GraphQLNamedType, type GraphQLSchema, type GraphQLType, isListType, isNonNullType } from "graphql";
import type { Schema } from "../../../runtime/contract/index.js";
import { refTo } from "../../../runtime/contract/schema/schema.js";
import { cached } from "../../../runtime/util/values.js";
import { typeName } from "../../model/naming/type-names.js";
import { orNull } from "../../model/schemas.js";
import { claim, compareText } from "../../support/util.js";

/** An API's schema table. An entry is worked out when it is first read, since most of a large schema never is. */
export class LazyTable {
  readonly schemas: Record<string, Schema> = {};
  readonly #taken = new Set<string>();
  readonly #names = new Map<string, string>();
  readonly #refs = new Map<string, Schema>();

  constructor(schema: GraphQLSchema) {
    for (const name of Object.keys(schema.getTypeMap()).sort(compareText)) {
      this.#names.set(name, claim(this.#taken, typeName(name)));
    }
  }

  /** A reference to the entry for a type, or with a suffix, for some part of it. */
  ref({ name }: GraphQLNamedType, make: () => Schema, suffix = ""): Schema {
    return cached(this.#refs, `${name} ${suffix}`, () => {
      const base = this.#names.get(name) ?? "";
      const key = suffix ? claim(this.#taken, base + suffix) : base;
      let made: Schema | undefined;
      Object.defineProperty(this.schemas, key, { enumerable: true, get: () => (made ??= make()) });
      return refTo(key);
    });
  }
}

/** The schema of a type's named type, inside its lists and with its nulls. */
export function wrapped(type: GraphQLType, named: Schema): Schema {
  const inner = isNonNullType(type) ? type.ofType : type;
  const schema: Schema = isListType(inner) ? { type: "array", items: wrapped(inner.ofType, named) } : named;
  return inner === type ? orNull(schema) : schema;
}
