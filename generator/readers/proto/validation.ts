import type { Schema } from "../../../runtime/contract/index.js";
import { isRecord, type Json } from "../../../runtime/util/json.js";
import { portablePattern } from "../../model/json-schema/pattern.js";
import { sentences } from "../../model/prose.js";
import { type Raw, record, text } from "../../support/source/raw.js";
import { defined, unlessEmpty } from "../../support/util.js";
import type { Enum, Field } from "./model.js";
import { literally } from "./outline.js";

// The rules of protovalidate (`buf.validate.field`), as far as JSON Schema can say them. The server checks the rest.

const NUMBERS = "float double int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64".split(" ");
const FORMATS = { email: "email", hostname: "hostname", ipv4: "ipv4", ipv6: "ipv6", uri: "uri", uuid: "uuid" };

/** The messages that protovalidate and protoc-gen-validate number alike. Only the second has `ignore_empty`. */
const ruleMessages = (ignoreEmpty: (number: number) => string, ownRules: string): string => `
  ${NUMBERS.map(
    (type) => `message ${type}_rules {
      optional ${type} const = 1; optional ${type} lt = 2; optional ${type} lte = 3; optional ${type} gt = 4;
      optional ${type} gte = 5; repeated ${type} in = 6; repeated ${type} not_in = 7; ${ignoreEmpty(8)}
    }`,
  ).join("\n")}
  message BoolRules { optional bool const = 1; }
  message StringRules {
    optional string const = 1; optional uint64 min_len = 2; optional uint64 max_len = 3; optional uint64 min_bytes = 4;
    optional uint64 max_bytes = 5; optional string pattern = 6; optional string prefix = 7; optional string suffix = 8;
    optional string contains = 9; repeated string in = 10; repeated string not_in = 11; optional bool email = 12;
    optional bool hostname = 13; optional bool ipv4 = 15; optional bool ipv6 = 16; optional bool uri = 17;
    optional uint64 len = 19; optional bool uuid = 22; ${ignoreEmpty(26)}
  }
  message EnumRules { optional int32 const = 1; repeated int32 in = 3; repeated int32 not_in = 4; }
  message ListRules {
    optional uint64 min_items = 1; optional uint64 max_items = 2; optional bool unique = 3; optional Rules items = 4;
    ${ignoreEmpty(5)}
  }
  message MapRules {
    optional uint64 min_pairs = 1; optional uint64 max_pairs = 2; optional Rules keys = 4; optional Rules values = 5;
    ${ignoreEmpty(6)}
  }
  message Rules {
    ${NUMBERS.map((type, index) => `optional ${type}_rules ${type} = ${index + 1};`).join(" ")}
    optional BoolRules bool = 13; optional StringRules string = 14; optional EnumRules enum = 16;
    optional ListRules repeated = 18; optional MapRules map = 19;
    ${ownRules}
  }`;

const OLDER_MESSAGES = ruleMessages(
  (number) => `optional bool ignore_empty = ${number};`,
  "optional OfMessage message = 17;",
).replace(/\w*[Rr]ules\b/g, "Older$&");

/** The options that are read from a descriptor set, by their numbers in the two validate.proto files. */
export const VALIDATION_OPTIONS = `syntax = "proto2";
  ${ruleMessages(() => "", "repeated Cel cel = 23; optional bool required = 25; optional Ignore ignore = 27;")}
  message Cel { optional string message = 2; }
  enum Ignore { IGNORE_UNSPECIFIED = 0; IGNORE_IF_ZERO_VALUE = 1; IGNORE_IF_DEFAULT_VALUE = 2; IGNORE_ALWAYS = 3; }
  ${OLDER_MESSAGES}
  message OfMessage { optional bool required = 2; }
  message OneofRules { optional bool required = 1; }
  extend google.protobuf.FieldOptions { optional Rules rules = 1159; optional OlderRules older_rules = 1071; }
  extend google.protobuf.OneofOptions { optional OneofRules choice = 1159; optional bool older_choice = 1071; }`;

/** The rules of protoc-gen-validate (`validate.rules`), which protovalidate replaced, as the latter writes them. */
export function fromOlderRules(rules: Raw | undefined): Raw | undefined {
  if (!rules) return undefined;
  const ignoresZero = Object.values(rules).some((ofType) => record(ofType).ignore_empty === true);
  return {
    ...rules,
    required: record(rules.message).required,
    ignore: ignoresZero ? "IGNORE_IF_ZERO_VALUE" : undefined,
  };
}

/** In source, a repeated option with one value is that value. */
const valuesOf = (value: unknown): Json[] => (value === undefined ? [] : ([value].flat() as Json[]));

const numberOf = (value: unknown): number | undefined =>
  typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined;

function listed(rules: Raw, spell: (value: Json) => Json = (value) => value): Schema {
  const [allowed, banned] = [valuesOf(rules.const ?? rules.in), valuesOf(rules.not_in)];
  // The parser has rounded a value beyond 2^53.
  if ([...allowed, ...banned].some((one) => typeof one === "number" && numberOf(one) === undefined)) return {};
  return defined({ enum: unlessEmpty(allowed.map(spell)), not: unlessEmpty(banned) && { enum: banned.map(spell) } });
}

function stringConstraints(rules: Raw): Schema {
  const [prefix, suffix, part, written] = [rules.prefix, rules.suffix, rules.contains, rules.pattern].map(text);
  const [pattern, ...others] = [
    written && portablePattern(written),
    prefix && `^${literally(prefix)}`,
    suffix && `${literally(suffix)}$`,
    part && literally(part),
  ].filter((one): one is string => Boolean(one));
  return defined({
    ...listed(rules, String),
    // No character is shorter than a byte.
    minLength: numberOf(rules.len ?? rules.min_len) ?? (numberOf(rules.min_bytes) ? 1 : undefined),
    maxLength: numberOf(rules.len ?? rules.max_len ?? rules.max_bytes),
    format: Object.entries(FORMATS).find(([key]) => rules[key] === true)?.[1],
    pattern,
    allOf: unlessEmpty(others.map((one) => ({ pattern: one }))),
  });
}

function range(rules: Raw): Schema {
  const [gt, gte, lt, lte] = [rules.gt, rules.gte, rules.lt, rules.lte].map(numberOf);
  const [lower, upper] = [
    { exclusiveMinimum: gt, minimum: gte },
    { exclusiveMaximum: lt, maximum: lte },
  ].map(defined);
  // A lower bound above the upper one means that the value lies outside them.
  const isOutside = (gt ?? gte ?? -Infinity) > (lt ?? lte ?? Infinity);
  return isOutside ? { anyOf: [lower ?? {}, upper ?? {}] } : { ...lower, ...upper };
}

const BOUNDS = { gt: "greater than", gte: "at least", lt: "less than", lte: "at most" };

/** A 64-bit integer is text in JSON, where a schema has no bounds. Its sign can be enforced, and the rest told. */
function wideRange(rules: Raw): Schema {
  const told = Object.entries(BOUNDS).flatMap(([key, words]) =>
    numberOf(rules[key]) === undefined ? [] : `${words} ${rules[key]}`,
  );
  const { exclusiveMinimum = -Infinity, minimum = exclusiveMinimum + 1, anyOf } = range(rules);
  return defined({
    pattern: minimum > 0 ? "^0*[1-9][0-9]*$" : minimum === 0 ? "^[0-9]+$" : undefined,
    description: told.length > 0 ? `Must be ${told.join(anyOf ? " or " : " and ")}` : undefined,
  });
}

function constraintsOf(rules: Raw): Schema {
  const type = NUMBERS.find((name) => isRecord(rules[name]));
  const own = record(rules[type ?? "bool"]);
  if (type?.endsWith("64")) return { ...listed(own, String), ...wideRange(own) };
  return type ? { ...listed(own), ...range(own) } : { ...listed(own), ...stringConstraints(record(rules.string)) };
}

/** The names of the enum's values that its rules allow, if they rule any out. */
function allowedNames(rules: Raw, type: Enum): string[] | undefined {
  const { enum: allowed, not } = listed(record(rules.enum));
  const kept = type.values.filter(({ number }) => (allowed?.includes(number) ?? true) && !not?.enum?.includes(number));
  return kept.length < type.values.length ? kept.map(({ name }) => name) : undefined;
}

const applies = (rules: Raw): boolean => rules.ignore !== "IGNORE_ALWAYS";

/** The schema of a single value, with its rules. `type` is its enum, if it has one. */
function withValueRules(schema: Schema, rules: Raw, type?: Enum): Schema {
  if (!applies(rules)) return schema;
  const names = type && allowedNames(rules, type);
  const { description: range, ...constraints } = constraintsOf(rules);
  const told = [range, ...valuesOf(rules.cel).map((rule) => text(record(rule).message))].filter(Boolean);
  return defined({
    ...(names ? { ...schema, $ref: undefined, type: "string", enum: names } : { ...schema, ...constraints }),
    description: told.length > 0 ? sentences(schema.description, ...told) : schema.description,
  });
}

/** A request field's schema, with the field's rules as its constraints. */
export function withRules(schema: Schema, { rules, repeated, key }: Field, type?: Enum): Schema {
  if (!rules || !applies(rules)) return schema;
  const whole = withValueRules(schema, rules, type);
  const least = rules.required === true ? 1 : undefined;
  if (repeated) {
    const { min_items, max_items, unique, items } = record(rules.repeated);
    return defined({
      ...whole,
      items: withValueRules(schema.items ?? {}, record(items), type),
      minItems: numberOf(min_items) ?? least,
      maxItems: numberOf(max_items),
      uniqueItems: unique === true || undefined,
    });
  }
  if (key === undefined) return whole;
  const { min_pairs, max_pairs, keys, values } = record(rules.map);
  return defined({
    ...whole,
    propertyNames: key === "string" ? unlessEmpty(withValueRules({}, record(keys))) : schema.propertyNames,
    additionalProperties: withValueRules(record(schema.additionalProperties), record(values), type),
    minProperties: numberOf(min_pairs) ?? least,
    maxProperties: numberOf(max_pairs),
  });
}

/** Whether a value that is left out, and so is zero or empty, breaks the rules. */
function refusesZero(rules: Raw): boolean {
  const [list, map] = [record(rules.repeated), record(rules.map)];
  const schema = { ...listed(record(rules.enum)), ...constraintsOf(rules) };
  const { minimum = 0, maximum = 0, exclusiveMinimum = -1, exclusiveMaximum = 1, pattern } = schema;
  const isZero = (value: Json): boolean => !value || (value === "0" && !rules.string);
  return Boolean(
    numberOf(list.min_items ?? map.min_pairs ?? schema.minLength) ||
      schema.format ||
      (pattern && !new RegExp(pattern, "u").test(rules.string ? "" : "0")) ||
      (schema.enum && !schema.enum.some(isZero)) ||
      schema.not?.enum?.some(isZero) ||
      minimum > 0 ||
      maximum < 0 ||
      exclusiveMinimum >= 0 ||
      exclusiveMaximum <= 0,
  );
}

/** Whether the rules refuse a request without the field. `isOptional` says that the server can tell when it is unset. */
export function isDemanded({ rules }: Field, isOptional: boolean): boolean {
  if (!rules || !applies(rules)) return false;
  return rules.required === true || (!isOptional && !/^IGNORE_IF/.test(String(rules.ignore)) && refusesZero(rules));
}
