import type { ResultShape } from "../../contract/index.js";
import { isRecord, setOwn } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";

/** Keeps only what the shape names. */
export function applyShape(shape: ResultShape, value: unknown): unknown {
  const entries = Object.entries(shape).map(([key, entry]) =>
    typeof entry === "string" ? { key, path: stepsOf(entry) } : { key, path: stepsOf(entry.path), inner: entry.fields },
  );
  const takesList = entries.some(({ path }) => typeof path[0] !== "string");
  const apply = (item: unknown): unknown => {
    if (Array.isArray(item) && !takesList) return item.map(apply);
    if (item === null) return null;
    const shaped: Record<string, unknown> = {};
    // Text where an object was promised has none of the shape's fields, and must not pass whole.
    if (!isRecord(item) && !Array.isArray(item)) return shaped;
    for (const { key, path, inner } of entries) {
      const found = readPath(item, path);
      if (found !== undefined) setOwn(shaped, key, inner ? applyShape(inner, found) : found);
    }
    return shaped;
  };
  return apply(value);
}
