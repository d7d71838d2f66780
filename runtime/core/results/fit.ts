import type { Cut } from "../../contract/result.js";
import { isRecord } from "../../util/json.js";
import { formatPath, type Step } from "../../util/path.js";
import { head } from "../../util/text.js";
import { cached, jsonBytes } from "../../util/values.js";

/** A field is not cut below this size, where it would say nothing. */
const MIN_SHARE = 160;
const MAX_DEPTH = 12;
const MIN_ROOM_FOR_TAIL = 1000;
/** Room for the words that stand between the two ends of a text. */
const GAP_BYTES = 50;

export interface Fitted {
  value: unknown;
  cuts: Cut[];
}

interface FitOptions {
  /** For the cuts: where the value lies, and where a list begins. */
  path?: readonly Step[];
  offset?: number;
  /** A long text keeps its end as well, which in a log is what matters. */
  tails?: boolean;
}

/** The start of a value, as valid JSON of at most `maxBytes`. Lists keep whole leading items, and objects their small fields. */
export function fitValue(value: unknown, maxBytes: number, { path = [], offset = 0, tails }: FitOptions = {}): Fitted {
  const cuts: Cut[] = [];
  const listed = new WeakMap<object, string[]>();
  const keysOf = (part: object): string[] => cached(listed, part, () => Object.keys(part));

  /** Exact up to `limit`. Measuring a large value whole, again at each level, would hold up the process. */
  const sizeOf = (part: unknown, limit: number): number => {
    if (typeof part === "string" && part.length > limit) return part.length;
    if (typeof part !== "object" || part === null) return jsonBytes(part);
    let bytes = 1;
    for (const key of Array.isArray(part) ? part.keys() : keysOf(part)) {
      const member = (part as Record<string | number, unknown>)[key];
      if (typeof key === "string" && member === undefined) continue;
      bytes += (typeof key === "string" ? sizeOf(key, limit) + 1 : 0) + sizeOf(member, limit - bytes) + 1;
      if (bytes > limit) break;
    }
    return Math.max(bytes, 2);
  };

  const fit = (part: unknown, room: number, at: readonly Step[]): unknown => {
    if (sizeOf(part, room) <= room) return part;
    const cut = (kept: number, total: number) => {
      if (kept < total) cuts.push({ path: formatPath(at), kept, total });
    };
    const opens = room >= MIN_SHARE / 2 && at.length - path.length < MAX_DEPTH;
    if (typeof part === "string") {
      const keepsTail = tails && room >= MIN_ROOM_FOR_TAIL && at.at(-1) !== "base64";
      const share = keepsTail ? Math.floor((room - GAP_BYTES) / 2) : room;
      const start = fitText(part, share, head);
      cut(start.length, part.length);
      if (!keepsTail) return start;
      const end = fitText(part, share, tail);
      return `${start}\n[… ${part.length - start.length - end.length} characters left out …]\n${end}`;
    }
    if (Array.isArray(part)) {
      const whole = countFitting(part, room, (item) => sizeOf(item, room) + 1);
      const partial = whole === 0 && opens;
      cut(partial ? 1 : whole, part.length);
      return partial ? [fit(part[0], room - 2, [...at, at === path ? offset : 0])] : part.slice(0, whole);
    }
    if (!isRecord(part)) return part;

    const keys = keysOf(part);
    const measured = (key: string) => ({ key, label: jsonBytes(key) + 2, bytes: sizeOf(part[key], room) });
    const fitting = countFitting(
      keys,
      room,
      (key) => jsonBytes(key) + 2 + Math.min(sizeOf(part[key], MIN_SHARE), MIN_SHARE),
    );
    const fields = keys.slice(0, Math.max(fitting, opens && jsonBytes(keys[0]) + 2 < room / 2 ? 1 : 0)).map(measured);
    cut(fields.length, keys.length);
    let left = room - 2 - fields.reduce((sum, { label }) => sum + label, 0);
    const kept = new Map<string, unknown>();
    for (const [index, { key }] of fields.toSorted((a, b) => a.bytes - b.bytes).entries()) {
      kept.set(key, fit(part[key], Math.floor(left / (fields.length - index)), [...at, key]));
      left -= jsonBytes(kept.get(key));
    }
    return Object.fromEntries(fields.map(({ key }) => [key, kept.get(key)]));
  };

  return { value: fit(value, maxBytes, path), cuts };
}

function countFitting<T>(items: readonly T[], room: number, bytesOf: (item: T) => number): number {
  let left = room - 2;
  const firstOver = items.findIndex((item) => {
    left -= bytesOf(item);
    return left < 0;
  });
  return firstOver === -1 ? items.length : firstOver;
}

const tail = (text: string, length: number): string =>
  text.slice(text.length - Math.min(text.length, Math.max(0, length))).replace(/^[\udc00-\udfff]/, "");

function fitText(text: string, room: number, take: typeof head): string {
  let kept = take(text, room - 2);
  for (let bytes = jsonBytes(kept); bytes > room && kept !== ""; bytes = jsonBytes(kept)) {
    kept = take(kept, Math.floor((kept.length * room) / bytes) - 1);
  }
  return kept;
}
