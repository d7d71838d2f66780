import { jsonSchema, type ModelMessage, type Tool, tool } from "ai";
import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { OfferOptions } from "../../core/listing.js";
import type { ConfirmHook } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { Dispatcher } from "../providers/dispatcher.js";
import { plainSchema } from "../providers/plain.js";
import { parametersOf, type ToolCall } from "../providers/provider.js";

/** How many of the caller's latest questions about a tool are searched for the one that was answered. */
const RECENT_QUESTIONS = 200;

export interface AiSdkOptions extends OfferOptions {
  /** Asks the caller while the call waits, instead of through the AI SDK's approvals. */
  confirm?: ConfirmHook;
}

/** The caller's tools for `generateText` and `streamText`. One that needs `confirm` asks for the SDK's approval. */
export function aiSdkTools(
  reach: Reach,
  context: Context,
  options: AiSdkOptions = {},
): Record<string, Tool<unknown, CallResult>> {
  const dispatcher = new Dispatcher(reach, context, { tools: options.tools });
  /** The results of calls that ended before there was anything to ask, by their input: ids may repeat. */
  const ended = new WeakMap<object, CallResult>();
  const asks = (call: ToolCall) => options.confirm === undefined && dispatcher.targetOf(call)?.approval === "confirm";

  // The conversation may come back from a browser, so what was asked is kept in the store, as an approval.
  async function needsApproval(call: ToolCall & { id: string }, messages: readonly ModelMessage[]): Promise<boolean> {
    if (isApproved(call.id, messages)) return true;
    if (!asks(call)) return false;
    const result = await dispatcher.run(call, { confirm: () => undefined });
    if (!result.ok && result.error.code === "approval_required") return true;
    ended.set(Object(call.arguments), result);
    return false;
  }

  const entries = dispatcher.tools.map(({ name, description, input }) => [
    name,
    tool<unknown, CallResult>({
      description,
      // With no `validate`, every call reaches Reach, which coerces, refuses and records.
      inputSchema: jsonSchema(parametersOf(plainSchema(input))),
      strict: false,
      needsApproval: (args, { toolCallId: id, messages }) => needsApproval({ id, name, arguments: args }, messages),
      async execute(args, { toolCallId: id, messages, abortSignal: signal }) {
        const call = { id, name, arguments: args };
        const known = ended.get(Object(args));
        ended.delete(Object(args));
        if (known) return known;
        if (!asks(call)) return dispatcher.run(call, { signal, confirm: options.confirm });
        return runApproved(dispatcher, call, isApproved(id, messages), signal);
      },
      toModelOutput: ({ output }) => ({ type: output.ok ? "text" : "error-text", value: JSON.stringify(output) }),
    }),
  ]);
  return Object.fromEntries(entries);
}

/** Whether the conversation ends with a yes to this call. */
function isApproved(toolCallId: string, messages: readonly ModelMessage[]): boolean {
  const last = messages.at(-1);
  const yeses = (last?.role === "tool" ? last.content : []).flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? part.approvalId : [],
  );
  return messages.some(
    ({ content }) =>
      Array.isArray(content) &&
      content.some(
        (part) =>
          part.type === "tool-approval-request" && part.toolCallId === toolCallId && yeses.includes(part.approvalId),
      ),
  );
}

/** Gives the approval that was asked for under this call's id. It lets only the arguments of that time through. */
function runApproved(dispatcher: Dispatcher, call: ToolCall, approved: boolean, signal?: AbortSignal) {
  if (!approved) return dispatcher.run(call, { signal, confirm: () => undefined });
  const given = askedFor(dispatcher, call).then((id) => id !== undefined && dispatcher.decide(id, true));
  // The hook is asked only if that approval does not cover the call.
  let isUncovered = false;
  const confirm = () => {
    isUncovered = true;
    return false;
  };
  const message = "The approval was for other arguments, or has expired. Nothing was sent. Make the call again.";
  return dispatcher
    .run(call, { signal, confirm }, given)
    .then((result) => (isUncovered && !result.ok ? { ...result, error: { ...result.error, message } } : result));
}

async function askedFor(dispatcher: Dispatcher, call: ToolCall): Promise<string | undefined> {
  const { tenant_id = null, app_id, user_id } = dispatcher.context;
  const filter = {
    tenant_id,
    app_id,
    user_id,
    tool: dispatcher.targetOf(call)?.name,
    outcome: "approval_required",
  } as const;
  let approvalId: string | undefined;
  for await (const record of dispatcher.reach.audit.records(filter, { last: RECENT_QUESTIONS })) {
    if (record.tool_call_id === call.id) approvalId = record.approval?.id;
  }
  return approvalId;
}
