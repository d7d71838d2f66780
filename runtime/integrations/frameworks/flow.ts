import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ListedTool } from "../../core/listing.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import type { ConfirmHook } from "../../core/options.js";
import { Dispatcher, type DispatchOptions, type ReviewHook } from "../providers/dispatcher.js";
import type { ToolCall } from "../providers/provider.js";
import type { ToolService } from "../providers/service.js";

/** With `confirm` or `review`, the user is asked while the call waits, and the framework's approvals are not used. */
export interface AdapterOptions extends DispatchOptions {
  /** Only for a Reach in this process. */
  confirm?: ConfirmHook;
}

/** An adapter gives its tools at once for a Reach, and as a promise for a gateway's client. */
export type Adapted<Service extends ToolService, Tools> =
  ReturnType<Service["offer"]> extends ListedTool[] ? Tools : Promise<Tools>;

export function adapt<Service extends ToolService, Tools>(
  service: Service,
  context: Context,
  options: AdapterOptions,
  build: (flow: ApprovalFlow) => Tools,
): Adapted<Service, Tools> {
  const offered = service.offer(context, { tools: options.tools });
  const finish = (tools: ListedTool[]) => build(new ApprovalFlow(service, context, tools, options));
  return (Array.isArray(offered) ? finish(offered) : offered.then(finish)) as Adapted<Service, Tools>;
}

/**
 * Approvals for a framework that stops its run to ask the user, and goes on later, perhaps in another process. The
 * conversation may have been to a browser and back, so the question is kept in the store, under the call's id.
 */
export class ApprovalFlow {
  readonly dispatcher: Dispatcher;

  constructor(
    private readonly service: ToolService,
    context: Context,
    tools: readonly ListedTool[] = [],
    private readonly options: AdapterOptions = {},
  ) {
    this.dispatcher = new Dispatcher(service, context, tools, options);
  }

  get #asksAtOnce(): boolean {
    return Boolean(this.options.confirm ?? this.options.review);
  }

  /** The question that must be put to the user before this call can run. Never ask about a call that has its answer. */
  async ask(call: ToolCall, signal?: AbortSignal): Promise<ApprovalRequest | undefined> {
    if (this.#asksAtOnce || this.dispatcher.isPlainRead(call)) return undefined;
    // The call itself follows, and reports what went wrong.
    return this.service.requestApproval(this.dispatcher.requestOf(call), { signal }).catch(() => undefined);
  }

  /** The open question that was asked for a call. */
  async find(call: ToolCall): Promise<ApprovalRequest | undefined> {
    const asked = (await this.dispatcher.questions()).filter(({ tool_call_id }) => tool_call_id === call.id);
    // Some models number their calls, so another conversation may have the same id. The arguments then decide.
    return asked.length > 1 && call.arguments !== undefined
      ? this.ask(call)
      : asked.length === 1
        ? asked[0]
        : undefined;
  }

  /** Records the user's no. */
  async decline(call: ToolCall): Promise<void> {
    const approval = await this.find(call);
    if (approval) await this.service.reject(approval.approval_id, this.dispatcher.context);
  }

  /** Runs a call. `review` gives the answers that the user has given already. */
  run(call: ToolCall, signal: AbortSignal | undefined, review?: ReviewHook): Promise<CallResult> {
    // The hook that `createReach` was given must not ask beside the framework.
    const { confirm = () => undefined } = this.options;
    return this.dispatcher.run(call, { signal, confirm, review: this.#asksAtOnce ? undefined : review });
  }
}

/** The user's yes to a call. It covers only the question that was asked for it: these arguments, for that reason. */
export const yesTo =
  ({ id }: ToolCall): ReviewHook =>
  ({ tool_call_id }) =>
    (id !== undefined && tool_call_id === id) || undefined;
