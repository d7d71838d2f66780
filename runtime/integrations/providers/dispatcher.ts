import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ListedTool, OfferOptions } from "../../core/listing.js";
import type { ApprovalRequest, ApproveOptions } from "../../core/operator/approvals.js";
import type { CallOptions, InvokeRequest } from "../../core/options.js";
import { isRecord } from "../../util/json.js";
import { unlessAborted } from "../../util/signals.js";
import type { ToolCall } from "./provider.js";
import { isLocal, type ToolService } from "./service.js";

/** Shows the caller an approval that they can give. `true` gives it, `false` rejects it, and anything else leaves it open. */
export type ReviewHook = (approval: ApprovalRequest) => Review | Promise<Review>;

/** `{ times }` is a yes that also grants so many further calls. */
export type Review = boolean | Required<ApproveOptions> | undefined;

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
    private readonly options: DispatchOptions = {},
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
    const result = (isFree ? this.#lastWrite : this.#everything).then(() =>
      this.runRequest(this.requestOf(call), options),
    );
    const over = Promise.allSettled([this.#everything, result]).then(() => {});
    this.#everything = over;
    if (!isFree) this.#lastWrite = over;
    return result;
  }

  /** Runs a call at once, and has each approval that it waits for reviewed. Only a script can come to a second. */
  async runRequest(
    request: InvokeRequest,
    { review = this.options.review, ...options }: RunOptions,
  ): Promise<CallResult> {
    const invoke = () => this.service.invoke(request, options);
    let result = await invoke();
    for (let approval = review && (await this.confirmable(result)); review && approval; ) {
      const shown: ApprovalRequest = approval;
      const asked = unlessAborted((async () => review(shown))(), options.signal, () => new Error("Cancelled."));
      result = await this.conclude(shown, await asked.catch(() => undefined), result, invoke);
      const isNew = !result.ok && result.error.run_id && result.error.approval_id !== shown.approval_id;
      approval = isNew ? await this.confirmable(result) : undefined;
    }
    return result;
  }

  requestOf({ id, name, arguments: args }: ToolCall): InvokeRequest {
    return { tool_name: name, arguments: args, tool_call_id: id, context: this.context, tools: this.options.tools };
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
    const times = isRecord(answer) && typeof answer.times === "number" ? answer.times : undefined;
    if (typeof answer !== "boolean" && times === undefined) return result;
    const { approval_id: id, cause, run_id } = approval;
    const { ok } = await (answer
      ? this.service.approve(id, this.context, { times })
      : this.service.reject(id, this.context));
    // A no to a second write leaves the first one's result standing, with which a script goes on.
    return ok && (answer || cause !== "repeat" || run_id) ? again() : result;
  }
}
