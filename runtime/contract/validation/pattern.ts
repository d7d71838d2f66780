import { createContext, Script } from "node:vm";
import { RE2JS } from "re2js";
import { isRecord } from "../../util/json.js";
import { clip } from "../../util/text.js";
import { cached } from "../../util/values.js";
import { Stop } from "../result.js";

/** The time that all patterns together may take on one call's arguments. */
const BUDGET_MS = 500;
/** RE2's cost is the text's length times the pattern's size. Past this, it too needs a clock. */
const MAX_UNTIMED_STEPS = 1_000_000;

/** Starting a clock costs far more than most tests. After this many, a pattern is tried on many texts under one. */
const RUNS_BEFORE_BATCH = 8;
const BATCH_MS = 100;

type Test = (text: string) => boolean;

/** One pattern's timed tests on the current value. */
interface Progress {
  results: Map<string, boolean>;
  runs: number;
  /** How many of the value's texts its batches have tried. */
  tried: number;
}

const timed = new Script("work()");
const sandbox = createContext({});
const matchers = new Map<string, Test>();
let spentMs = 0;
let current: { value?: unknown; texts?: string[]; progress: Map<string, Progress> } = { progress: new Map() };

/** Gives `work`, which tests the texts in `value` against patterns, a time budget of its own. */
export function withPatternBudget<T>(value: unknown, work: () => T): T {
  spentMs = 0;
  current.value = value;
  try {
    return work();
  } finally {
    current = { progress: new Map() };
  }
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

function compile(pattern: string): Test {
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

function runTimed(pattern: string, test: Test, text: string): boolean {
  const progress = cached(current.progress, pattern, (): Progress => ({ results: new Map(), runs: 0, tried: 0 }));
  const { results } = progress;
  if (!results.has(text) && ++progress.runs % RUNS_BEFORE_BATCH === 0) runBatch(test, progress);
  if (!results.has(text)) within(BUDGET_MS, () => results.set(text, test(text)));
  const found = results.get(text);
  if (found === undefined) throw tooSlow(pattern);
  return found;
}

/** A text that stalls the batch may belong to another field, so it refuses nothing. The next batch begins after it. */
function runBatch(test: Test, progress: Progress): void {
  current.texts ??= textsIn(current.value);
  const { texts } = current;
  within(BATCH_MS, () => {
    for (let text = texts[progress.tried++]; text !== undefined; text = texts[progress.tried++]) {
      progress.results.set(text, test(text));
    }
  });
}

function textsIn(root: unknown): string[] {
  const values = [root];
  for (const value of values) {
    const members = Array.isArray(value) ? value : isRecord(value) ? Object.entries(value).flat() : [];
    for (const member of members) values.push(member);
  }
  return values.filter((value) => typeof value === "string");
}

/** Stops `work` where it stands once the time is up. */
function within(timeout: number, work: () => void): void {
  unlessThrown(() => timed.runInContext(Object.assign(sandbox, { work }), { timeout }));
  sandbox.work = undefined;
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
