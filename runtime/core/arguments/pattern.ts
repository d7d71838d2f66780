import { createContext, Script } from "node:vm";
import { RE2JS } from "re2js";
import { Stop } from "../../contract/result.js";
import { clip } from "../../util/text.js";
import { cached } from "../../util/values.js";

/** The time that all patterns together may take on one call's arguments. */
const BUDGET_MS = 500;
/** RE2's cost is the text's length times the pattern's size. Past this, it too needs a clock. */
const MAX_UNTIMED_STEPS = 1_000_000;

const timed = new Script("test(text)");
const sandbox = createContext({});
const matchers = new Map<string, (text: string) => boolean>();
let spentMs = 0;

export function resetPatternBudget(): void {
  spentMs = 0;
}

/** Whether the text has a match. A pattern that no engine can read refuses nothing. */
export function matches(pattern: string, text: string): boolean {
  const matcher = cached(matchers, pattern, () => compile(pattern));
  const started = performance.now();
  if (spentMs > BUDGET_MS) throw tooSlow(pattern);
  const found = matcher(text);
  spentMs += performance.now() - started;
  return found;
}

function compile(pattern: string): (text: string) => boolean {
  const linear = unlessThrown(() => RE2JS.compile(RE2JS.translateRegExp(pattern)));
  if (linear !== undefined) {
    const test = (text: string) => linear.test(text);
    const size = linear.programSize();
    return (text) => (text.length * size <= MAX_UNTIMED_STEPS ? test(text) : runTimed(pattern, test, text));
  }
  // Look-around and back-references need a backtracking engine.
  const native = unlessThrown(() => new RegExp(pattern, "u")) ?? unlessThrown(() => new RegExp(pattern));
  return native === undefined ? () => true : (text) => runTimed(pattern, (value) => native.test(value), text);
}

function runTimed(pattern: string, test: (text: string) => boolean, text: string): boolean {
  try {
    return timed.runInContext(Object.assign(sandbox, { test, text }), { timeout: BUDGET_MS }) as boolean;
  } catch {
    throw tooSlow(pattern);
  } finally {
    sandbox.text = undefined;
  }
}

function unlessThrown<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch {
    return undefined;
  }
}

const tooSlow = (pattern: string) =>
  new Stop(
    "invalid_arguments",
    `Checking a value against the pattern ${clip(pattern, 200)} took too long. Send a shorter value that matches it.`,
  );
