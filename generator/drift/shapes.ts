import type { Api, ResultShape, Schema, Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/json.js";
import { formatPath, parsePath, type Step } from "../../runtime/path.js";
import { type Place, placeOf } from "../../runtime/schema/place.js";
import { typesOf } from "../../runtime/schema/schema.js";
import { type Miss, shapedSchema } from "../../runtime/schema/select.js";
import { nearest } from "../../runtime/suggest.js";
import { words } from "../naming/words.js";
import { unique } from "../util.js";

type Entry = ResultShape[string];

/** A key of a `result_shape`, with those above it, whose path the reply does not have. */
export interface LostKey {
  keys: readonly string[];
  miss: Miss;
}

export const shapeOf = (tool: Tool): ResultShape | undefined =>
  tool.response_mode === "full" ? undefined : tool.result_shape;

export function lostKeys({ output = {}, result_shape }: Tool, { schemas }: Api): LostKey[] {
  const lost: LostKey[] = [];
  if (result_shape) shapedSchema(output, result_shape, schemas, (keys, miss) => lost.push({ keys, miss }));
  return lost;
}

/** The shape with the entry at `keys` changed, or left out. */
export function withEntry(
  shape: ResultShape,
  [key = "", ...below]: readonly string[],
  change: (entry: Entry) => Entry | undefined,
): ResultShape {
  return Object.fromEntries(
    Object.entries(shape).flatMap(([name, entry]) => {
      if (name !== key) return [[name, entry]];
      const isAbove = below.length > 0 && typeof entry !== "string";
      const changed = isAbove ? { ...entry, fields: withEntry(entry.fields, below, change) } : change(entry);
      return changed === undefined ? [] : [[name, changed]];
    }),
  );
}

/** What the tool returns. Keys in `leaveOut` have findings of their own. */
export function resultSchema(tool: Tool, { schemas }: Api, leaveOut: readonly LostKey[] = []): Schema {
  const shape = shapeOf(tool);
  if (!shape) return tool.output ?? {};
  const kept = leaveOut.reduce((rest, { keys }) => withEntry(rest, keys, () => undefined), shape);
  return shapedSchema(tool.output ?? {}, kept, schemas);
}

/** Paths in the reply that Reach itself reads, and that a shape would hide from the comparison. */
export function pathsReadBy(tool: Tool): string[] {
  const { success, paging, resource_policy } = tool;
  return shapeOf(tool)
    ? [success?.path, paging?.next, paging?.more, resource_policy?.result].flatMap((p) => p ?? [])
    : [];
}

export const pathOfEntry = (entry: Entry): string => (typeof entry === "string" ? entry : entry.path);

/** The entries of a shape from its top down to `keys`. */
export function entriesTo(shape: ResultShape | undefined, [key, ...below]: readonly string[]): Entry[] {
  const entry = key === undefined ? undefined : own(shape, key);
  if (entry === undefined) return [];
  return [entry, ...(typeof entry === "string" ? [] : entriesTo(entry.fields, below))];
}

/** A shape that meets a list is about its items. */
const inItems = (place: Place, next: Step | undefined): Place =>
  typeof next === "string" && place.fields.size === 0 && place.has("array") ? place.child(0) : place;

const walk = (place: Place, steps: readonly Step[]): Place =>
  steps.reduce((at: Place, step) => inItems(at, step).child(step), place);

const typesAt = (place: Place): string =>
  String(unique(place.facets.flatMap(typesOf).filter((type) => type !== "null")).sort());

const descriptionAt = (place: Place): string | undefined => place.facets.find((one) => one.description)?.description;

/** The path that most likely took the place of a lost one: a new field that is like it, or its name elsewhere. */
export function successor(before: [Tool, Api], after: [Tool, Api], { keys, miss }: LostKey): string | undefined {
  const paths = entriesTo(after[0].result_shape, keys).map((entry) => parsePath(pathOfEntry(entry)));
  const rest = (paths.pop() ?? []).slice(miss.found.length + 1);
  const name = miss.step;
  if (typeof name !== "string") return undefined;
  const [old, now] = [before, after].map(([tool, api]) =>
    inItems(walk(placeOf(tool.output ?? {}, api.schemas), [...paths.flat(), ...miss.found]), name),
  ) as [Place, Place];

  const has = (place: Place, [step, ...below]: readonly Step[]): boolean =>
    step === undefined ||
    ((typeof step === "string" ? place.fields.has(step) : place.has("array")) && has(place.child(step), below));
  const fresh = [...now.fields].filter((field) => !old.fields.has(field));
  const lost = old.child(name);
  const renamed = fresh.filter((field) => has(now, [field, ...rest]));
  const alike = renamed.filter((field) => typesAt(now.child(field)) === typesAt(lost));
  const gone = [...old.fields].filter((field) => !now.fields.has(field));
  const sharesWord = (field: string): boolean => words(field).some((word) => words(name).includes(word));
  const only = (fields: string[]): string | undefined => (fields.length === 1 ? fields[0] : undefined);

  // `customer_name` may have become `customer.name`, and `total` may have become `amounts.total`.
  const moves = [...now.fields].flatMap((field) =>
    [...now.child(field).fields]
      .filter((inner) => inner === name || String([...words(field), ...words(inner)]) === String(words(name)))
      .map((inner) => [field, inner])
      .filter((steps) => has(now, [...steps, ...rest]) && !has(old, steps)),
  );
  const likely =
    only(alike.filter((one) => descriptionAt(lost) && descriptionAt(now.child(one)) === descriptionAt(lost))) ??
    nearest(name, alike) ??
    only(alike.filter(sharesWord));
  const field = likely ?? nearest(name, renamed) ?? (gone.length === 1 ? only(alike) : undefined);
  const steps = !likely && moves.length === 1 ? moves[0] : field && [field];
  return steps ? formatPath([...miss.found, ...steps, ...rest]) : undefined;
}
