import { ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, type DynamicStructuredToolInput, type ToolRunnableConfig } from "@langchain/core/tools";
import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import { isRecord } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import {
  isNaturalEnd,
  notRun,
  parametersOf,
  recordsIn,
  type ToolCall,
  UNFINISHED_REPLY,
} from "../providers/provider.js";
import type { ToolService } from "../providers/service.js";
import { type Adapted, type AdapterOptions, type ApprovalFlow, adapt } from "./flow.js";
import { inlineSchema } from "./inline-schema.js";

/** What an interrupted graph is resumed with. It names approvals, each of which binds the arguments that were shown. */
export interface ApprovalAnswer {
  approve?: readonly string[];
  reject?: readonly string[];
  /** With a yes: how many further calls of the tool are granted. */
  times?: number;
}

export interface LangChainOptions extends AdapterOptions {
  /** LangGraph's `interrupt`. The graph then stops wherever the caller's yes would let a call through. */
  interrupt?: (approval: ApprovalRequest) => unknown;
}

/** Shows a model its schema, and leaves validation to Reach, which coerces, explains and records. */
class UncheckedTool extends DynamicStructuredTool {
  readonly #open: DynamicStructuredTool;

  constructor(fields: DynamicStructuredToolInput) {
    super(fields);
    this.#open = new DynamicStructuredTool({ ...fields, schema: {} });
  }

  override call: DynamicStructuredTool["call"] = (...args) => this.#open.call(...args);
}

/** The caller's tools for `createAgent`, `bindTools` and `ToolNode`. */
export function langchainTools<Service extends ToolService>(
  reach: Service,
  context: Context,
  options: LangChainOptions = {},
): Adapted<Service, DynamicStructuredTool[]> {
  return adapt(reach, context, options, (flow) => toolsOf(flow, options));
}

function toolsOf(flow: ApprovalFlow, { interrupt, confirm }: LangChainOptions): DynamicStructuredTool[] {
  const { dispatcher } = flow;

  async function run(call: ToolCall, signal: AbortSignal | undefined): Promise<CallResult> {
    if (!interrupt) return dispatcher.run(call, { signal, confirm });
    const result = await flow.run(call, signal);
    const approval = await dispatcher.confirmable(result);
    if (!approval) return result;
    // This throws, and all of the above runs again once the graph is resumed.
    const answer = interrupt(approval);
    const names = (key: "approve" | "reject") =>
      isRecord(answer) && [answer[key]].flat().includes(approval.approval_id);
    const yes = isRecord(answer) && answer.times !== undefined ? { times: answer.times } : true;
    const isApproved = names("reject") ? false : names("approve") ? yes : undefined;
    return dispatcher.conclude(approval, isApproved, result, () => flow.run(call, signal));
  }

  return dispatcher.tools.map(
    ({ name, description, input }) =>
      new UncheckedTool({
        name,
        description,
        schema: parametersOf(inlineSchema(input)),
        async func(args, _, config?: ToolRunnableConfig) {
          const id = config?.toolCall?.id;
          const call = { id, name, arguments: args };
          const result = wasCutOff(config) ? notRun(call, UNFINISHED_REPLY).result : await run(call, config?.signal);
          const content = JSON.stringify(result);
          if (id === undefined) return content;
          return new ToolMessage({ name, content, tool_call_id: id, status: result.ok ? "success" : "error" });
        },
      }),
  );
}

/** When it streams, LangChain closes the JSON of a call that was cut off. Only the graph's state tells that it was. */
function wasCutOff(config: ToolRunnableConfig | undefined): boolean {
  const { messages } = Object(Reflect.get(config ?? {}, "state"));
  const reply = recordsIn(messages).findLast(({ tool_calls }) =>
    recordsIn(tool_calls).some(({ id }) => id === config?.toolCall?.id),
  );
  const facts = [reply?.response_metadata, reply?.additional_kwargs];
  return !facts.every((fact) =>
    ["finish_reason", "finishReason", "stop_reason", "status"].every((key) => isNaturalEnd(readPath(fact, [key]))),
  );
}
