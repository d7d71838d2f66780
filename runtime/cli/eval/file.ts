import { z } from "zod";
import type { Registry } from "../../core/registry.js";
import { isRecord } from "../../util/json.js";
import { formatPath } from "../../util/path.js";
import { didYouMean } from "../../util/suggest.js";
import { readYaml } from "../read-yaml.js";

const text = z.union([z.string(), z.number()], "It must be text.").transform(String);
const fields = z.custom<Record<string, unknown>>(isRecord, "It must be a map of names and values.");

const CALL = z.strictObject({
  tool: z.string("It must be a tool's name."),
  arguments: fields.nullish(),
  returns: z.unknown().optional(),
  check: z.unknown().optional(),
});
const CALLER_AND_PROMPT = { context: fields.optional(), system: text.optional() };
const CASE = z.strictObject({
  name: text,
  request: text.optional(),
  ...CALLER_AND_PROMPT,
  expect: z.array(CALL, "It must be a list of calls, or [] for none."),
});
const FILE = z.strictObject(
  { ...CALLER_AND_PROMPT, cases: z.array(CASE, "It must be a list of cases.").min(1, "There is no case.") },
  "The file must be a map with the key cases.",
);
const KEYS = [FILE, CASE, CALL].flatMap(({ shape }) => Object.keys(shape));

export type ExpectedCall = z.output<typeof CALL>;
export type EvalCase = z.output<typeof CASE>;
type EvalFile = z.output<typeof FILE>;

type Problem = [path: readonly PropertyKey[], message: string];

/** Reads an eval file, and checks it against today's tools. Each case has the file's `context` and `system` in it. */
export function readEvalFile(file: string, registry: Registry): EvalCase[] {
  const { value, lineOf } = readYaml(file);
  // Keys that begin with x- hold anchors.
  const given = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith("x-")))
    : value;
  const parsed = FILE.safeParse(given, { reportInput: true });
  const problems = parsed.success ? [...misfits(parsed.data, registry)] : parsed.error.issues.flatMap(problemsOf);
  if (!parsed.success || problems.length > 0) {
    const lines = problems.map(
      ([path, message]) => `${file}:${lineOf(path)}: ${path.length > 0 ? `${formatPath(path)}: ` : ""}${message}`,
    );
    throw new Error(lines.slice(0, 20).join("\n"));
  }
  const { context, system, cases } = parsed.data;
  return cases.map((each) => ({ system, ...each, context: { ...context, ...each.context } }));
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const others = KEYS.filter((known) => known !== key);
      return [[...issue.path, key], `This key is unknown.${didYouMean(key, others)}`];
    });
  }
  return [[issue.path, issue.input === undefined && issue.path.length > 0 ? "It is missing." : issue.message]];
}

function* misfits({ cases }: EvalFile, registry: Registry): Generator<Problem> {
  const names = new Set<string>();
  for (const [index, { name, expect }] of cases.entries()) {
    if (names.has(name)) yield [["cases", index, "name"], "Another case has this name."];
    names.add(name);
    for (const [position, call] of expect.entries()) {
      const path = ["cases", index, "expect", position];
      const entry = registry.get(call.tool);
      if (entry === undefined) {
        const known = registry.all().map(({ tool }) => tool.name);
        yield [[...path, "tool"], `There is no such tool.${didYouMean(call.tool, known)}`];
      } else if (entry.input.additionalProperties === false) {
        const known = Object.keys(entry.input.properties);
        for (const key of Object.keys(call.arguments ?? {}).filter((each) => !known.includes(each))) {
          yield [[...path, "arguments", key], `${call.tool} has no such argument.${didYouMean(key, known)}`];
        }
      }
    }
  }
}
