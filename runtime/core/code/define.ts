import type { z } from "zod";
import type { Context } from "../../contract/context.js";
import type {
  ArgumentRules,
  Effect,
  ObjectSchema,
  Schema,
  SchemaTable,
  Tool,
  ToolSettings,
} from "../../contract/index.js";
import type { JobTicket } from "../../contract/job.js";
import { NAME_PATTERN } from "../../contract/names.js";
import { Stop } from "../../contract/result.js";
import { mapChildren, refTo, resolve } from "../../contract/schema/schema.js";
import { formatProblems } from "../../contract/validation/problems.js";
import { mapValues, own } from "../../util/json.js";
import type { Step } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import type { Call } from "../pipeline/call.js";

/** What a tool written in code knows about the call that it serves. */
export interface Invocation {
  context: Context;
  call_id: string;
  /** Fires on a time-out or a cancellation. */
  signal: AbortSignal;
}

export interface CodeTool<Args = unknown, Result = unknown> extends Tool<Args, Result> {
  /** The schemas that `input` and `output` refer to. */
  schemas: SchemaTable;
  /** Checks what `input` cannot express, and gives the function that makes one attempt. `call` is for Reach's own tools. */
  bind(args: Readonly<Record<string, unknown>>): Promise<(invocation: Invocation, call: Call) => unknown>;
}

export interface ToolDefinition<Input extends z.ZodType, Result> extends Omit<ToolSettings, "idempotency"> {
  name: string;
  description: string;
  /** Default `write`. */
  effect?: Effect;
  input: Input;
  output?: z.ZodType;
  /** An optional argument that Reach fills with the write's key. `run` must apply each key only once. */
  idempotency?: { field: string };
  /** Paths of arguments that the audit masks. */
  sensitive?: readonly string[];
  run(args: z.output<Input>, invocation: Invocation): Result | Promise<Result>;
}

/** Thrown by a tool's `run` to say that it failed and changed nothing. Any other error leaves a write in doubt. */
export class ToolError extends Error {
  constructor(
    message: string,
    readonly options: { retryable?: boolean; details?: unknown } = {},
  ) {
    super(message);
  }
}

export function checkToolName(name: string): void {
  if (!NAME_PATTERN.test(name))
    throw new TypeError(`"${name}" is no tool name: use up to 64 letters, digits and underscores.`);
}

export const isCodeTool = (tool: Tool): tool is CodeTool => tool.binding.protocol === "code";

export function defineTool<Input extends z.ZodType, Result>(
  definition: ToolDefinition<Input, Result> & { background: true },
): CodeTool<z.input<Input>, JobTicket>;
export function defineTool<Input extends z.ZodType, Result>(
  definition: ToolDefinition<Input, Result>,
): CodeTool<z.input<Input>, Result>;
export function defineTool<Input extends z.ZodType>(definition: ToolDefinition<Input, unknown>): CodeTool {
  const { input, output, run, sensitive = [], effect = "write", ...settings } = definition;
  checkToolName(settings.name);
  const accepted = jsonSchemaOf(input, "input");
  if (accepted.root.type !== "object") throw new TypeError(`The input of ${settings.name} must be a z.object().`);
  // Reach retries a write that has a key, which is safe only if the key arrives.
  const { idempotency } = settings;
  if (idempotency && !own(accepted.root.properties, idempotency.field)) {
    throw new TypeError(`The idempotency of ${settings.name} must be { field } with one of its arguments.`);
  }
  const returned = output && jsonSchemaOf(output, "output");
  return {
    ...settings,
    api: "code",
    operation: settings.name,
    effect,
    input: { properties: {}, additionalProperties: false, ...accepted.root } as ObjectSchema,
    output: returned?.root,
    arguments: sensitive.reduce(
      (rules: ArgumentRules | undefined, path) => markSensitive(rules, stepsOf(path)),
      undefined,
    ),
    binding: { protocol: "code" },
    schemas: { ...accepted.table, ...returned?.table },
    async bind(args) {
      const parsed = await input.safeParseAsync(args);
      if (parsed.success) return (invocation) => run(parsed.data, invocation);
      const problems = parsed.error.issues.map(({ path, message }) => ({
        path: path.filter((step) => typeof step !== "symbol"),
        text: `is refused: ${message.replace(/\.?$/, ".")}`,
      }));
      throw new Stop("invalid_arguments", formatProblems(problems));
    },
  };
}

function markSensitive(rules: ArgumentRules | undefined, steps: readonly Step[]): ArgumentRules {
  const [key = "", ...rest] = steps.filter((step) => typeof step === "string");
  const rule = own(rules, key);
  const mark = rest.length === 0 ? { sensitive: true as const } : { fields: markSensitive(rule?.fields, rest) };
  return { ...rules, [key]: { ...rule, ...mark } };
}

/** Asks the schema itself, so that Reach need not import zod. */
function jsonSchemaOf(type: z.ZodType, side: "input" | "output"): { root: Schema; table: SchemaTable } {
  const options = { target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } };
  const { $schema, $defs = {}, ...root } = type["~standard"].jsonSchema[side](options);
  // Input and output share one table, so each name takes its side as a prefix. The root is `input_` or `output_`.
  const relink = (schema: Schema): Schema => {
    const linked = mapChildren(schema, relink);
    return schema.$ref ? { ...linked, ...refTo(side + schema.$ref.replace(/^#(\/\$defs\/)?/, "_")) } : linked;
  };
  const table = mapValues({ ...($defs as SchemaTable), "": root as Schema }, relink);
  const named = Object.fromEntries(Object.entries(table).map(([name, schema]) => [`${side}_${name}`, schema]));
  return { root: resolve(refTo(`${side}_`), named), table: named };
}
