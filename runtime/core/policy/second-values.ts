import { eachRule, isPinned, sameValue } from "../../contract/argument-rules.js";
import { layoutOf } from "../../contract/bindings/request-layout.js";
import type { Tool } from "../../contract/index.js";
import { type Fields, isRecord, own } from "../../util/json.js";
import type { Step } from "../../util/path.js";
import { cached } from "../../util/values.js";

/** Upstreams may ignore case and separators in a name, and read `id[]` as `id`. */
const foldName = (name: string): string =>
  name
    .replace(/(?<=.)\[\d*\]$/, "")
    .toLowerCase()
    .replace(/[-_]/g, "");

const pins = new WeakMap<Tool, Step[][]>();

export const pinnedPaths = (tool: Tool): readonly (readonly Step[])[] =>
  cached(pins, tool, () => [...eachRule(tool.arguments)].filter(([, rule]) => isPinned(rule)).map(([path]) => path));

/**
 * A name under which the request holds another value for the field at `path`. Many upstreams merge the route,
 * the query and the body, and would let that one win.
 */
export function secondValue(tool: Tool, args: Fields, path: readonly Step[]): string | undefined {
  const names = path.filter((step) => typeof step === "string");
  const key = names.pop() ?? "";
  const isRival = (name: string, value: unknown) => (field: readonly [string, unknown]) =>
    foldName(field[0]) === foldName(name) && !sameValue(field[1], value);

  if (names.length === 0) {
    const { wireName } = layoutOf(tool.binding);
    const fields = wireFields(tool, args);
    const guarded = wireName(key);
    // The generator hides the namesakes of a pin, so one that is still an argument was kept on purpose.
    const isKept = (argument: string) =>
      isPinnedArgument(tool, key) && wireName(argument).toLowerCase() === guarded.toLowerCase();
    const others = fields.filter(
      ({ argument }) => argument !== key && !isPinnedArgument(tool, argument) && !isKept(argument),
    );
    const rival = isRival(guarded, own(args, key));
    const found = others.find(({ name, value }) => rival([name, value]));
    return found && (found.name === wireName(found.argument) ? found.argument : `${found.argument}.${found.name}`);
  }
  for (const holder of objectsAt(args, names)) {
    const found = Object.entries(holder).find(isRival(key, own(holder, key)));
    if (found) return [...names, found[0]].join(".");
  }
  return undefined;
}

const isPinnedArgument = (tool: Tool, argument: string): boolean => isPinned(own(tool.arguments, argument) ?? {});

function objectsAt(value: unknown, names: readonly string[]): Fields[] {
  if (Array.isArray(value)) return value.flatMap((item) => objectsAt(item, names));
  const [name, ...rest] = names;
  if (!isRecord(value)) return [];
  return name === undefined ? [value] : objectsAt(own(value, name), rest);
}

/** The request's top-level fields. An argument that is spread over the query or the body gives one for each member. */
function wireFields(tool: Tool, args: Fields): { argument: string; name: string; value: unknown }[] {
  const { wireName, isSpread } = layoutOf(tool.binding);
  return Object.entries(args).flatMap(([argument, value]) => {
    const members = isSpread(argument) ? objectsAt(value, []).flatMap((fields) => Object.entries(fields)) : [];
    return [[wireName(argument), value] as const, ...members].map(([name, member]) => ({
      argument,
      name,
      value: member,
    }));
  });
}
