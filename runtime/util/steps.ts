import { parsePath, type Step } from "./path.js";
import { cached } from "./values.js";

const parsed = new Map<string, readonly Step[]>();

/** `parsePath`, remembered. Only for paths from a catalog: those from callers would fill the memory. */
export const stepsOf = (path: string): readonly Step[] => cached(parsed, path, () => parsePath(path));

/** The field names of a path that has no list in it. */
export const fieldsOf = (path: string): string[] => stepsOf(path).map(String);
