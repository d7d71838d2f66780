import type { ResultShape } from "../../contract/index.js";
import { isRecord, setOwn } from "../../util/json.js";
import { EACH, readPath, type Step } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { listOf } from "../../util/text.js";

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

/** An error for a reply that holds something, but nothing that the shape names. Its `{}` would read as "none". */
export function shapeMisses(shape: ResultShape, value: unknown): string | undefined {
  if (fits(shape, value)) return undefined;
  return (
    `The reply has none of the fields that this tool picks from it (${listOf(Object.keys(shape), "or", 5)}), so the ` +
    "empty data does not mean that there is nothing. Tell the user that the tool's result_shape does not fit the reply."
  );
}

function fits(shape: ResultShape, value: unknown): boolean {
  if (value === null || (typeof value === "object" && Object.keys(value).length === 0)) return true;
  return Object.values(shape).some((entry) => {
    const { path, fields } = typeof entry === "string" ? { path: entry, fields: undefined } : entry;
    const reaches = (part: unknown, [step, ...rest]: readonly Step[]): boolean => {
      if (part === undefined) return false;
      if (step === undefined) return !fields || fits(fields, part);
      if (part === null || (Array.isArray(part) && part.length === 0)) return true;
      if (step !== EACH) return reaches(readPath(part, [step]), rest);
      return Array.isArray(part) && part.some((item) => reaches(item, rest));
    };
    const steps = stepsOf(path);
    return reaches(value, Array.isArray(value) && typeof steps[0] === "string" ? [EACH, ...steps] : steps);
  });
}
