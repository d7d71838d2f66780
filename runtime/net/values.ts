import { endOfString, parseJson } from "../util/lossless.js";
import type { Flaw } from "./errors.js";

/**
 * Time and memory grow with a reply's values, not its bytes: 30 MB of `{}` are ten million objects, and every step of a
 * call that walks them holds up the process.
 */
export const MAX_REPLY_VALUES = 1_000_000;

/** Deeper JSON would overflow the stack of whatever walks it next. */
export const MAX_NESTING = 500;

/** An exception costs about as much as building this many values. */
const FAILED_PARSE_COST = 20;

/** Every walk of a very wide object sorts its keys anew, so each field past this many counts several times. */
const WIDE_OBJECT = 1000;
const WIDE_FIELD_COST = 5;

export const TOO_MANY_VALUES: Flaw = {
  status: "REPLY_TOO_LARGE",
  message: `The reply has more than the limit of ${MAX_REPLY_VALUES} values.`,
  transient: false,
};

export class TooManyValues extends Error {
  constructor() {
    super(TOO_MANY_VALUES.message);
  }
}

/** Counts the values of one reply, before they are built. */
export class ValueBudget {
  #left = MAX_REPLY_VALUES;

  /** Throws TooManyValues. */
  spend(values: number): void {
    this.#left -= values;
    if (this.#left < 0) throw new TooManyValues();
  }
}

/**
 * A reply's JSON, with each integer beyond 2^53 as a string. Undefined if the text is no JSON, or is nested too deeply.
 * Throws TooManyValues.
 */
export function readJson(text: string, budget = new ValueBudget()): unknown {
  const found = survey(text, budget);
  if (found === "unreadable") return undefined;
  try {
    return found === "long numbers" ? parseJson(text, "string") : JSON.parse(text);
  } catch {
    budget.spend(FAILED_PARSE_COST);
    return undefined;
  }
}

/** What each character can be in JSON, outside its strings. Any other is 0. */
const ROLES = new Uint8Array(128);
const [POINT, DIGIT, QUOTE, COMMA, COLON, OPEN, CLOSE, SPACE] = [1, 2, 3, 4, 5, 6, 7, 8] as const;
for (const [index, characters] of [".", "0123456789", '"', ",", ":", "[{", "]}", " \t\r\n", "+-Etruefalsn"].entries()) {
  for (const character of characters) ROLES[character.charCodeAt(0)] = index + 1;
}

/** One pass over the text that counts its values and builds none. */
function survey(text: string, budget: ValueBudget): "plain" | "long numbers" | "unreadable" {
  let hasLongNumbers = false;
  let previous = 0;
  /** How many fields each list or object around the current one has had so far. */
  const around: number[] = [];
  budget.spend(1);
  for (let at = 0, fields = 0, digits = 0; at < text.length; at++) {
    const role = ROLES[text.charCodeAt(at)];
    if (!role) return "unreadable";
    if (role === SPACE) continue;
    // A list or an object has one member more than it has commas, unless it is empty.
    if (role === COMMA || (previous === OPEN && role !== CLOSE)) budget.spend(1);
    if (role === QUOTE) at = endOfString(text, at + 1) - 1;
    else if (role === COLON && ++fields > WIDE_OBJECT) budget.spend(WIDE_FIELD_COST - 1);
    else if (role === CLOSE) fields = around.pop() ?? 0;
    else if (role === OPEN) {
      if (around.push(fields) > MAX_NESTING) return "unreadable";
      fields = 0;
    }
    // 2^53 has 16 digits. Those after a decimal point are left to `JSON.parse`.
    if (role !== DIGIT) digits = role === POINT ? Number.NEGATIVE_INFINITY : 0;
    else if (++digits === 16) hasLongNumbers = true;
    previous = role;
  }
  return hasLongNumbers ? "long numbers" : "plain";
}
