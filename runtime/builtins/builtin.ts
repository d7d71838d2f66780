import type { Effect, ObjectSchema, ToolSettings } from "../contract/index.js";
import { Stop } from "../contract/result.js";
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

/** A path that a model gave. None is the root. */
export function pathArgument(path: string | undefined): Step[] {
  try {
    return path ? parsePath(path) : [];
  } catch (error) {
    throw new Stop("invalid_arguments", `path: ${messageOf(error)}`);
  }
}
