import type { Schema } from "../../../runtime/contract/schema/schema.js";
import { essenceOf, holdsJsonLines, isJsonType } from "../../../runtime/net/headers.js";
import { compareText, memoised } from "../../support/util.js";

export type MediaKind = "json" | "form" | "multipart" | "text" | "binary";

const essence = memoised(essenceOf);

export function mediaKind(type: string): MediaKind {
  const bare = essence(type);
  if (isJsonType(bare)) return "json";
  if (bare === "application/x-www-form-urlencoded") return "form";
  if (bare.startsWith("multipart/")) return "multipart";
  return /^text\/|[/+](xml|(x-)?yaml|graphql|sql)$/.test(bare) ? "text" : "binary";
}

export const isWildcard = (type: string): boolean => essence(type).includes("*");

export const isStream = (type: string): boolean => essence(type) === "text/event-stream" || holdsJsonLines(type);

/** For a media type that does not settle it, such as a wildcard. */
export const holdsBytes = (type: string, schema: Schema): boolean =>
  schema.format === "binary" || /^(image|audio|video)\//.test(type);

const KINDS: readonly MediaKind[] = ["json", "form", "multipart", "text", "binary"];
const PREFERRED = ["application/json", "application/merge-patch+json", "multipart/form-data", "text/plain"];

/** Media types with the one that a model handles best first, whatever their order in the spec. */
export function byPreference(types: readonly string[]): string[] {
  const rank = (type: string): number =>
    KINDS.indexOf(mediaKind(type)) * 4 +
    (PREFERRED.includes(essence(type)) ? 0 : 1) +
    Number(
      isWildcard(type) ||
        (mediaKind(type) === "json" && isStream(type)) ||
        essence(type) === "application/json-patch+json",
    );
  return types.toSorted((a, b) => rank(a) - rank(b) || compareText(a, b));
}
