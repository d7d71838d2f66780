import {
  type GraphQLEnumType,
  type GraphQLInputObjectType,
  type GraphQLInputType,
  type GraphQLNamedType,
  GraphQLNonNull,
  getNamedType,
  isEnumType,
  isInputObjectType,
  isNonNullType,
  isScalarType,
} from "graphql";
import type { ObjectSchema, Schema } from "../../../runtime/contract/index.js";
import type { Json } from "../../../runtime/util/json.js";
import { clip } from "../../../runtime/util/text.js";
import { cached } from "../../../runtime/util/values.js";
import { describeChoices } from "../../model/enums.js";
import { plainText, sentences } from "../../model/prose.js";
import { defined, unlessEmpty } from "../../support/util.js";
import type { Scalars } from "./scalars.js";
import { type LazyTable, wrapped } from "./table.js";

/** An argument, a variable or a field of an input type. */
export interface InputValue {
  name: string;
  type: GraphQLInputType;
  description?: string | null;
  defaultValue?: unknown;
  deprecationReason?: string | null;
}

export const isRequired = ({ type, defaultValue }: InputValue): boolean =>
  isNonNullType(type) && defaultValue === undefined;

/** A description, with the reason for a deprecation, which usually names what to use instead. */
export function proseOf({
  description,
  deprecationReason,
}: Pick<InputValue, "description" | "deprecationReason">): string {
  const text = plainText(description);
  return deprecationReason ? sentences(text, `Deprecated: ${plainText(deprecationReason)}`) : text;
}

export const enumSchema = (type: GraphQLEnumType, table: LazyTable): Schema =>
  table.ref(type, () =>
    defined({
      type: "string",
      description: plainText(type.description) || undefined,
      enum: type.getValues().map(({ name }) => name),
    }),
  );

/** Writes arguments and input types as JSON Schema. */
export class Inputs {
  readonly #meanings = new Map<GraphQLEnumType, { name: string; text: string }[]>();
  readonly #uploading = new Map<GraphQLNamedType, boolean>();

  constructor(
    private readonly table: LazyTable,
    private readonly scalars: Scalars,
  ) {}

  /** Whether no value can be given without a file, which cannot be sent. */
  needsUpload({ type }: InputValue): boolean {
    const start = getNamedType(type);
    return cached(this.#uploading, start, () => {
      const needed = new Set([start]);
      for (const named of needed) {
        const fields = isInputObjectType(named) ? Object.values(named.getFields()) : [];
        for (const field of fields.filter(isRequired)) needed.add(getNamedType(field.type));
      }
      return [...needed].some((named) => isScalarType(named) && this.scalars.isUpload(named));
    });
  }

  object(values: readonly InputValue[]): ObjectSchema {
    const sendable = values.filter((value) => !this.needsUpload(value));
    return defined({
      type: "object",
      properties: Object.fromEntries(sendable.map((value) => [value.name, this.#value(value)])),
      required: unlessEmpty(sendable.filter(isRequired).map(({ name }) => name)),
      additionalProperties: false,
    });
  }

  #value(value: InputValue): Schema {
    const type = getNamedType(value.type);
    let text = proseOf(value);
    let named: Schema = {};
    if (isScalarType(type)) {
      named = this.scalars.schemaOf(type, "request");
      if (this.scalars.isUnexplained(type)) {
        const [explanation] = plainText(type.description).split("\n\n");
        text = sentences(text, clip(explanation || `Of the type ${type.name}`, 200));
      }
    } else if (isEnumType(type)) {
      named = enumSchema(type, this.table);
      const meanings = cached(this.#meanings, type, () =>
        type.getValues().map((one) => ({ name: one.name, text: proseOf(one) })),
      );
      text = describeChoices(text, meanings);
    } else if (isInputObjectType(type)) {
      named = this.table.ref(type, () => this.#inputType(type));
      if (type.isOneOf && text) text = sentences(text, "Give exactly one field");
    }
    const notes = defined({
      description: text || undefined,
      deprecated: value.deprecationReason ? true : undefined,
      default: (value.defaultValue ?? undefined) as Json | undefined,
    });
    return { ...wrapped(value.type, named), ...notes };
  }

  #inputType(type: GraphQLInputObjectType): Schema {
    const fields = Object.values(type.getFields());
    const text = plainText(type.description);
    if (!type.isOneOf) return defined({ description: text || undefined, ...this.object(fields) });
    const present = fields.map((one) =>
      isNonNullType(one.type) ? one : { ...one, type: new GraphQLNonNull(one.type) },
    );
    const { required: _, ...object } = this.object(present);
    return { description: sentences(text, "Give exactly one field"), ...object, minProperties: 1, maxProperties: 1 };
  }
}
