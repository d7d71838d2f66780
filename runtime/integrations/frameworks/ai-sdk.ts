import { jsonSchema, type ModelMessage, type Tool, type ToolCallPart, tool } from "ai";
import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import { cached } from "../../util/values.js";
import { plainSchema } from "../providers/plain.js";
import { parametersOf, type ToolCall } from "../providers/provider.js";
import type { ToolService } from "../providers/service.js";
import { type Adapted, type AdapterOptions, ApprovalFlow, adapt, yesTo } from "./flow.js";

export type AiSdkOptions = AdapterOptions;

interface Occasion {
  toolCallId: string;
  messages: ModelMessage[];
  abortSignal?: AbortSignal;
}

type ApprovalStatus = { type: "user-approval"; reason?: string } | undefined;

/** To be spread into the settings of `generateText`, `streamText` or a `ToolLoopAgent`. */
export interface AiSdkSettings {
  tools: Record<string, Tool<unknown, CallResult>>;
  /** Gives each approval request its reason. Version 6 ignores it. */
  toolApproval: Record<string, (input: unknown, occasion: Occasion) => Promise<ApprovalStatus>>;
  /** Records each no in the store, since the SDK tells no tool of it. It changes nothing in the step. */
  prepareStep(step: { messages: ModelMessage[] }): Promise<undefined>;
}

/** The caller's tools, and what the SDK needs to put Reach's approvals to the user. */
export function aiSdkSettings<Service extends ToolService>(
  reach: Service,
  context: Context,
  options: AiSdkOptions = {},
): Adapted<Service, AiSdkSettings> {
  return adapt(reach, context, options, settingsOf);
}

/** The tools alone. They ask for approvals too, but with no reason, and hear of a no only if the model calls again. */
export function aiSdkTools<Service extends ToolService>(
  reach: Service,
  context: Context,
  options: AiSdkOptions = {},
): Adapted<Service, AiSdkSettings["tools"]> {
  return adapt(reach, context, options, (flow) => settingsOf(flow).tools);
}

/** What to show for an approval request's `toolCall`: the reason, and the arguments as they will be sent. */
export function approvalFor(
  reach: ToolService,
  context: Context,
  toolCall: Omit<ToolCallPart, "type">,
): Promise<ApprovalRequest | undefined> {
  return new ApprovalFlow(reach, context).find(callOf(toolCall));
}

const callOf = ({ toolCallId, toolName, input }: Omit<ToolCallPart, "type">): ToolCall => ({
  id: toolCallId,
  name: toolName,
  arguments: input,
});

function settingsOf(flow: ApprovalFlow): AiSdkSettings {
  /** By the call's input, since ids may repeat. */
  const questions = new WeakMap<object, Promise<ApprovalRequest | undefined>>();
  const declines = new WeakMap<ToolCallPart, Promise<void>>();

  async function recordDeclines(messages: readonly ModelMessage[]): Promise<undefined> {
    for (const { part, approved } of latestAnswers(messages)) {
      if (!approved) await cached(declines, part, () => flow.decline(callOf(part)));
    }
  }

  const question = (call: ToolCall, { messages, abortSignal }: Occasion) =>
    cached(questions, Object(call.arguments), async () => {
      await recordDeclines(messages);
      return flow.ask(call, abortSignal);
    });

  const settings: AiSdkSettings = {
    tools: {},
    toolApproval: {},
    prepareStep: ({ messages }) => recordDeclines(messages),
  };
  for (const { name, description, input: schema } of flow.dispatcher.tools) {
    const callFor = (input: unknown, { toolCallId }: Occasion) => callOf({ toolCallId, toolName: name, input });

    async function statusOf(input: unknown, occasion: Occasion): Promise<ApprovalStatus> {
      // The SDK checks an approved call again before it runs it.
      if (isApproved(occasion)) return { type: "user-approval" };
      const approval = await question(callFor(input, occasion), occasion);
      return approval && { type: "user-approval", reason: approval.reason };
    }

    settings.toolApproval[name] = statusOf;
    settings.tools[name] = tool<unknown, CallResult>({
      description,
      // With no `validate`, every call reaches Reach, which coerces, refuses and records.
      inputSchema: jsonSchema(parametersOf(plainSchema(schema))),
      strict: false,
      // The question is stored here, because a host's own `toolApproval` takes the place of `needsApproval`.
      onInputAvailable: async ({ input, ...occasion }) => void (await question(callFor(input, occasion), occasion)),
      needsApproval: async (input, occasion) => (await statusOf(input, occasion)) !== undefined,
      execute(input, occasion) {
        const call = callFor(input, occasion);
        return flow.run(call, occasion.abortSignal, isApproved(occasion) ? yesTo(call) : undefined);
      },
      toModelOutput: ({ output }) => ({ type: output.ok ? "text" : "error-text", value: JSON.stringify(output) }),
    });
  }
  return settings;
}

/** The answers that the user has given since the model last spoke, each with its call. */
function latestAnswers(messages: readonly ModelMessage[]) {
  const spoken = messages.findLastIndex(({ role }) => role === "assistant");
  const responses = messages
    .slice(spoken + 1)
    .flatMap((message) => (message.role === "tool" ? message.content : []))
    .filter((part) => part.type === "tool-approval-response");
  if (responses.length === 0) return [];
  const said = messages.flatMap(({ role, content }) => (role === "assistant" && Array.isArray(content) ? content : []));
  const requests = said.filter((part) => part.type === "tool-approval-request");
  const calls = said.filter((part) => part.type === "tool-call");
  return responses.flatMap(({ approvalId, approved }) => {
    const id = requests.findLast((request) => request.approvalId === approvalId)?.toolCallId;
    const part = calls.findLast(({ toolCallId }) => toolCallId === id);
    return part ? { part, approved } : [];
  });
}

/** Whether the conversation ends with a yes to this call, which has no result yet. */
function isApproved({ toolCallId, messages }: Occasion): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  const isOver = last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId);
  return !isOver && latestAnswers(messages).some(({ part, approved }) => approved && part.toolCallId === toolCallId);
}
