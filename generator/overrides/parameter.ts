import type { ArgumentRule, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { facetsOf, resolve } from "../../runtime/contract/schema/schema.js";
import { isRecord, type Json, mapValues } from "../../runtime/util/json.js";
import { isJsonNumeral } from "../../runtime/util/lossless.js";
import type { Scope } from "../config/scope.js";
import type { ParameterOverrides } from "../config/tool-schema.js";
import { bytesSchema, withoutNullBranch } from "../model/schemas.js";
import { defined, isEmpty } from "../support/util.js";
import { withBounds } from "./bounds.js";
import { wireValue } from "./wire-value.js";

/** The rule that fills a pinned argument. */
export function pinRule(settings: ParameterOverrides, schema: Schema, table: SchemaTable, scope: Scope): ArgumentRule {
  if (settings.value === undefined) {
    const [checked, { enum: words }] = applyParameter(schema, settings, table, scope);
    if (words) scope.at("enum").error("The context gives the wire value itself. List the allowed values instead.");
    return { from: settings.from?.slice("context.".length), schema: checked };
  }
  if (settings.from !== undefined) scope.at("from").error('Give either "value" or "from", not both.');
  const value = wireValue(settings.value, schema, table, scope.at("value"));
  // A call turns the text into a number, and keeps its spelling.
  const isSpelled = typeof value === "number" && typeof settings.value === "string" && isJsonNumeral(settings.value);
  return { value: isSpelled ? settings.value : value, schema };
}

function toBase64(bytes: Json): Json {
  if (typeof bytes === "string") return Buffer.from(bytes).toString("base64");
  return isRecord(bytes) ? String(bytes.base64) : bytes;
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
  // The caller's word is no bytes, so the pipeline would send its value unencoded.
  const sent = placeOf(schema, table).isBytes ? mapValues(values, toBase64) : values;
  return [defined<Schema>({ type: "string", description, deprecated, enum: words, default: usual }), { enum: sent }];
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
    const bounded = withBounds(listed, settings, ["string", "number"], table, scope);
    const { format } = settings;
    if (format === undefined || format === "byte") return [bounded, rule];
    if (facetsOf(bounded, table).some((facet) => /^(byte|binary)$/.test(facet.format ?? "") && facet.format !== format))
      scope
        .at("format")
        .stale(
          "This is bytes, which would be sent unencoded under another format. If the spec is wrong, repair it with an Overlay.",
        );
    return [{ ...bounded, format }, rule];
  };
  const list = resolve(withoutNullBranch(schema), table);
  let [result, rule] = constrain(list.items ?? schema);
  if (list.items) {
    const { default: _, examples: __, ...rest } = list;
    result = result === list.items ? schema : { ...rest, items: result };
  }
  result = withBounds(result, settings, ["array"], table, scope);
  const isBytes = resolve(result, table).format === "byte";
  const notes = defined({
    description:
      isBytes && settings.description ? bytesSchema("request", settings.description).description : settings.description,
    examples: settings.example === undefined ? undefined : [settings.example],
  });
  return [{ ...result, ...notes }, rule];
}
