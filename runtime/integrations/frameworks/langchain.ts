import { ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, type DynamicStructuredToolInput, type ToolRunnableConfig } from "@langchain/core/tools";
import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { OfferOptions } from "../../core/listing.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import type { ConfirmHook } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { isRecord } from "../../util/json.js";
import { Dispatcher } from "../providers/dispatcher.js";
import { plainSchema } from "../providers/plain.js";
import { parametersOf, type ToolCall } from "../providers/provider.js";

/** What an interrupted graph is resumed with. It names approvals, each of which binds the arguments that were shown. */
export interface ApprovalAnswer {
  approve?: readonly string[];
  reject?: readonly string[];
}

export interface LangChainOptions extends OfferOptions {
  /** LangGraph's `interrupt`. The graph then stops wherever the caller's yes would let a call through. */
  interrupt?: (approval: ApprovalRequest) => unknown;
  /** Asks the caller while the call waits. */
  confirm?: ConfirmHook;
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
export function langchainTools(
  reach: Reach,
  context: Context,
  options: LangChainOptions = {},
): DynamicStructuredTool[] {
  const { interrupt, confirm = interrupt && (() => undefined) } = options;
  const dispatcher = new Dispatcher(reach, context, { tools: options.tools });

  async function run(call: ToolCall, signal: AbortSignal | undefined): Promise<CallResult> {
    const result = await dispatcher.run(call, { signal, confirm });
    const approval = interrupt && (await dispatcher.confirmable(result));
    if (!interrupt || !approval) return result;
    // This throws, and all of the above runs again once the graph is resumed.
    const answer = interrupt(approval);
    const id = approval.approval_id;
    const names = (key: keyof ApprovalAnswer) => isRecord(answer) && [answer[key]].flat().includes(id);
    const decided = await dispatcher.decide(id, names("reject") ? false : names("approve") || undefined);
    return decided ? dispatcher.run(call, { signal, confirm }) : result;
  }

  return dispatcher.tools.map(
    ({ name, description, input }) =>
      new UncheckedTool({
        name,
        description,
        schema: parametersOf(plainSchema(input)),
        async func(args, _, config?: ToolRunnableConfig) {
          const id = config?.toolCall?.id;
          const result = await run({ id, name, arguments: args }, config?.signal);
          const content = JSON.stringify(result);
          if (id === undefined) return content;
          return new ToolMessage({ name, content, tool_call_id: id, status: result.ok ? "success" : "error" });
        },
      }),
  );
}
