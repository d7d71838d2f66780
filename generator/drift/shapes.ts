import type { Api, ResultShape, Schema, Tool } from "../../runtime/contract/index.js";
import { type Place, placeOf } from "../../runtime/contract/schema/place.js";
import { type Miss, shapedSchema } from "../../runtime/contract/schema/select.js";
import { shapeOf } from "../../runtime/contract/shape.js";
import { isCredentialName } from "../../runtime/core/secrets/names.js";
import { isDeclaredSecret } from "../../runtime/core/secrets/reply.js";
import { own } from "../../runtime/util/json.js";
import { formatPath, parsePath } from "../../runtime/util/path.js";

type Entry = ResultShape[string];

/** A key of a `result_shape`, with those above it, whose path the reply does not have. */
export interface LostKey {
  keys: readonly string[];
  miss: Miss;
}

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

/** The secret fields that a shape names, and so gives to a model unmasked. */
export function revealedSecrets(tool: Tool, { schemas }: Api): string[] {
  const namesOf = (path: string): string[] => parsePath(path).filter((step) => typeof step === "string");
  const listed = (tool.secret_fields ?? []).map((path) => formatPath(namesOf(path)));
  const itemOf = (place: Place): Place => (place.has("array") ? place.child(0) : place);
  const isSecret = (names: readonly string[]): boolean => {
    const place = names.reduce((above, name) => itemOf(above).child(name), placeOf(tool.output ?? {}, schemas));
    const path = formatPath(names);
    if (isDeclaredSecret(place) || listed.some((one) => path === one || path.startsWith(`${one}.`))) return true;
    return isCredentialName(names.at(-1) ?? "") && !place.has("boolean") && place.fields.size === 0;
  };
  const named = (shape: ResultShape, above: readonly string[]): string[][] =>
    Object.values(shape).flatMap((entry) => {
      const names = [...above, ...namesOf(pathOfEntry(entry))];
      return typeof entry === "string" ? [names] : named(entry.fields, names);
    });
  return named(shapeOf(tool) ?? {}, [])
    .filter(isSecret)
    .map((names) => formatPath(names));
}
