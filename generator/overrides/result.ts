import type { ResultShape, SchemaTable, Success } from "../../runtime/contract/index.js";
import { possibleTypes } from "../../runtime/contract/schema/place.js";
import { isMiss, selectPath, shapedSchema } from "../../runtime/contract/schema/select.js";
import { own, setOwn } from "../../runtime/util/json.js";
import { EACH, formatPath, parsePath, type Step } from "../../runtime/util/path.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { Scope } from "../config/scope.js";
import type { ShapeOverride } from "../config/tool-schema.js";
import type { Operation } from "../readers/reader.js";
import { isEmpty } from "../support/util.js";
import { describeMiss } from "./miss.js";
import { wireValue } from "./wire-value.js";

type Shape = Record<string, string | { path: string; fields: Shape }>;

/** Where in the overrides each key of a shape was written, by the keys down to it. */
type Places = Map<string, Scope>;

/** A list of paths keeps the reply's own nesting: `[id, customer.name]` gives `{ id, customer: { name } }`. */
function addPath(
  shape: Shape,
  steps: readonly Step[],
  keys: readonly string[],
  scope: Scope,
  places: Places,
): undefined {
  // A shape is applied to each item of a list anyway.
  const [key, ...rest] = steps.slice(steps.findIndex((step) => step !== EACH));
  if (typeof key !== "string")
    return scope.error("This path does not begin with a field. Use a map, and give it a key.");
  const end = rest.findIndex((step) => typeof step === "string");
  const path = formatPath([key, ...(end === -1 ? rest : rest.slice(0, end))]);
  const known = own(shape, key);
  if (known !== undefined && (typeof known === "string" || end === -1 || known.path !== path)) {
    return scope.error(`"${key}" is listed in two ways. Keep one, or use a map and give each its own key.`);
  }
  places.set(JSON.stringify([...keys, key]), scope);
  const entry = end === -1 ? path : (known ?? { path, fields: {} });
  setOwn(shape, key, entry);
  if (typeof entry !== "string") addPath(entry.fields, rest.slice(end), [...keys, key], scope, places);
}

function normalise(written: ShapeOverride, keys: readonly string[], scope: Scope, places: Places): Shape {
  const shape: Shape = {};
  if (Array.isArray(written)) {
    for (const [index, path] of written.entries()) addPath(shape, parsePath(path), keys, scope.at(index), places);
    return shape;
  }
  if (isEmpty(written)) scope.error("A shape needs at least one field.");
  for (const [key, entry] of Object.entries(written)) {
    const { path = formatPath([key]), fields, unchecked } = typeof entry === "string" ? { path: entry } : entry;
    places.set(JSON.stringify([...keys, key]), unchecked ? Scope.UNHEARD : scope.at(key));
    const inside = unchecked
      ? scope.at(key, "fields").reportingTo((problem) => problem.drift ?? scope.add(problem))
      : scope.at(key, "fields");
    setOwn(shape, key, fields ? { path, fields: normalise(fields, [...keys, key], inside, places) } : path);
  }
  return shape;
}

const subjectOf = (operation: Operation): string => `The reply of ${operation.operation}`;

/** A `result_shape` in the contract's one form, checked against the reply's schema. */
export function readShape(written: ShapeOverride, operation: Operation, table: SchemaTable, scope: Scope): ResultShape {
  const places: Places = new Map();
  const shape = normalise(written, [], scope, places);
  shapedSchema(operation.tool.output ?? {}, shape, table, (keys, miss) => {
    const isSlip = typeof miss.step !== "string" || miss.isList || didYouMean(miss.step, miss.fields) !== "";
    const advice = isSlip ? "" : " If the spec is wrong, write { path: PATH, unchecked: true }.";
    (places.get(JSON.stringify(keys)) ?? scope).stale(describeMiss(subjectOf(operation), miss) + advice, keys);
  });
  return shape;
}

/** Reports each of the keys whose path the reply does not have. */
export function checkReplyPaths(
  paths: Readonly<Record<string, string | undefined>>,
  operation: Operation,
  table: SchemaTable,
  scope: Scope,
): void {
  for (const [key, path] of Object.entries(paths)) {
    const selection = path === undefined ? undefined : selectPath(operation.tool.output ?? {}, parsePath(path), table);
    if (selection && isMiss(selection)) scope.at(key).stale(describeMiss(subjectOf(operation), selection));
  }
}

/** `equals` as the reply has it. Compared in another type, every success would look like a failure, and be sent again. */
export function withVerdict(success: Success, operation: Operation, table: SchemaTable, scope: Scope): Success {
  const selection = selectPath(operation.tool.output ?? {}, parsePath(success.path), table);
  if (isMiss(selection)) return success;
  if (success.equals !== undefined)
    return { ...success, equals: wireValue(success.equals, selection.schema, table, scope.at("equals")) };
  const types = possibleTypes(selection.schema, table);
  if (types.length > 0 && !types.includes("boolean"))
    scope.stale(`"${success.path}" is ${types.join(" or ")}. Say with "equals" which value means success.`);
  return success;
}
