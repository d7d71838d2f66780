import type { Schema, SchemaTable } from "../../runtime/contract/index.js";
import { possibleTypes } from "../../runtime/contract/schema/place.js";
import { facetsOf, resolve, type SchemaType, typesOf } from "../../runtime/contract/schema/schema.js";
import type { Scope } from "../config/scope.js";
import type { ParameterOverrides } from "../config/tool-schema.js";
import { defined, unique } from "../support/util.js";

const BOUNDS = {
  string: ["pattern", "minLength", "maxLength"],
  number: ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  array: ["minItems", "maxItems", "uniqueItems"],
} as const;

type Kind = keyof typeof BOUNDS;

const kindOf = (type: SchemaType): SchemaType => (type === "integer" ? "number" : type);

/** The schema with only the types that `keeps`. Bytes become text, since a bound cannot look inside base64. */
export function narrowed(schema: Schema, keeps: (type: SchemaType) => boolean, table: SchemaTable): Schema {
  const { anyOf, oneOf, ...rest } = resolve(schema, table);
  const types = typesOf(rest).filter(keeps);
  if (rest.type) rest.type = types.length === 1 ? types[0] : types;
  if (rest.enum && !keeps("null")) rest.enum = rest.enum.filter((value) => value !== null);
  if (rest.default === null && !keeps("null")) delete rest.default;
  const branches = (anyOf ?? oneOf)?.flatMap((branch) => {
    const itsTypes = possibleTypes(branch, table);
    if (itsTypes.every(keeps)) return branch;
    return itsTypes.some(keeps) ? narrowed(branch, keeps, table) : [];
  });
  const [only, ...others] = branches ?? [];
  if (!only) return rest;
  return others.length === 0 && !rest.properties
    ? { ...resolve(only, table), ...rest }
    : { ...rest, [anyOf ? "anyOf" : "oneOf"]: branches };
}

/**
 * Adds an override's bounds of these kinds. A validator skips a bound of another type, so the value is narrowed to the
 * types that they bound; a number may not be null either, which tends to mean "no limit".
 */
export function withBounds(
  schema: Schema,
  settings: ParameterOverrides,
  kinds: readonly Kind[],
  table: SchemaTable,
  scope: Scope,
): Schema {
  const given = kinds.flatMap((kind) =>
    BOUNDS[kind].filter((key) => settings[key] !== undefined).map((key) => ({ kind, key })),
  );
  if (given.length === 0) return schema;
  const types = possibleTypes(schema, table);
  const bounded = unique<SchemaType>(given.map(({ kind }) => kind));
  const keeps = (type: SchemaType): boolean =>
    bounded.includes(kindOf(type)) || (type === "null" && !bounded.includes("number"));
  const { examples: _, ...result } = narrowed(schema, keeps, table);
  if (types.length === 0) result.type = bounded.length === 1 ? bounded[0] : bounded;

  const forms = facetsOf(result, table).filter((facet) => facet.type !== undefined && facet.type !== "null");
  for (const { kind, key } of given) {
    const [wanted, at] = [settings[key], scope.at(key)];
    if (types.length > 0 && !types.some((type) => kindOf(type) === kind)) {
      at.stale(`"${key}" applies to ${kind}s, but this is ${types.join(" or ")}.`);
    } else if (typeof wanted === "number" && key !== "multipleOf") {
      const isLooser = (limit: unknown): boolean =>
        typeof limit === "number" && (/min/i.test(key) ? wanted < limit : wanted > limit);
      if (forms.every((form) => isLooser(form[key])))
        at.stale(`The spec's ${key} is ${forms[0]?.[key]}, and an override can only narrow it.`);
    } else if (key !== "uniqueItems" && result[key] !== undefined && result[key] !== wanted) {
      result.allOf = [...(result.allOf ?? []), { [key]: result[key] }];
    }
    Object.assign(result, { [key]: key === "uniqueItems" ? wanted || result[key] : wanted });
  }
  try {
    if (bounded.includes("string")) RegExp(settings.pattern ?? "", "u");
  } catch (error) {
    scope.at("pattern").error(`${(error as Error).message}.`);
  }
  return defined(result);
}
