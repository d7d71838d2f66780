import { callerWord, sameValue } from "../../runtime/contract/argument-rules.js";
import type { ArgumentRule, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { possibleTypes } from "../../runtime/contract/schema/place.js";
import { facetsOf, resolve } from "../../runtime/contract/schema/schema.js";
import type { Checker } from "../../runtime/contract/validation/checker.js";
import { type Json, own } from "../../runtime/util/json.js";
import type { ToolOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import { narrowed } from "./bounds.js";
import type { Edit } from "./edits.js";
import { wireValue } from "./wire-value.js";

const NARROWING = /^(enum|type|format|pattern|uniqueItems|multipleOf|min|max|exclusive)/;

const narrows = ({ settings, fields }: Edit): boolean =>
  Object.keys(settings).some((key) => NARROWING.test(key)) || [...fields.values()].some(narrows);

const eachItem = (value: Json, change: (item: Json) => unknown): Json =>
  (Array.isArray(value) ? value.map(change) : change(value)) as Json;

/** Whether the upstream's default, which applies when the field is left out, is a value that the caller may not give. */
export function rulesOutDefault(
  original: Schema,
  shown: Schema,
  rule: ArgumentRule,
  edit: Edit,
  checker: Checker,
): boolean {
  const fallback = facetsOf(original, checker.table).find((facet) => facet.default !== undefined)?.default;
  if (fallback === undefined || fallback === null || !narrows(edit)) return false;
  const wires = rule.enum && Object.values(rule.enum);
  if (wires && ![fallback].flat().every((one) => wires.some((wire) => sameValue(wire, one)))) return true;
  return (
    checker.check(
      shown,
      eachItem(fallback, (one) => callerWord(rule, one)),
    ).problems.length > 0
  );
}

const demanded = new WeakSet<Schema>();

/** Whether the overrides want the caller to give this field, even if it has only one legal value. */
export const isDemanded = (field: Schema): boolean => demanded.has(field);

/** For a field that the caller must give. Null goes too, since it tends to mean the default. */
export function asDemanded(schema: Schema, table: SchemaTable): Schema {
  const given = possibleTypes(schema, table).includes("null")
    ? narrowed(schema, (type) => type !== "null", table)
    : schema;
  const { default: fallback, ...rest } = resolve(given, table);
  const field = fallback === undefined ? { ...given } : rest;
  demanded.add(field);
  return field;
}

/** An override's `default` as the caller would give it. With an enum's map it may be a word or a wire value. */
export function readDefault(written: Json, shown: Schema, rule: ArgumentRule, checker: Checker, scope: Scope): Json {
  const asWord = (one: Json): unknown => (own(rule.enum, String(one)) === undefined ? callerWord(rule, one) : one);
  let isReported = false;
  const watched = scope.reportingTo((problem) => {
    isReported = true;
    scope.add(problem);
  });
  const value = wireValue(eachItem(written, asWord), shown, checker.table, watched);
  const [problem] = isReported ? [] : checker.check(shown, value).problems;
  if (problem)
    scope.stale(`This default does not fit: ${[...problem.path, problem.text].join(" ").replace(/^(?=must)/, "it ")}`);
  return value;
}

/** The validator is slow to load, and only overrides of parameters need it. */
export async function checkerIfNeeded(
  users: readonly { overrides: ToolOverrides }[],
  table: SchemaTable,
): Promise<Checker | undefined> {
  if (!users.some(({ overrides }) => overrides.params)) return undefined;
  return (await import("../../runtime/contract/validation/checker.js")).checkerFor(table);
}
