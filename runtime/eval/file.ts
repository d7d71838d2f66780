import { CORE_SCHEMA, load, Type, YAMLException } from "js-yaml";
import { z } from "zod";
import { takeArguments } from "../arguments/intake.js";
import { isRecord } from "../json.js";
import type { Registry } from "../registry.js";
import { pathText, readText } from "../replay/input-file.js";
import { didYouMean } from "../suggest.js";

const text = z.union([z.string(), z.number()], "It must be text.").transform(String);
const fields = z.custom<Record<string, unknown>>(isRecord, "It must be a map of names and values.");

const CALL = z.strictObject({
  tool: z.string("It must be a tool's name."),
  arguments: fields.nullish(),
  returns: z.unknown().optional(),
  check: z.unknown().optional(),
});
const SETTING = { context: fields.optional(), system: text.optional() };
const CASE = z.strictObject({
  name: text,
  request: text.optional(),
  ...SETTING,
  expect: z.array(CALL, "It must be a list of calls, or [] for none."),
});
const FILE = z.strictObject(
  { ...SETTING, cases: z.array(CASE, "It must be a list of cases.").min(1, "There is no case.") },
  "The file must be a map with the key cases.",
);
const KEYS = [FILE, CASE, CALL].flatMap(({ shape }) => Object.keys(shape));

export type ExpectedCall = z.output<typeof CALL>;
export type EvalCase = z.output<typeof CASE>;
export type EvalFile = z.output<typeof FILE>;

type Path = readonly PropertyKey[];
type Problem = [path: Path, message: string];

/** `007`, `1.10` and a long id stay text, as they are written. An argument is then coerced as a model's is. */
const isExact = (data: string) => String(Number(data)) === data && Math.abs(Number(data)) <= Number.MAX_SAFE_INTEGER;
const SCALARS = { int: isExact, float: () => false, merge: (data: string) => data === "<<" };
const SCHEMA = CORE_SCHEMA.extend({
  implicit: Object.entries(SCALARS).map(
    ([tag, resolve]) =>
      new Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar", resolve, construct: tag === "int" ? Number : undefined }),
  ),
});

/** Reads an eval file, and checks it against today's tools. Each case has the file's `context` and `system` in it. */
export function readEvalFile(file: string, registry: Registry): EvalCase[] {
  const { value, lineOf } = parseYaml(file);
  // Keys that begin with x- hold anchors.
  const given = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !key.startsWith("x-")))
    : value;
  const parsed = FILE.safeParse(given, { reportInput: true });
  const problems = parsed.success ? [...misfits(parsed.data, registry)] : parsed.error.issues.flatMap(problemsOf);
  if (!parsed.success || problems.length > 0) {
    const lines = problems.map(
      ([path, message]) => `${file}:${lineOf(path)}: ${path.length > 0 ? `${pathText(path)}: ` : ""}${message}`,
    );
    throw new Error(lines.slice(0, 20).join("\n"));
  }
  const { context, system, cases } = parsed.data;
  return cases.map((each) => ({ system, ...each, context: { ...context, ...each.context } }));
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => [
      [...issue.path, key],
      `This key is unknown.${didYouMean(
        key,
        KEYS.filter((known) => known !== key),
      )}`,
    ]);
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

function parseYaml(file: string): { value: unknown; lineOf(path: Path): number } {
  const source = readText(file, 16);
  // For each map and list, the first line of each key and value directly in it.
  const lines = new Map<unknown, Map<unknown, number>>();
  const open = [new Map<unknown, number>()];
  let value: unknown;
  try {
    value = load(source, {
      schema: SCHEMA,
      listener(event, { result, line }) {
        if (event === "open") return void open.push(new Map());
        const inside = open.pop() ?? new Map<unknown, number>();
        if (typeof result === "object" && !lines.has(result)) lines.set(result, inside);
        if (!open.at(-1)?.has(result)) open.at(-1)?.set(result, inside.values().next().value ?? line + 1);
      },
    });
    // It holds the limits on size and nesting, which aliases could otherwise pass.
    takeArguments({ value });
  } catch (error) {
    if (error instanceof YAMLException) {
      const hint = error.mark?.snippet?.includes("\u00a0") ? " Replace the no-break space near it." : "";
      throw new Error(`${file}:${(error.mark?.line ?? 0) + 1}: Invalid YAML: ${error.reason}.${hint}`);
    }
    throw new Error(`${file}: With its aliases expanded it has over 100,000 values or 64 levels. Split or flatten it.`);
  }
  const lineOf = (path: Path): number => {
    let [holder, line] = [value, 1];
    for (const key of path) {
      const member = (Object(holder) as Record<PropertyKey, unknown>)[key];
      line = lines.get(holder)?.get(Array.isArray(holder) ? member : key) ?? line;
      holder = member;
    }
    return line;
  };
  return { value, lineOf };
}
