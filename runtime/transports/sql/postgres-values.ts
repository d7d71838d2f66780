import pg from "pg";
import { readJson, type ValueBudget } from "../../net/values.js";
import { isRecord } from "../../util/json.js";
import { stringifyJson } from "../../util/lossless.js";
import { finiteOrText, integerOrText } from "../../util/numbers.js";
import type { Rows } from "./statement.js";

type Read = (text: string, budget: ValueBudget) => unknown;

const asText: Read = (text) => text;
const asFloat: Read = (text) => finiteOrText(Number(text));
const asJson: Read = (text, budget) => {
  const json = readJson(text, budget);
  return json === undefined ? text : json;
};
/** A Date would lose microseconds, and give a time without a zone this machine's. */
const asTime: Read = (text) => text.replace(/^(\S+) (?=\d)/, "$1T").replace(/(T.*[+-]\d\d)$/, "$1:00");

/** By the ids of a type and of its array. Any other type stays as PostgreSQL prints it. */
const TYPES: readonly [type: number, array: number, read: Read][] = [
  [16, 1000, (text) => text === "t"],
  [17, 1001, (text) => ({ base64: Buffer.from(text.slice(2), "hex").toString("base64") })],
  [20, 1016, integerOrText],
  [21, 1005, Number],
  [23, 1007, Number],
  [700, 1021, asFloat],
  [701, 1022, asFloat],
  [114, 199, asJson],
  [3802, 3807, asJson],
  [1114, 1115, asTime],
  [1184, 1185, asTime],
  [25, 1009, asText],
  [19, 1003, asText],
  [1042, 1014, asText],
  [1043, 1015, asText],
  [1082, 1182, asText],
  [1083, 1183, asText],
  [1186, 1187, asText],
  [1700, 1231, asText],
  [2950, 2951, asText],
];

const parseArray: (text: string) => unknown = pg.types.getTypeParser(1009 as number);

function splitArray(text: string, budget: ValueBudget): unknown {
  // A comma inside an item counts too, which errs on the safe side.
  for (let at = text.indexOf(","); at !== -1; at = text.indexOf(",", at + 1)) budget.spend(1);
  return parseArray(text);
}

const eachItem = (value: unknown, read: (text: string) => unknown): unknown =>
  Array.isArray(value) ? value.map((item) => eachItem(item, read)) : value === null ? null : read(String(value));
const READERS = new Map(
  TYPES.flatMap(([type, array, read]): [number, Read][] => [
    [type, read],
    [array, (text, budget) => eachItem(splitArray(text, budget), (item) => read(item, budget))],
  ]),
);

/** The driver's `types`, for a query whose result goes to `rows`. */
export const losslessTypes = (rows: Rows) => ({
  getTypeParser: (id: number) => (text: string) => rows.build((budget) => (READERS.get(id) ?? asText)(text, budget)),
});

/** The text of these depends on settings that a server may have changed. */
export const PLAIN_OUTPUT =
  "SET LOCAL DateStyle = ISO; SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on";

const JSON_TYPES = [114, 3802];

/** A list is an array, unless the statement wants JSON there. */
export function toParameter(value: unknown, typeId = 0): unknown {
  if (Buffer.isBuffer(value)) return value;
  if (Array.isArray(value) && !JSON_TYPES.includes(typeId)) return value.map((item) => toParameter(item));
  return Array.isArray(value) || isRecord(value) ? stringifyJson(value) : value;
}
