import type { CallResult } from "../../contract/result.js";
import type { ListedTool } from "../../core/listing.js";
import { isRecord } from "../../util/json.js";
import type { Input } from "./keywords.js";

/** A JSON Schema with an object at its root, typed as the providers' SDKs take it. */
export type ParametersSchema = { type: "object"; [keyword: string]: unknown };

/** A model's tool call, in any provider's form. */
export interface ToolCall {
  /** Gemini may give none. */
  id?: string;
  name: string;
  /** JSON text or an object, as the model gave it. */
  arguments: unknown;
}

export interface AnsweredCall extends ToolCall {
  result: CallResult;
}

/** One API's way to offer tools, ask for calls and take their results. */
export interface Provider<Definition = unknown, Message = unknown> {
  name: string;
  /** The most tools in one request, where a limit is known. */
  maxTools?: number;
  /** Starts one request. Its function gives the strict form of each input in turn, where there is one. */
  strictForms?(): (input: Input) => Input | undefined;
  /** In strict form, null stands for a field that is left out. */
  placeholders?: true;
  /** `strict` is the tool's strict form, if it is to be used. */
  define(tool: ListedTool, strict?: Input): Definition;
  /** The calls in a whole response, or in its message. */
  parse(reply: unknown): ToolCall[];
  /** False if the reply says that it was cut off, refused or failed. Its calls may then look whole, and not be. */
  isFinished?(reply: unknown): boolean;
  /** What follows the model's message in the conversation. */
  format(answered: readonly AnsweredCall[]): Message[];
}

export interface Defined<Definition> {
  definitions: Definition[];
  /** The names of the tools that are in strict form. */
  strict: ReadonlySet<string>;
}

/** With `strict`, each tool is strict if it can be, in order, while the provider's budget lasts. */
export function defineTools<Definition>(
  provider: Provider<Definition>,
  tools: readonly ListedTool[],
  options: { strict?: boolean } = {},
): Defined<Definition> {
  const strictForm = options.strict ? provider.strictForms?.() : undefined;
  const strict = new Set<string>();
  const definitions = tools.map((tool) => {
    const form = strictForm?.(tool.input);
    if (form) strict.add(tool.name);
    return provider.define(tool, form);
  });
  return { definitions, strict };
}

/** Why one request cannot hold so many tools, if it cannot. */
export function excessOf({ name, maxTools = Infinity }: Provider, count: number): string | undefined {
  if (count <= maxTools) return undefined;
  return `${name} takes at most ${maxTools} tools in a request, and these are ${count}. Use search mode, or offer fewer.`;
}

export const parametersOf = (input: Input): ParametersSchema => ({ ...input });

/** The objects in what should be a list of them. */
export const recordsIn = (list: unknown): Record<string, unknown>[] =>
  Array.isArray(list) ? list.filter(isRecord) : [];

export const callOf = (id: unknown, name: unknown, args: unknown): ToolCall => ({
  ...(typeof id === "string" && id !== "" && { id }),
  name: typeof name === "string" ? name : "",
  arguments: args,
});

/** Servers keep adding reasons to stop early, so only those that mean a whole reply are listed. */
const WHOLE_REPLY = /^(stop|end_turn|pause_turn|eos|eos_token|completed?|tool_use|tool_calls?|function_call)$/i;

/** Whether a reply's reason for stopping, if it gives one, is that the model had said all it meant to. */
export const isNaturalEnd = (reason: unknown): boolean => !reason || WHOLE_REPLY.test(String(reason));

/** The answer to a call that Reach never saw. */
export const notRun = (call: ToolCall, message: string): AnsweredCall => ({
  ...call,
  result: { ok: false, error: { code: "cancelled", message, retryable: true }, call_id: "" },
});

export const UNFINISHED_REPLY = "Your reply was cut off or stopped, so none of its calls was run. Make them again.";
