/** The first `length` code units, or one fewer where that would split a character. */
export function head(text: string, length: number): string {
  const start = text.slice(0, Math.max(0, length));
  return /[\ud800-\udbff]$/.test(start) ? start.slice(0, -1) : start;
}

export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${head(text, length - 1)}…`;

/** `a, b or c`, with a count for what lies past `limit`. */
export function listOf(words: readonly string[], conjunction: "and" | "or", limit = 20): string {
  const shown = words.length > limit ? [...words.slice(0, limit), `${words.length - limit} more`] : words;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}`;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** For a character class: the scripts in which a word need not stand between spaces. */
export const UNSPACED = String.raw`\p{Script_Extensions=Han}\p{Script_Extensions=Hiragana}\p{Script_Extensions=Katakana}\p{Script=Hangul}\p{Script=Thai}\p{Script=Lao}\p{Script=Khmer}\p{Script=Myanmar}`;
