import type { Effect, ObjectSchema, ToolSettings } from "../contract/index.js";
import { Stop } from "../contract/result.js";
import { readJsonText } from "../contract/validation/intake.js";
import type { CodeTool } from "../core/code/define.js";
import type { Call } from "../core/pipeline/call.js";
import { parsePath, type Step } from "../util/path.js";
import { messageOf } from "../util/text.js";

interface Builtin<Args> extends ToolSettings {
  name: string;
  description: string;
  effect?: Effect;
  input: ObjectSchema;
  /** The call's `signal` also fires on a time-out. */
  run(args: Args, call: Call): unknown;
}

/** A tool, by default a read, that every caller may use, and that decides for itself what each one sees. */
export function builtin<Args>({ run, ...settings }: Builtin<Args>): CodeTool {
  return {
    api: "reach",
    operation: settings.name,
    effect: "read",
    binding: { protocol: "code" },
    permissions: [],
    resource_policy: { rule: "any" },
    polling: true,
    ...settings,
    schemas: {},
    bind: async (args) => (_, call) => run(args as Args, call),
  };
}

const MAX_SELECTED = 100;

export const SELECT = {
  type: "array",
  items: { type: "string" },
  description: "Only these fields of the result, or of each item if it is a list, such as title or user.name.",
} as const;

/** The paths of a `select`. Undefined selects everything. */
export function selectArgument(given: unknown): string[] | undefined {
  // Some models send a list as its JSON, or as one text.
  const listed = typeof given === "string" ? (readJsonText(given) ?? given.split(/\s*,\s*/).filter(Boolean)) : given;
  const paths = listed ?? [];
  const isPath = (path: unknown): path is string => typeof path === "string" && path !== "" && path.length <= 1000;
  if (!Array.isArray(paths) || paths.length > MAX_SELECTED || !paths.every(isPath))
    throw new Stop("invalid_arguments", `select must be a list of up to ${MAX_SELECTED} paths, such as items[].name.`);
  for (const path of paths) pathArgument(path, "select");
  return paths.length > 0 ? paths : undefined;
}

/** A path that a model gave. None is the root. */
export function pathArgument(path: string | undefined, name = "path"): Step[] {
  try {
    return path ? parsePath(path) : [];
  } catch (error) {
    throw new Stop("invalid_arguments", `${name}: ${messageOf(error)}`);
  }
}
