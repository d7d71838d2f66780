import { essenceOf } from "../../runtime/http/headers.js";
import { compareText, memoised } from "../util.js";

export type MediaKind = "json" | "form" | "multipart" | "text" | "binary";

const essence = memoised(essenceOf);

export function mediaKind(type: string): MediaKind {
  const bare = essence(type);
  if (/[/+]json$/.test(bare)) return "json";
  if (bare === "application/x-www-form-urlencoded") return "form";
  if (bare.startsWith("multipart/")) return "multipart";
  return /^text\/|[/+](xml|(x-)?yaml|graphql|sql)$/.test(bare) ? "text" : "binary";
}

export const isWildcard = (type: string): boolean => essence(type).includes("*");

export const isStream = (type: string): boolean => /event-stream|ndjson|jsonl|json-seq/.test(essence(type));

const KINDS: readonly MediaKind[] = ["json", "form", "multipart", "text", "binary"];
const PREFERRED = ["application/json", "application/merge-patch+json", "multipart/form-data", "text/plain"];

/** Media types with the one that a model handles best first, whatever their order in the spec. */
export function byPreference(types: readonly string[]): string[] {
  const rank = (type: string): number =>
    KINDS.indexOf(mediaKind(type)) * 4 +
    (PREFERRED.includes(essence(type)) ? 0 : 1) +
    Number(isWildcard(type) || essence(type) === "application/json-patch+json");
  return types.toSorted((a, b) => rank(a) - rank(b) || compareText(a, b));
}
