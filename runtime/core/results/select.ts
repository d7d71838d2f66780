import type { CallResult } from "../../contract/result.js";
import { isRecord, own, setOwn } from "../../util/json.js";
import { EACH, formatPath, parsePath, type Step } from "../../util/path.js";
import { clip, listOf } from "../../util/text.js";

type Path = readonly Step[];

const ITEMS_SAMPLED = 20;

/** The names of an object's fields, or of those of a list's first items. */
export function fieldsIn(value: unknown): string[] {
  const items = Array.isArray(value) ? value.slice(0, ITEMS_SAMPLED) : [value];
  return [...new Set(items.flatMap((item) => (isRecord(item) ? Object.keys(item) : [])))];
}

/**
 * Keeps what the paths name, each value in its place, so that a path means the same before and after. A field's name
 * applies to each item of a list. `missing` has the paths that are nowhere in the value.
 */
export function selectPaths(whole: unknown, paths: readonly Path[]): { value: unknown; missing: Path[] } {
  const missing = new Set(paths);
  type Cursor = { path: Path; at: number };
  const keep = (value: unknown, cursors: readonly Cursor[]): unknown => {
    const isEmpty = value === null || (Array.isArray(value) && value.length === 0);
    const ended = cursors.filter(({ path, at }) => isEmpty || at === path.length);
    for (const { path } of ended) missing.delete(path);
    const rest = cursors.filter((cursor) => !ended.includes(cursor));
    // A path inside another that is kept whole adds nothing, but may still be missing.
    const part = rest.length > 0 ? keepMembers(value, rest) : undefined;
    return ended.length > 0 ? value : part;
  };
  const keepMembers = (value: unknown, cursors: readonly Cursor[]): unknown => {
    if (Array.isArray(value)) {
      return value.flatMap((item, index) => {
        const inner = cursors.flatMap(({ path, at }) => {
          if (typeof path[at] === "string") return { path, at };
          return path[at] === EACH || path[at] === index ? { path, at: at + 1 } : [];
        });
        return inner.length > 0 ? [keep(item, inner) ?? null] : [];
      });
    }
    if (!isRecord(value)) return undefined;
    const kept: Record<string, unknown> = {};
    for (const name of new Set(cursors.map(({ path, at }) => path[at]))) {
      if (typeof name !== "string" || own(value, name) === undefined) continue;
      const inner = cursors.filter(({ path, at }) => path[at] === name).map(({ path, at }) => ({ path, at: at + 1 }));
      const member = keep(value[name], inner);
      if (member !== undefined) setOwn(kept, name, member);
    }
    return kept;
  };
  const value = keep(
    whole,
    paths.map((path) => ({ path, at: 0 })),
  );
  // A text or a number has no parts, and a write's reply cannot be asked for again.
  return { value: value ?? whole, missing: [...missing] };
}

/** Tells a model that an absent field is not an empty one, and what there is instead. */
export function missingNote(whole: unknown, missing: readonly Path[]): string {
  const paths = missing.map((path) => clip(formatPath(path), 80));
  const fields = fieldsIn(whole).map((name) => clip(name, 40));
  const instead = fields.length > 0 ? ` Its fields are ${listOf(fields, "and", 60)}.` : "";
  return `select: the result has nothing at ${listOf(paths, "or", 5)}.${instead}`;
}

/** A result with only the selected parts of its data, or of the earlier result that it holds. */
export function selectIn(result: CallResult, select: readonly string[] | undefined): CallResult {
  if (select === undefined) return result;
  if (!result.ok) {
    const { previous } = result.error;
    return previous ? { ...result, error: { ...result.error, previous: selectIn(previous, select) } } : result;
  }
  const { summary: _, ...rest } = result;
  const { value, missing } = selectPaths(result.data, select.map(parsePath));
  const errors = missing.length > 0 && [...(result.errors ?? []), missingNote(result.data, missing)];
  return { ...rest, data: value, ...(errors && { errors }) };
}
