import type { FunctionTool, RunContext, RunToolApprovalItem } from "@openai/agents";
import type { Context } from "../../contract/context.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import { cached } from "../../util/values.js";
import type { ReviewHook } from "../providers/dispatcher.js";
import { plainSchema } from "../providers/plain.js";
import { parametersOf, type ToolCall } from "../providers/provider.js";
import type { ToolService } from "../providers/service.js";
import { type Adapted, type AdapterOptions, ApprovalFlow, adapt, yesTo } from "./flow.js";

export type OpenAIAgentsOptions = AdapterOptions;

/** The caller's tools for an `Agent`. The run is interrupted wherever the caller's yes would let a call through. */
export function openaiAgentsTools<Service extends ToolService>(
  reach: Service,
  context: Context,
  options: OpenAIAgentsOptions = {},
): Adapted<Service, FunctionTool[]> {
  return adapt(reach, context, options, toolsOf);
}

/** What to show for an interruption: the reason, and the arguments as they will be sent. */
export async function approvalFor(
  reach: ToolService,
  context: Context,
  { rawItem: item }: RunToolApprovalItem,
): Promise<ApprovalRequest | undefined> {
  if (item.type !== "function_call") return undefined;
  return new ApprovalFlow(reach, context).find({ id: item.callId, name: item.name, arguments: item.arguments });
}

function toolsOf(flow: ApprovalFlow): FunctionTool[] {
  const declines = new WeakMap<RunContext, Map<string, Promise<void>>>();

  /** The SDK tells no tool of a no, but asks before each turn whether the tool is enabled. */
  async function recordDeclines(run: RunContext, name: string): Promise<true> {
    const { approvals } = run.toJSON();
    const recorded = cached(declines, run, () => new Map<string, Promise<void>>());
    const { rejected = [] } = approvals[name] ?? {};
    // `alwaysReject` names no call.
    const open = rejected === true ? await flow.dispatcher.questions() : [];
    const ids = Array.isArray(rejected)
      ? rejected
      : open.flatMap(({ tool, tool_call_id }) => (tool === name && tool_call_id) || []);
    for (const id of ids) await cached(recorded, id, () => flow.decline({ id, name, arguments: undefined }));
    return true;
  }

  function answerIn(run: RunContext, call: ToolCall): ReviewHook | undefined {
    const isApproved = (callId = "") => run.isToolApproved({ toolName: call.name, callId }) === true;
    if (!isApproved(call.id)) return undefined;
    // After `alwaysApprove` the SDK asks no more. That yes knows nothing of a repeat or a doubt, nor of the tools behind
    // `call_tool` or a script.
    const isAlways = isApproved("no such call");
    return (approval) =>
      (isAlways && approval.cause === "tool" && approval.tool === call.name && !approval.writes) ||
      yesTo(call)(approval);
  }

  // Not made with the SDK's `tool`, which renames a tool, and rounds the long integers in its arguments.
  return flow.dispatcher.tools.map(({ name, description, input }) => ({
    type: "function",
    name,
    description,
    parameters: parametersOf(plainSchema(input)) as FunctionTool["parameters"],
    strict: false,
    isEnabled: (run) => recordDeclines(run, name),
    async needsApproval(run, args, id) {
      const call = { id, name, arguments: args };
      // The SDK may check an approved call again before it runs it.
      return answerIn(run, call) !== undefined || (await flow.ask(call)) !== undefined;
    },
    async invoke(run, text, details) {
      const call = { id: details?.toolCall?.callId, name, arguments: text };
      return JSON.stringify(await flow.run(call, details?.signal, answerIn(run, call)));
    },
  }));
}
