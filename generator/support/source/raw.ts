import { isRecord } from "../../../runtime/util/json.js";

/** A part of a spec as it was written. Nothing about it is taken on trust. */
export type Raw = Record<string, unknown>;

const NOTHING: Raw = Object.freeze({});

export const record = (value: unknown): Raw => (isRecord(value) ? value : NOTHING);

export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** YAML reads an unquoted `404` as a number. */
export const text = (value: unknown): string | undefined =>
  typeof value === "string" ? value : typeof value === "number" ? String(value) : undefined;

export const texts = (value: unknown): string[] =>
  (Array.isArray(value) ? value : [value]).map(text).filter((item) => item !== undefined);

/** Specs write `required: "true"` too. */
export function flag(value: unknown): boolean | undefined {
  if (typeof value === "boolean") return value;
  if (typeof value !== "string") return undefined;
  return /^(true|yes)$/i.test(value) ? true : /^(false|no)$/i.test(value) ? false : undefined;
}
