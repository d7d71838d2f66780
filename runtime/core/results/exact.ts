import { isRecord } from "../../util/json.js";

/** A number, id, address or word, with its sign and the punctuation inside it. */
const TOKEN = /-?[A-Za-z\p{Nd}]+(?:(?:[-_.:/@+]+|(?<=\d),(?=\d))[A-Za-z\p{Nd}]+)*/gu;
/** What must be copied and cannot be paraphrased: it has a digit, `_` or `@`, or capitals inside. */
const VALUE = /[\p{Nd}_@]|^(?=.{4}).+[A-Z]/u;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)T((\d\d:\d\d):\d\d)/;

const tokensIn = (text: string): string[] => text.match(TOKEN) ?? [];

/** The first id or number in a text that the data does not hold, character for character. */
export function inventedValue(text: string, data: unknown): string | undefined {
  const known = new Set<string>();
  const pending = [data];
  for (const value of pending) {
    if (Array.isArray(value)) for (const item of value) pending.push(item);
    else if (isRecord(value)) for (const entry of Object.entries(value)) pending.push(...entry);
    else {
      for (const token of tokensIn(String(value))) {
        for (const part of [token, ...token.split("/"), ...(TIMESTAMP.exec(token) ?? [])]) known.add(part);
      }
    }
  }
  return tokensIn(text).find((token) => VALUE.test(token) && !known.has(token));
}
