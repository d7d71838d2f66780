import { isRecord, setOwn } from "./json.js";

const MARK = "[redacted]";

/** From this length a match is no coincidence, even inside a longer word. */
const DISTINCTIVE_LENGTH = 9;

/** `admin`, `1234`, `v2`: honest data is full of these. */
const ORDINARY = /^(?:\p{L}+|\d+|.{0,5})$/u;

/**
 * Removes secrets from the strings and keys of any JSON. A short secret that reads like an ordinary word or number
 * is removed only as it was sent (`Bearer admin`), or `"role": "admin"` would be corrupted.
 */
export function scrub<T>(value: T, secrets: { values: readonly string[] }): T {
  const distinctive = secrets.values.filter((secret) => secret.length >= DISTINCTIVE_LENGTH || !ORDINARY.test(secret));
  return redact(value, distinctive);
}

/** As `scrub`, for an error, where a lost word costs less than a leak: ordinary words go too. */
export function scrubError<T>(value: T, secrets: { values: readonly string[] }): T {
  const longEnough = secrets.values.filter((secret) => secret.length > 2);
  return redact(value, longEnough);
}

/** A secret as an upstream may echo it: as it is, from a URL or a form, and inside JSON text. */
export function formsOf(secret: string): string[] {
  if (/^[\w.-]*$/.test(secret)) return [secret];
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  // Half a character would make encodeURIComponent throw.
  const inUrl = encodeURIComponent(secret.replace(/\p{Surrogate}/gu, "\ufffd"));
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [...new Set([secret, inUrl, inForm, inForm.replaceAll("+", "%20"), inJson, inJson.replaceAll("/", "\\/")])];
}

/** Gives the value itself where it holds no secret, which callers rely on to tell. */
function redact<T>(value: T, secrets: string[]): T {
  if (secrets.length === 0) return value;
  secrets.sort((a, b) => b.length - a.length);
  let patterns: RegExp[] | undefined;
  const clean = (text: string): string => {
    if (!text.includes("\\") && !secrets.some((secret) => text.includes(secret))) return text;
    patterns ??= secrets.map(patternOf);
    return patterns.reduce((rest, pattern) => rest.replace(pattern, MARK), text);
  };
  const visit = (item: unknown): unknown => {
    if (typeof item === "string") return clean(item);
    if (Array.isArray(item)) return item.map(visit);
    if (!isRecord(item)) return item;
    const copy: Record<string, unknown> = {};
    for (const key of Object.keys(item)) setOwn(copy, clean(key), visit(item[key]));
    return copy;
  };
  const tainted = (item: unknown): boolean => {
    if (typeof item === "string") return clean(item) !== item;
    if (Array.isArray(item)) return item.some(tainted);
    return isRecord(item) && Object.keys(item).some((key) => tainted(key) || tainted(item[key]));
  };
  return tainted(value) ? (visit(value) as T) : value;
}

/** Matches a secret as it is, and as any writer of JSON escapes it, up to three times over. */
function patternOf(secret: string): RegExp {
  const forms = secret.replace(/\\+|[^A-Za-z0-9]/g, (found) => {
    if (found.startsWith("\\")) return String.raw`(?:\\(?:u005[cC])?){${found.length},${8 * found.length}}`;
    const hex = found.charCodeAt(0).toString(16).padStart(4, "0");
    const letter = /^"\\([a-z])"$/.exec(JSON.stringify(found))?.[1];
    const escapes = [`\\u${hex}`, `u${hex}`, `u${hex.toUpperCase()}`, ...(letter ?? [])];
    return `(?:\\u${hex}|\\\\{1,7}(?:${escapes.join("|")}))`;
  });
  return new RegExp(secret.length >= DISTINCTIVE_LENGTH ? forms : `(?<![A-Za-z0-9])${forms}(?![A-Za-z0-9])`, "g");
}
