import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ListedTool, OfferOptions } from "../../core/listing.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import type { CallOptions, InvokeRequest } from "../../core/options.js";
import { unlessAborted } from "../../util/signals.js";
import type { ToolCall } from "./provider.js";
import { isLocal, type ToolService } from "./service.js";

/** Shows the caller an approval that they can give. `true` gives it, `false` rejects it, and anything else leaves it open. */
export type ReviewHook = (approval: ApprovalRequest) => boolean | undefined | Promise<boolean | undefined>;

export interface DispatchOptions extends OfferOptions {
  /** Asked wherever the caller's yes would let a call through, even for a repeated write, which `confirm` is not. */
  review?: ReviewHook;
}

export interface RunOptions extends CallOptions {
  /** For this call, instead of the dispatcher's own. */
  review?: ReviewHook;
}

/** Passes a model's calls to `invoke`: reads together, and each write alone, in the order given. */
export class Dispatcher {
  readonly context: Context;
  #known?: ReadonlyMap<string, ListedTool>;
  /** Settle once the last write, and once every call so far, has ended. */
  #lastWrite: Promise<unknown> = Promise.resolve();
  #everything: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly service: ToolService,
    { idempotency_key, ...context }: Context,
    readonly tools: readonly ListedTool[],
    private readonly review?: ReviewHook,
  ) {
    // A key names one write, and a model makes any number.
    this.context = context;
  }

  /** Whether the call is a read that asks nobody. Through a gateway, `call_tool` counts as its strictest tool. */
  isPlainRead({ name, arguments: args }: ToolCall): boolean {
    const local = isLocal(this.service) ? this.service : undefined;
    this.#known ??= new Map([...(local?.list(this.context) ?? []), ...this.tools].map((tool) => [tool.name, tool]));
    const target = this.#known.get(local?.unwrap({ tool_name: name, arguments: args }).tool_name ?? name);
    return target?.effect === "read" && target.approval === "none";
  }

  /** Takes its place in the order at once. */
  run(call: ToolCall, options: RunOptions = {}): Promise<CallResult> {
    // A read that asks the user takes its turn too, so that two questions never come at once.
    const isFree = this.isPlainRead(call);
    const result = (isFree ? this.#lastWrite : this.#everything).then(() => this.#invoke(call, options));
    const over = Promise.allSettled([this.#everything, result]).then(() => {});
    this.#everything = over;
    if (!isFree) this.#lastWrite = over;
    return result;
  }

  async #invoke(call: ToolCall, { review = this.review, ...options }: RunOptions): Promise<CallResult> {
    const invoke = () => this.service.invoke(this.requestOf(call), options);
    const result = await invoke();
    const approval = review && (await this.confirmable(result));
    if (!review || !approval) return result;
    const asked = unlessAborted((async () => review(approval))(), options.signal, () => new Error("Cancelled."));
    return this.conclude(approval, await asked.catch(() => undefined), result, invoke);
  }

  requestOf({ id, name, arguments: args }: ToolCall): InvokeRequest {
    return { tool_name: name, arguments: args, tool_call_id: id, context: this.context };
  }

  /** The open approvals for which the caller's own yes is enough. */
  questions(): Promise<ApprovalRequest[]> {
    return this.service.approvals({ approver: this.context, own: true });
  }

  /** The one of them that a result waits for. */
  async confirmable(result: CallResult): Promise<ApprovalRequest | undefined> {
    const id = result.ok ? undefined : result.error.approval_id;
    if (id === undefined) return undefined;
    return (await this.questions().catch(() => [])).find(({ approval_id }) => approval_id === id);
  }

  /** Records the caller's answer to the approval that `result` waits for, and gives the call's result after it. */
  async conclude(
    approval: ApprovalRequest,
    answer: unknown,
    result: CallResult,
    again: () => Promise<CallResult>,
  ): Promise<CallResult> {
    if (typeof answer !== "boolean") return result;
    const { ok } = await this.service[answer ? "approve" : "reject"](approval.approval_id, this.context);
    // A no to a second write leaves the first one's result standing.
    return ok && (answer || approval.cause !== "repeat") ? again() : result;
  }
}
