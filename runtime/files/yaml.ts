import { CORE_SCHEMA, load, Type, YAMLException } from "js-yaml";
import { takeArguments } from "../arguments/intake.js";
import { readText } from "./read.js";

const MAX_MIB = 16;

const isExact = (data: string) => String(Number(data)) === data && Math.abs(Number(data)) <= Number.MAX_SAFE_INTEGER;
const SCALARS = { int: isExact, float: () => false, merge: (data: string) => data === "<<" };
/** `007`, `1.10`, a date and a long id stay text, as they are written. */
const SCHEMA = CORE_SCHEMA.extend({
  implicit: Object.entries(SCALARS).map(
    ([tag, resolve]) =>
      new Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar", resolve, construct: tag === "int" ? Number : undefined }),
  ),
});

/** An operator's YAML file. An error names the file and the line, and quotes none of it, since it may hold a key. */
export function readYaml(file: string): { value: unknown; lineOf(path: readonly PropertyKey[]): number } {
  const source = readText(file, MAX_MIB);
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
  const lineOf = (path: readonly PropertyKey[]): number => {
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
