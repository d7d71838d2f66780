import { isDeepStrictEqual } from "node:util";
import type { ArgumentRule, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { type Json, mapValues } from "../../runtime/json.js";
import { facetsOf, resolve, type SchemaType, typesOf } from "../../runtime/schema/schema.js";
import { didYouMean } from "../../runtime/suggest.js";
import { withoutNullBranch } from "../schemas.js";
import { defined, isEmpty, sample } from "../util.js";
import type { ParameterOverrides } from "./schema.js";
import type { Scope } from "./scope.js";

const BOUNDS = {
  string: ["pattern", "minLength", "maxLength"],
  number: ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  array: ["minItems", "maxItems", "uniqueItems"],
} as const;

export const isPinned = (settings: ParameterOverrides): boolean =>
  settings.value !== undefined || settings.from !== undefined;

/** The types that a schema allows, or none if it allows any. */
function allTypes(schema: Schema, table: SchemaTable): SchemaType[] {
  const facets = facetsOf(schema, table);
  const isUntyped = (facet: Schema): boolean => !(facet.type ?? facet.anyOf ?? facet.oneOf ?? facet.allOf);
  return !facets[0]?.type && facets.some(isUntyped) ? [] : [...new Set(facets.flatMap(typesOf))];
}

/** A value from the overrides as the spec's schema wants it. YAML cannot tell `2` from `"2"` for a user. */
function wireValue(value: Json, schema: Schema, table: SchemaTable, scope: Scope): Json {
  const types = allTypes(schema, table);
  const allows = (type: SchemaType): boolean => types.length === 0 || types.includes(type);
  const kind = value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as SchemaType);
  const isLongInteger = typeof value === "string" && /^-?\d{16,}$/.test(value);
  let typed = value;
  if (!allows(kind) && !(allows("integer") && (Number.isInteger(value) || isLongInteger))) {
    if (allows("string") && (kind === "number" || kind === "boolean")) typed = String(value);
    else
      return scope.stale(`${JSON.stringify(value)} does not fit here: the spec wants ${types.join(" or ")}.`) ?? value;
  }
  const leaves = facetsOf(withoutNullBranch(schema), table).filter(
    (facet) => !(facet.anyOf ?? facet.oneOf ?? facet.allOf),
  );
  const allowed = leaves.every((facet) => facet.enum) ? leaves.flatMap((facet) => facet.enum ?? []) : [];
  if (typed !== null && allowed.length > 0 && !allowed.some((one) => isDeepStrictEqual(one, typed))) {
    const others = ` It allows: ${sample(allowed.map((one) => JSON.stringify(one)))}.`;
    scope.stale(
      `The spec does not allow ${JSON.stringify(value)} here.${didYouMean(String(value), allowed.map(String)) || others}`,
    );
  }
  return typed;
}

/** The rule that fills a pinned argument. */
export function pinRule(settings: ParameterOverrides, schema: Schema, table: SchemaTable, scope: Scope): ArgumentRule {
  if (settings.value === undefined) return { from: settings.from?.slice("context.".length), schema };
  if (settings.from !== undefined) scope.at("from").error('Give either "value" or "from", not both.');
  return { value: wireValue(settings.value, schema, table, scope.at("value")), schema };
}

function withEnum(
  schema: Schema,
  listed: NonNullable<ParameterOverrides["enum"]>,
  table: SchemaTable,
  scope: Scope,
): [Schema, ArgumentRule] {
  const wire = (value: Json, key: PropertyKey): Json => wireValue(value, schema, table, scope.at(key));
  const { default: fallback, examples: _, ...rest } = resolve(schema, table);
  if (Array.isArray(listed)) {
    const values = [...new Set(listed.map(wire))];
    return [defined({ ...rest, enum: values, default: values.find((value) => value === fallback) }), {}];
  }
  if (isEmpty(listed)) scope.error('"enum" needs at least one word.');
  const values = mapValues(listed, wire);
  const words = Object.keys(values);
  const { description, deprecated } = rest;
  const usual = words.find((word) => values[word] === fallback);
  return [defined<Schema>({ type: "string", description, deprecated, enum: words, default: usual }), { enum: values }];
}

function withBounds(
  schema: Schema,
  settings: ParameterOverrides,
  kind: keyof typeof BOUNDS,
  table: SchemaTable,
  scope: Scope,
): Schema {
  const keys = BOUNDS[kind].filter((key) => settings[key] !== undefined);
  if (keys.length === 0) return schema;
  const types = allTypes(schema, table);
  // A validator skips a bound of the wrong type, and the user would believe that it holds.
  if (types.length > 0 && !types.some((type) => type.replace("integer", "number") === kind)) {
    for (const key of keys) scope.at(key).stale(`"${key}" applies to ${kind}s, but this is ${types.join(" or ")}.`);
  }
  try {
    if (kind === "string") RegExp(settings.pattern ?? "", "u");
  } catch (error) {
    scope.at("pattern").error(`${(error as Error).message}.`);
  }
  const { examples: _, ...rest } = resolve(schema, table);
  return { ...rest, ...Object.fromEntries(keys.map((key) => [key, settings[key]])) };
}

/** Applies what an override says about one value. A list passes enums and bounds of other types to its items. */
export function applyParameter(
  schema: Schema,
  settings: ParameterOverrides,
  table: SchemaTable,
  scope: Scope,
): [Schema, ArgumentRule] {
  const constrain = (value: Schema): [Schema, ArgumentRule] => {
    const [listed, rule] = settings.enum ? withEnum(value, settings.enum, table, scope.at("enum")) : [value, {}];
    const bounded = withBounds(withBounds(listed, settings, "string", table, scope), settings, "number", table, scope);
    return [settings.format === undefined ? bounded : { ...bounded, format: settings.format }, rule];
  };
  const list = resolve(withoutNullBranch(schema), table);
  let [result, rule] = constrain(list.items ?? schema);
  if (list.items) {
    const { default: _, examples: __, ...rest } = list;
    result = result === list.items ? schema : { ...rest, items: result };
  }
  result = withBounds(result, settings, "array", table, scope);
  const notes = defined({
    description: settings.description,
    examples: settings.example === undefined ? undefined : [settings.example],
  });
  return [{ ...result, ...notes }, rule];
}
