import type { ArgumentRules } from "../../contract/index.js";
import type { Place } from "../../contract/schema/place.js";
import { isRecord, own } from "../../util/json.js";
import { formsOf } from "../../util/scrub.js";

export const MASK = "[masked]";

const SECRET_NAME =
  /(passw(or)?d|passphrase|secret|(api|private|secret)key|(access|refresh|auth|id|api|bearer|session)token|^token|^authorization|^cookie|^cv[cv])$/;

/** A field that holds a secret by its very name, whether or not anyone marked it. */
const isSecretName = (key: string): boolean => SECRET_NAME.test(key.toLowerCase().replace(/[-_]/g, ""));

/** Each text and number in a value, as text. */
export function leavesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leavesOf);
  return value === null || value === undefined || value === "" || typeof value === "boolean" ? [] : [String(value)];
}

/** The values that rules mark as sensitive. With `root`, the value is in the caller's names; else in the operation's. */
export function markedValues(rules: ArgumentRules | undefined, value: unknown, root?: unknown): string[] {
  if (rules === undefined) return [];
  if (Array.isArray(value)) return value.flatMap((item) => markedValues(rules, item, root));
  return Object.entries(rules).flatMap(([key, rule]) => {
    const holder = root !== undefined && rule.lifted ? root : value;
    const member = isRecord(holder) ? own(holder, root === undefined ? key : (rule.name ?? key)) : undefined;
    return rule.sensitive ? leavesOf(member) : markedValues(rule.fields, member, root);
  });
}

/** The values that are secret by their field's name or by `format: password`. */
export function evidentSecrets(place: Place, value: unknown): string[] {
  if (place.facets.some(({ format }) => format === "password")) return leavesOf(value);
  if (Array.isArray(value)) return value.flatMap((item, index) => evidentSecrets(place.child(index), item));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    typeof member === "string" && isSecretName(key) ? leavesOf(member) : evidentSecrets(place.child(key), member),
  );
}

/** A shorter value is masked only where it stands alone, since it may be part of any word. */
const DISTINCTIVE_LENGTH = 6;
/** A longer one is recognised by its start, also where a message has cut it. */
const MAX_MATCHED_LENGTH = 64;
const MAX_SEARCHED_VALUES = 500;

/** Gives a function that masks these values, also inside texts and keys, and whatever is secret by its name. */
export function maskerFor(values: readonly string[]): <T>(value: T) => T {
  const exact = new Set(values);
  const searched = [...exact].flatMap(formsOf).sort((a, b) => b.length - a.length);
  const maskText = (text: string): string => {
    if (exact.has(text)) return MASK;
    // Searching for very many values would take too long, so no text can be shown.
    return exact.size > MAX_SEARCHED_VALUES ? MASK : searched.reduce(maskIn, text);
  };
  const mask = (value: unknown): unknown => {
    if (typeof value === "string") return maskText(value);
    if (typeof value === "number") return exact.has(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map(mask);
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [
        exact.has(key) ? MASK : key,
        typeof member === "string" && isSecretName(key) ? MASK : mask(member),
      ]),
    );
  };
  return mask as <T>(value: T) => T;
}

function maskIn(text: string, value: string): string {
  const start = value.slice(0, MAX_MATCHED_LENGTH);
  let result = "";
  let copied = 0;
  for (let at = text.indexOf(start); at !== -1; at = text.indexOf(start, Math.max(copied, at + 1))) {
    let end = at + start.length;
    while (end - at < value.length && text[end] === value[end - at]) end++;
    if (value.length < DISTINCTIVE_LENGTH && /[A-Za-z0-9]/.test((text[at - 1] ?? "") + (text[end] ?? ""))) continue;
    result += text.slice(copied, at) + MASK;
    copied = end;
  }
  return result + text.slice(copied);
}
