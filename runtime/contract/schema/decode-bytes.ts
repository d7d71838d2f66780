import { isUtf8 } from "node:buffer";
import { own } from "../../util/json.js";
import { cached, mapMembers } from "../../util/values.js";
import type { Bytes } from "./bytes.js";
import type { Place } from "./place.js";
import { childrenOf, reachableNames, type Schema, type SchemaTable } from "./schema.js";

const UNPRINTABLE = /[^\P{Cc}\t\n\r]|[\ufeff\ufffd]/u;

/** Text where the bytes are cleanly printable UTF-8. A value that is no base64 at all stays as it came. */
export function decodeBytes(base64: string): Bytes {
  const bytes = Buffer.from(base64, "base64");
  const digits = base64
    .replace(/[\r\n=]/g, "")
    .replaceAll("+", "-")
    .replaceAll("/", "_");
  if (bytes.toString("base64url") !== digits) return base64;
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  return text === undefined || UNPRINTABLE.test(text) ? { base64 } : text;
}

/** Decodes each `format: byte` in a reply. */
export function decodeReply(place: Place, value: unknown): unknown {
  if (place.facets.length === 0) return value;
  if (typeof value !== "string") return mapMembers(value, (member, key) => decodeReply(place.child(key), member));
  // Where another branch has plain text in the same field, nothing says that this is base64.
  const isPlain = () => place.schemas.some((schema) => schema.type === "string" && schema.format !== "byte");
  return place.isBytes && !isPlain() ? decodeBytes(value) : value;
}

const withBytes = new WeakMap<Schema, boolean>();

/** Whether a reply of this schema is worth walking. */
export function reachesBytes(schema: Schema, table: SchemaTable): boolean {
  const holdsBytes = (node: Schema): boolean => node.format === "byte" || childrenOf(node).some(holdsBytes);
  return cached(
    withBytes,
    schema,
    () => holdsBytes(schema) || [...reachableNames([schema], table)].some((name) => holdsBytes(own(table, name) ?? {})),
  );
}
