import {
  type GraphQLField,
  type GraphQLNamedType,
  type GraphQLObjectType,
  type GraphQLSchema,
  type GraphQLType,
  getNamedType,
  getNullableType,
  isAbstractType,
  isInterfaceType,
  isListType,
  isObjectType,
  isRequiredArgument,
} from "graphql";
import type { Payload } from "../../../runtime/contract/bindings/graphql.js";
import { EACH } from "../../../runtime/util/path.js";
import { compareText, defined, unlessEmpty } from "../../support/util.js";

// What a type has, and the conventions by which schemas arrange their results: connections, payloads and errors.

export type Field = GraphQLField<unknown, unknown>;

/** The map has no prototype, so any name is safe to look up. */
export const fieldsOf = (type: GraphQLNamedType | undefined): Readonly<Record<string, Field | undefined>> =>
  isObjectType(type) || isInterfaceType(type) ? type.getFields() : Object.create(null);

export const fieldList = (type: GraphQLNamedType | undefined): Field[] => Object.values(fieldsOf(type)) as Field[];

/** The named type of one of a type's fields. */
export const typeAt = (type: GraphQLNamedType | undefined, name: string): GraphQLNamedType | undefined =>
  getNamedType(fieldsOf(type)[name]?.type);

export const isList = (field: Field): boolean => isListType(getNullableType(field.type));

/** A `[]` for each list that a type is. */
export function listSteps(type: GraphQLType): (typeof EACH)[] {
  const inner = getNullableType(type);
  return isListType(inner) ? [EACH, ...listSteps(inner.ofType)] : [];
}

export const membersOf = (schema: GraphQLSchema, type: GraphQLNamedType): GraphQLObjectType[] =>
  isAbstractType(type) ? schema.getPossibleTypes(type).toSorted((a, b) => compareText(a.name, b.name)) : [];

export const isConnection = (type: GraphQLNamedType | undefined): boolean =>
  Boolean(fieldsOf(type).pageInfo && (fieldsOf(type).nodes ?? fieldsOf(typeAt(type, "edges")).node));

/** The argument that limits how many items a field gives, as in Relay. */
export const sizeArgument = (field: Field, name: "first" | "last" = "first") =>
  field.args.find((one) => one.name === name && getNamedType(one.type).name === "Int");

/** Below the root, nothing can fill an argument but a page's size. */
export const isSelectable = (field: Field): boolean =>
  field.args.every((one) => !isRequiredArgument(one) || one === sizeArgument(field));

/** A type that only carries others, as opposed to a thing with an identity. */
export const isWrapper = (type: GraphQLNamedType): boolean =>
  !fieldsOf(type).id || /(Payload|Response|Result|Output)$/.test(type.name);

const ERROR_TYPE = /(Error|Errors|Exception|Failure|Problem)$/;

/** How the result of a mutation reports a failure, if it has a way. The `errors` of a job or a log are its own. */
export function payloadOf(schema: GraphQLSchema, mutation: Field): Payload | undefined {
  if (isList(mutation)) return undefined;
  const type = getNamedType(mutation.type);
  const fields = fieldList(type).filter((field) => field.args.length === 0);
  const named = fields.filter((field) => {
    if (field.name === "userErrors") return true;
    return isWrapper(type) && (/^errors?$/.test(field.name) || (/Errors$/.test(field.name) && isList(field)));
  });
  const current = named.filter((field) => !field.deprecationReason);
  const isError = (member: GraphQLObjectType): boolean =>
    [member, ...member.getInterfaces()].some(({ name }) => ERROR_TYPE.test(name));
  const members = membersOf(schema, type);
  return unlessEmpty(
    defined({
      errors: unlessEmpty((current.length > 0 ? current : named).map(({ name }) => name).sort(compareText)),
      success: ["success", "ok"].find(
        (name) => fields.some((field) => field.name === name) && typeAt(type, name)?.name === "Boolean",
      ),
      error_types: members.every(isError) ? undefined : unlessEmpty(members.filter(isError).map(({ name }) => name)),
    }),
  );
}
