import {
  type GraphQLNamedType,
  type GraphQLOutputType,
  type GraphQLSchema,
  getNamedType,
  isEnumType,
  isScalarType,
} from "graphql";
import type { Schema } from "../../../runtime/contract/index.js";
import { defined } from "../../support/util.js";
import { fieldList, isSelectable, membersOf } from "./conventions.js";
import { enumSchema, proseOf } from "./inputs.js";
import type { Scalars } from "./scalars.js";
import type { Selected, Selection } from "./selection.js";
import { type LazyTable, wrapped } from "./table.js";

const SUFFIXES = { fields: "Fields", summary: "Summary" };

/** Writes results as JSON Schema. */
export class Outputs {
  constructor(
    private readonly schema: GraphQLSchema,
    private readonly table: LazyTable,
    private readonly scalars: Scalars,
  ) {}

  /** All that could be selected. Overrides are checked against this; it is never emitted. */
  whole(type: GraphQLOutputType): Schema {
    return wrapped(type, this.#whole(getNamedType(type)));
  }

  /** What a selection gives. Without one, the type is a scalar or an enum. */
  selected(type: GraphQLOutputType, selection: Selection | undefined): Schema {
    if (!selection) return this.whole(type);
    const make = () => this.ofSelection(selection);
    return wrapped(type, selection.shared ? this.table.ref(selection.type, make, SUFFIXES[selection.shared]) : make());
  }

  ofSelection({ type, common, members, hasTypename }: Selection): Schema {
    const object = (names: readonly string[], own: readonly Selected[]): Schema => {
      const fields = [...common, ...own];
      const typename: Schema = names.length > 0 ? { type: "string", enum: names } : { type: "string" };
      const properties = fields.map(({ key, field, selection }) => {
        const notes = defined({ description: proseOf(field) || undefined });
        return [key, { ...this.selected(field.type, selection), ...notes }];
      });
      return {
        type: "object",
        properties: Object.fromEntries(hasTypename ? [["__typename", typename], ...properties] : properties),
        required: [
          ...(hasTypename ? ["__typename"] : []),
          ...fields.filter((one) => !one.optional).map(({ key }) => key),
        ],
      };
    };
    if (members.size === 0) return object([], []);
    const rest = membersOf(this.schema, type).flatMap((member) => (members.has(member) ? [] : member.name));
    const branches = [...members].map(([member, own]) => object([member.name], own));
    return { anyOf: rest.length > 0 ? [...branches, object(rest, [])] : branches };
  }

  #whole(type: GraphQLNamedType): Schema {
    if (isScalarType(type)) return this.scalars.schemaOf(type, "response");
    if (isEnumType(type)) return enumSchema(type, this.table);
    return this.table.ref(type, () => {
      const fields = fieldList(type)
        .filter(isSelectable)
        .map((field) => [field.name, this.whole(field.type)]);
      const own: Schema = {
        type: "object",
        properties: Object.fromEntries([["__typename", { type: "string" }], ...fields]),
      };
      const members = membersOf(this.schema, type).map((member) => this.#whole(member));
      return members.length > 0 ? { anyOf: [own, ...members] } : own;
    });
  }
}
