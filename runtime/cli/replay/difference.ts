import { MASK } from "../../core/secrets/mask.js";
import { isRecord, own } from "../../util/json.js";

interface Difference {
  path: (string | number)[];
  /** Undefined on the side that has nothing there. */
  recorded: unknown;
  today: unknown;
}

const isMasked = (value: unknown): boolean => typeof value === "string" && value.includes(MASK);

export const holdsMask = (value: unknown): boolean => JSON.stringify(value)?.includes(MASK) ?? false;

/** The first place where two JSON values differ. With `masked`, a masked value equals any. */
export function firstDifference(recorded: unknown, today: unknown, masked: boolean): Difference | undefined {
  if (recorded === today || (masked && isMasked(recorded) && today !== undefined)) return undefined;
  if (masked && isMasked(today) && recorded !== undefined) return undefined;
  const areLists = Array.isArray(recorded) && Array.isArray(today);
  if (!areLists && !(isRecord(recorded) && isRecord(today))) return { path: [], recorded, today };
  const [before, after] = [recorded, today] as [Record<string, unknown>, Record<string, unknown>];
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const found = firstDifference(own(before, key), own(after, key), masked);
    if (found) return { ...found, path: [areLists ? Number(key) : key, ...found.path] };
  }
  return undefined;
}
