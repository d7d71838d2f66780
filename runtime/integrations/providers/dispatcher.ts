import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ListedTool, OfferOptions } from "../../core/listing.js";
import type { ApprovalRequest } from "../../core/operator/approvals.js";
import type { CallOptions } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { unlessAborted } from "../../util/signals.js";
import type { ToolCall } from "./provider.js";

/** Shows the caller an approval that they can give. `true` gives it, `false` rejects it, and anything else leaves it open. */
export type ReviewHook = (approval: ApprovalRequest) => boolean | undefined | Promise<boolean | undefined>;

export interface DispatchOptions extends OfferOptions {
  /** Asked wherever the caller's yes would let a call through, even for a repeated write, which `confirm` is not. */
  review?: ReviewHook;
}

/** Passes a model's calls to `invoke`: reads together, and each write alone, in the order given. */
export class Dispatcher {
  readonly tools: ListedTool[];
  readonly context: Context;
  #usable?: ReadonlyMap<string, ListedTool>;
  /** Settle once the last write, and once every call so far, has ended. */
  #lastWrite: Promise<unknown> = Promise.resolve();
  #everything: Promise<unknown> = Promise.resolve();

  constructor(
    readonly reach: Reach,
    { idempotency_key, ...context }: Context,
    private readonly options: DispatchOptions,
  ) {
    // A key names one write, and a model makes any number.
    this.context = context;
    this.tools = reach.offer(context, { tools: options.tools });
  }

  /** The tool that a call would run, if the caller may use it. */
  targetOf({ name, arguments: args }: ToolCall): ListedTool | undefined {
    this.#usable ??= new Map([...this.reach.list(this.context), ...this.tools].map((tool) => [tool.name, tool]));
    return this.#usable.get(this.reach.unwrap({ tool_name: name, arguments: args }).tool_name);
  }

  /** Takes its place in the order at once, even if it must wait until `ready` settles. */
  run(call: ToolCall, options: CallOptions = {}, ready?: Promise<unknown>): Promise<CallResult> {
    const target = this.targetOf(call);
    // A read that asks the user takes its turn too, so that two questions never come at once.
    const isFree = target?.effect === "read" && target.approval === "none";
    const turn = Promise.allSettled([isFree ? this.#lastWrite : this.#everything, ready]);
    const result = turn.then(() => this.#invoke(call, options));
    const over = Promise.allSettled([this.#everything, result]).then(() => {});
    this.#everything = over;
    if (!isFree) this.#lastWrite = over;
    return result;
  }

  async #invoke({ id, name, arguments: args }: ToolCall, options: CallOptions): Promise<CallResult> {
    const request = { tool_name: name, arguments: args, tool_call_id: id, context: this.context };
    const result = await this.reach.invoke(request, options);
    const { review } = this.options;
    if (review === undefined) return result;
    const approval = await this.confirmable(result);
    if (approval === undefined) return result;
    const asked = unlessAborted((async () => review(approval))(), options.signal, () => new Error("Cancelled."));
    const answer = await asked.catch(() => undefined);
    // A no to a second write leaves the first one's result standing.
    if (answer === false && !result.ok && result.error.code === "repeated_call") return result;
    return (await this.decide(approval.approval_id, answer)) ? this.reach.invoke(request, options) : result;
  }

  /** The approval that a result waits for, if the caller's own yes is enough. */
  async confirmable(result: CallResult): Promise<ApprovalRequest | undefined> {
    const id = result.ok ? undefined : result.error.approval_id;
    const approval = id === undefined ? undefined : await this.reach.approval(id).catch(() => undefined);
    return approval?.kind === "confirm" ? approval : undefined;
  }

  /** Records the caller's answer. True if there was one, and it counts. */
  async decide(approvalId: string, answer: unknown): Promise<boolean> {
    if (typeof answer !== "boolean") return false;
    return (await this.reach[answer ? "approve" : "reject"](approvalId, this.context)).ok;
  }
}
