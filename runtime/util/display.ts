import { isRecord, setOwn } from "./json.js";

/** What a terminal would obey, or a person would not see: controls, zero-width, direction and tag characters. */
const HIDDEN = /(?![\t\n]|\r\n)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}\p{Surrogate}\u2800]/gu;

const escaped = (text: string): string =>
  text.replace(HIDDEN, (found) =>
    found.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  );

/** Any JSON for a person to read, with each hidden character in its texts and keys written as an escape. */
export function revealHidden<T>(value: T): T {
  if (typeof value === "string") return escaped(value) as T;
  if (Array.isArray(value)) return value.map(revealHidden) as T;
  if (!isRecord(value)) return value;
  const shown: Record<string, unknown> = {};
  for (const [key, member] of Object.entries(value)) {
    let name = escaped(key);
    // Another key may spell out that very escape, and neither may cover the other.
    while (name !== key && (Object.hasOwn(value, name) || Object.hasOwn(shown, name))) name += "'";
    setOwn(shown, name, revealHidden(member));
  }
  return shown as T;
}

/** JSON that means the same, and in which nothing is hidden. */
export const formatJson = (value: unknown): string => escaped(JSON.stringify(value, null, 2));

/** As `formatJson`, for a value from `revealHidden`: its escapes are shown as they are, without a second backslash. */
export const formatRevealed = (value: unknown): string => formatJson(value).replace(/(?<!\\)\\(\\u[\da-f]{4})/g, "$1");

/** Outside text on one line, with nothing that a terminal would obey or hide. */
export const plain = (text: string): string => escaped(text.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, " "));
