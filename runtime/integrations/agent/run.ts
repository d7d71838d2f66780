import { randomUUID } from "node:crypto";
import type { Context } from "../../contract/context.js";
import type { CallOptions } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { unlessAborted } from "../../util/signals.js";
import { messageOf } from "../../util/text.js";
import { openai } from "../providers/openai.js";
import { type AnsweredCall, notRun, UNFINISHED_REPLY } from "../providers/provider.js";
import { createToolkit, type ToolkitOptions } from "../providers/toolkit.js";
import { compact } from "./compact.js";
import { type Message, type Model, readTurn, type Turn, textOf } from "./model.js";

const DEFAULT_MAX_STEPS = 10;
const DEFAULT_KEEP_BYTES = 16_384;
const MAX_CALLS_PER_STEP = 64;

export type AgentEvent =
  /** `response` is the model's own, untouched. */
  { type: "response"; step: number; response: unknown } | { type: "result"; step: number; call: AnsweredCall };

export interface AgentOptions extends ToolkitOptions, CallOptions {
  reach: Reach;
  model: Model;
  /** Without a `trace_id`, or a user's `session_id`, the run gets its own. */
  context?: Context;
  /** Sent first, and not kept in `messages`. */
  system?: string;
  /** The conversation so far. */
  messages?: readonly Message[];
  /** What the user says now. */
  prompt?: string;
  /** The most requests to the model. Default 10. */
  maxSteps?: number;
  /** How much of the results that the model has seen stays whole, newest first. Default 16,384. */
  keepResultBytes?: number;
  onEvent?: (event: AgentEvent) => void;
}

export interface AgentResult {
  /** `cut_off`: the model's last reply ended early, or was a refusal. */
  stop: "done" | "max_steps" | "cut_off" | "cancelled" | "model_error";
  /** The model's answer. Empty if it gave none. */
  text: string;
  /** Only with `model_error`. */
  error?: string;
  /** The whole conversation, in which every call has its result. */
  messages: Message[];
  calls: AnsweredCall[];
  usage: { input_tokens: number; output_tokens: number };
  trace_id: string;
}

/** Lets a model use the caller's tools until it answers. It rejects only for bad options, before anything is done. */
export async function runAgent(options: AgentOptions): Promise<AgentResult> {
  const { reach, model, system, prompt, signal, confirm } = options;
  const { maxSteps = DEFAULT_MAX_STEPS, keepResultBytes = DEFAULT_KEEP_BYTES } = options;
  if (!Number.isInteger(maxSteps) || maxSteps < 1) throw new RangeError("maxSteps must be 1 or more.");
  const messages = [...(options.messages ?? [])];
  if (prompt !== undefined) messages.push({ role: "user", content: prompt });
  if (messages.length === 0) throw new TypeError("runAgent needs a prompt, or messages.");

  const said = messages.findLast(({ role }) => role === "user");
  const trace_id = options.context?.trace_id || randomUUID();
  const context: Context = { ...options.context, trace_id };
  // Without a user, a session of its own would make each run another caller, with none of the earlier doubts.
  if (context.user_id) context.session_id ??= randomUUID();
  if (said) context.user_message = textOf(said.content);
  const toolkit = createToolkit(openai, reach, context, options);

  const calls: AnsweredCall[] = [];
  const usage = { input_tokens: 0, output_tokens: 0 };
  const ids = new Set(messages.flatMap((message) => (message.role === "tool" ? message.tool_call_id : [])));
  const opening: Message[] = system ? [{ role: "system", content: system }] : [];
  const end = (stop: AgentResult["stop"], more?: Partial<AgentResult>): AgentResult => {
    return { stop, text: "", ...more, messages, calls, usage, trace_id };
  };
  const tell = (event: AgentEvent) => {
    try {
      options.onEvent?.(event);
    } catch (error) {
      // A broken listener must not cost the record of a write.
      process.emitWarning(`onEvent failed: ${messageOf(error)}`, "ReachWarning");
    }
  };

  for (let step = 1; step <= maxSteps && !signal?.aborted; step++) {
    let turn: Turn;
    try {
      const request = { messages: [...opening, ...compact(messages, keepResultBytes)], tools: toolkit.definitions };
      const response = await unlessAborted(model({ ...request, signal }), signal, () => new Error("Cancelled."));
      tell({ type: "response", step, response });
      turn = readTurn(response, ids);
    } catch (error) {
      return signal?.aborted ? end("cancelled") : end("model_error", { error: messageOf(error) });
    }
    if (turn.usage) {
      usage.input_tokens += turn.usage.input_tokens;
      usage.output_tokens += turn.usage.output_tokens;
      // Calls report a store that cannot be used.
      await reach.audit.addUsage({ trace_id, tenant_id: context.tenant_id, ...turn.usage }).catch(() => {});
    }
    messages.push(turn.message);
    if (turn.calls.length === 0) return end(turn.cutOff ? "cut_off" : "done", { text: turn.message.content ?? "" });

    const answered = await Promise.all(
      turn.calls.map(async (made, index) => {
        const objection = objectionTo(turn, index);
        const call = objection ? notRun(made, objection) : await toolkit.run(made, { signal, confirm });
        tell({ type: "result", step, call });
        return call;
      }),
    );
    for (const call of answered) calls.push(call);
    for (const message of openai.format(answered)) messages.push(message);
  }
  return end(signal?.aborted ? "cancelled" : "max_steps");
}

function objectionTo({ cutOff }: Turn, index: number): string | undefined {
  if (cutOff) return UNFINISHED_REPLY;
  if (index < MAX_CALLS_PER_STEP) return undefined;
  return `At most ${MAX_CALLS_PER_STEP} calls run at once, so this one was not run. Make it again.`;
}
