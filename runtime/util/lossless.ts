import { isSafeNumber } from "lossless-json";
import { hasMembers, isRecord, Numeral, setOwn } from "./json.js";

/** 2^53 has 16 digits. */
const LONG_DIGITS = /[\d.]{16}/;
const LONG_INTEGER = /^-?\d{16,}$/;

/** Whether a number would lose digits of this numeral, beyond the noise in the 17th that printing a double leaves. */
export function losesDigits(numeral: string): boolean {
  if (!LONG_DIGITS.test(numeral) || !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(numeral)) return false;
  const digits = significantDigits(numeral);
  // After 16 whole digits, the 17th is a unit or a tenth that somebody meant.
  const isNoise = digits.length === 17 && !/^-?\d{16,}\./.test(numeral);
  return !isNoise && digits !== significantDigits(String(Number(numeral)));
}

function significantDigits(numeral: string): string {
  return /[1-9](\d*[1-9])?/.exec(numeral.replace(/e.*|\D/gi, ""))?.[0] ?? "";
}

/**
 * `JSON.parse`, but an integer beyond 2^53 keeps every digit, as a decimal string or a bigint. With `bigint`, which is
 * for arguments, any other number that would lose digits becomes a string of them.
 */
export function parseJson(text: string, big: "string" | "bigint"): unknown {
  const rounded: unknown = JSON.parse(text);
  if (!LONG_DIGITS.test(text)) return rounded;
  const quoted = quoteLongNumbers(text, big === "bigint");
  if (quoted.length === text.length) return rounded;
  const exact: unknown = JSON.parse(quoted);
  return big === "string" ? exact : withBigints(rounded, exact);
}

/** `JSON.stringify`, but a bigint is written as bare digits, and a Numeral as it was spelled. */
export function stringifyJson(value: unknown): string {
  return (holds(value, isBare) ? write(value) : JSON.stringify(value)) ?? "null";
}

/** The text must be valid JSON. */
function quoteLongNumbers(text: string, withDecimals: boolean): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let result = "";
  let copied = 0;
  for (let match = token.exec(text); match !== null; match = token.exec(text)) {
    const [found] = match;
    if (found === '"') token.lastIndex = endOfString(text, token.lastIndex);
    else if (LONG_INTEGER.test(found) ? !Number.isSafeInteger(Number(found)) : withDecimals && losesDigits(found)) {
      result += `${text.slice(copied, match.index)}"${found}"`;
      copied = token.lastIndex;
    }
  }
  return result + text.slice(copied);
}

/** The index after the string whose content begins at `start`, or the text's length if it has no end. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start); ; quote = text.indexOf('"', quote + 1)) {
    if (quote === -1) return text.length;
    let backslashes = 0;
    while (text[quote - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
}

/** The two readings differ only at long numbers, where one has a number and the other its digits. */
function withBigints(rounded: unknown, exact: unknown): unknown {
  type Holder = Record<string, unknown>;
  const root: Holder = { value: rounded };
  const pending: [Holder, Holder][] = [[root, { value: exact }]];
  for (const [target, source] of pending) {
    for (const [key, value] of Object.entries(target)) {
      const digits = source[key];
      if (typeof value === "number" && typeof digits === "string")
        setOwn(target, key, LONG_INTEGER.test(digits) ? BigInt(digits) : digits);
      else if (typeof value === "object" && value !== null) pending.push([value as Holder, digits as Holder]);
    }
  }
  return root.value;
}

function holds(value: unknown, test: (leaf: unknown) => boolean): boolean {
  if (!hasMembers(value)) return test(value);
  return (Array.isArray(value) ? value : Object.values(value)).some((member) => holds(member, test));
}

export const holdsBigint = (value: unknown): boolean => holds(value, (leaf) => typeof leaf === "bigint");

const isBare = (value: unknown): boolean => typeof value === "bigint" || value instanceof Numeral;

function write(value: unknown): string | undefined {
  if (isBare(value)) return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => write(item) ?? "null").join(",")}]`;
  if (!isRecord(value) || typeof value.toJSON === "function") return JSON.stringify(value);
  const members = Object.entries(value).flatMap(([key, member]) => {
    const text = write(member);
    return text === undefined ? [] : `${JSON.stringify(key)}:${text}`;
  });
  return `{${members.join(",")}}`;
}

/** Whether the text is a JSON number that a JavaScript number holds exactly. */
export const isJsonNumeral = (text: string): boolean =>
  /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(text) && isSafeNumber(text);
