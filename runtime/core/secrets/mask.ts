import { isRecord } from "../../util/json.js";
import { formsOf } from "../../util/scrub.js";
import { isCredentialName, isEvidentSecret } from "./names.js";

export const MASK = "[masked]";

/** Each text and number in a value, as text. */
export function leavesOf(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leavesOf);
  return value === null || value === undefined || value === "" || typeof value === "boolean" ? [] : [String(value)];
}

/** A shorter value is masked only where it stands alone, since it may be part of any word. */
const DISTINCTIVE_LENGTH = 6;
/** A longer one is recognised by its start, also where a message has cut it. */
const MAX_MATCHED_LENGTH = 64;
const MAX_SEARCHED_VALUES = 500;

/** Gives a function that masks these values, also inside texts and keys, and whatever is secret by its name or has one of `names`. */
export function maskerFor(values: readonly string[], names: readonly unknown[] = []): <T>(value: T) => T {
  const exact = new Set(values);
  const searched = [...exact].flatMap(formsOf).sort((a, b) => b.length - a.length);
  const maskText = (text: string): string => {
    if (exact.has(text)) return MASK;
    // Searching for very many values would take too long, so no text can be shown.
    return exact.size > MAX_SEARCHED_VALUES ? MASK : maskQuotedFields(searched.reduce(maskIn, text));
  };
  const mask = (value: unknown): unknown => {
    if (typeof value === "string") return maskText(value);
    if (typeof value === "number") return exact.has(String(value)) ? MASK : value;
    if (Array.isArray(value)) return value.map(mask);
    if (!isRecord(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [
        exact.has(key) ? MASK : key,
        isEvidentSecret(value, key) || names.includes(key) ? MASK : mask(member),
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

/** The end of a field's name in JSON, or of a variable's name before its `value`, up to the quote that opens the value. */
const FIELD_IN_TEXT = /\\?"(?:, ?\\?"?value\\?"?)?: ?(\\?")/gi;

/** An upstream's error may quote the object that it refused, as JSON within a sentence or within another string. */
function maskQuotedFields(text: string): string {
  let result = "";
  let copied = 0;
  for (const { 0: between, 1: quote = "", index } of text.matchAll(FIELD_IN_TEXT)) {
    const name =
      text
        .slice(Math.max(0, index - 64), index)
        .split('"')
        .at(-1) ?? "";
    if (index < copied || !isCredentialName(name)) continue;
    const start = index + between.length;
    let end = text.indexOf(quote, start);
    while (end !== -1 && text[end - 1] === "\\") end = text.indexOf(quote, end + 1);
    result += text.slice(copied, start) + MASK;
    copied = end === -1 ? text.length : end;
  }
  return result + text.slice(copied);
}
