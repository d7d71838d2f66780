import { isRecord, setOwn } from "../json.js";
import type { Secrets } from "../transport.js";

const MARK = "[redacted]";

/** From this length a match is no coincidence, even inside a longer word. */
const DISTINCTIVE_LENGTH = 9;

/** `admin`, `1234`, `v2`: honest data is full of these. */
const ORDINARY = /^(?:\p{L}+|\d+|.{0,5})$/u;

/**
 * Removes secrets from the strings and keys of any JSON. A short secret that reads like an ordinary word or number
 * is removed only as it was sent (`Bearer admin`), or `"role": "admin"` would be corrupted.
 */
export function scrub<T>(value: T, secrets: Pick<Secrets, "values">): T {
  return without(
    value,
    secrets.values.filter((secret) => secret.length >= DISTINCTIVE_LENGTH || !ORDINARY.test(secret)),
  );
}

/** As `scrub`, for an error, where a lost word costs less than a leak: ordinary words go too. */
export function scrubError<T>(value: T, secrets: Pick<Secrets, "values">): T {
  return without(
    value,
    secrets.values.filter((secret) => secret.length > 2),
  );
}

function without<T>(value: T, secrets: string[]): T {
  if (secrets.length === 0) return value;
  secrets.sort((a, b) => b.length - a.length);
  const clean = (text: string): string => secrets.reduce(remove, text);
  const visit = (item: unknown): unknown => {
    if (typeof item === "string") return clean(item);
    if (Array.isArray(item)) return item.map(visit);
    if (!isRecord(item)) return item;
    const copy: Record<string, unknown> = {};
    for (const key of Object.keys(item)) setOwn(copy, clean(key), visit(item[key]));
    return copy;
  };
  const tainted = (item: unknown): boolean => {
    if (typeof item === "string") return secrets.some((secret) => item.includes(secret));
    if (Array.isArray(item)) return item.some(tainted);
    return isRecord(item) && Object.keys(item).some((key) => tainted(key) || tainted(item[key]));
  };
  return tainted(value) ? (visit(value) as T) : value;
}

function remove(text: string, secret: string): string {
  if (!text.includes(secret)) return text;
  if (secret.length >= DISTINCTIVE_LENGTH) return text.replaceAll(secret, MARK);
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.replace(new RegExp(`(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])`, "g"), MARK);
}
