import { checkerFor } from "../../contract/validation/checker.js";
import { takeArguments } from "../../contract/validation/intake.js";
import type { Registry } from "../../core/registry.js";
import { isRecord, own } from "../../util/json.js";
import { formatPath } from "../../util/path.js";
import { clip } from "../../util/text.js";
import { toJson } from "../../util/values.js";
import type { ExpectedCall } from "./file.js";

/** Each from 0 to 1. */
export interface Scores {
  tool_choice: number;
  arguments: number;
}

export interface MadeCall {
  tool: string;
  arguments: unknown;
  valid: boolean;
}

const shown = (value: unknown): string => (value === undefined ? "missing" : clip(JSON.stringify(value), 80));

/** Where a value fails to contain what is expected: further fields are fine, and further items are not. */
export function shortfall(expected: unknown, actual: unknown, path: (string | number)[]): string | undefined {
  const first = (members: [string | number, unknown][]) =>
    members
      .map(([key, member]) => shortfall(member, own(actual as Record<string, unknown>, String(key)), [...path, key]))
      .find(Boolean);
  if (isRecord(expected) && isRecord(actual)) return first(Object.entries(expected));
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length)
    return first([...expected.entries()]);
  // YAML leaves open whether 7 is text, and 1.50 was read as text.
  const isSame =
    expected === actual ||
    (typeof expected === "number" && String(expected) === actual) ||
    (typeof expected === "string" && /^-?\d+\.\d+$/.test(expected) && Number(expected) === actual);
  return isSame ? undefined : `${formatPath(path)} is ${shown(actual)}, not ${shown(expected)}.`;
}

/** Pairs each expected call with the best of those made, in any order. A call too many counts as one too few does. */
export function scoreCalls(expected: readonly ExpectedCall[], made: readonly MadeCall[], registry: Registry) {
  const pairs = expected.flatMap((wanted, index) =>
    made
      .filter(({ tool }) => tool === wanted.tool)
      .map((call) => ({ index, call, ...compare(wanted, call, registry) })),
  );
  const chosen = new Map<number, (typeof pairs)[number]>();
  const unused = new Set(made);
  // Of two equal fits, the one that asks for more goes first, since the other may fit elsewhere.
  for (const pair of pairs.sort((a, b) => b.score - a.score || b.asked - a.asked)) {
    if (!chosen.has(pair.index) && unused.delete(pair.call)) chosen.set(pair.index, pair);
  }
  const most = Math.max(expected.length, made.length);
  const total = [...chosen.values()].reduce((sum, { score }) => sum + score, 0);
  const scores: Scores = {
    tool_choice: most === 0 ? 1 : chosen.size / most,
    arguments: expected.length === 0 ? 1 : total / expected.length,
  };
  const notes = [
    ...expected.flatMap(({ tool }, index) => chosen.get(index)?.notes ?? `${tool} was not called.`),
    ...[...unused].map(({ tool }) => `${tool} was not expected.`),
  ];
  return { scores, notes };
}

function compare(wanted: ExpectedCall, call: MadeCall, registry: Registry) {
  const entry = registry.get(call.tool);
  const names = Object.keys(wanted.arguments ?? {});
  const asked = names.length;
  if (!call.valid || !entry) return { asked, score: 0, notes: [`The arguments of ${call.tool} were refused.`] };
  const [expected, actual] = [wanted.arguments, call.arguments].map(
    (args) =>
      toJson(checkerFor(entry.api.schemas).check(entry.input, takeArguments(args)).value) as Record<string, unknown>,
  );
  const notes = names.flatMap((name) => shortfall(own(expected, name), own(actual, name), [call.tool, name]) ?? []);
  return { asked, score: asked === 0 ? 1 : 1 - notes.length / asked, notes };
}
