import { callTool, unwrap } from "./builtins/call-tool.js";
import { BUILTINS } from "./builtins/index.js";
import type { SearchHit, SearchOptions } from "./builtins/search/search.js";
import { searchTools } from "./builtins/search-tools.js";
import type { AuditRecord } from "./contract/audit-record.js";
import type { Context } from "./contract/context.js";
import type { Tool } from "./contract/index.js";
import type { CallResult } from "./contract/result.js";
import { Audit } from "./core/audit/audit.js";
import { type ListedTool, type ListOptions, listTools, type OfferOptions, offerTools } from "./core/listing.js";
import { type ApprovalRequest, type Decision, decide, listApprovals, showApproval } from "./core/operator/approvals.js";
import { listUnsettled, settle } from "./core/operator/settle.js";
import type { CallOptions, InvokeRequest, ReachOptions } from "./core/options.js";
import { arrive } from "./core/pipeline/arrive.js";
import type { Arrival } from "./core/pipeline/call.js";
import { Services } from "./core/services.js";

export interface InvokeOptions extends CallOptions {
  /** As `signal`, but a write that is already on its way runs to its end, so that its outcome is known. */
  withdraw?: AbortSignal;
}

export interface Reach {
  /** Runs a model's tool call. A failed call is a result, not an exception. */
  invoke(request: InvokeRequest, options?: InvokeOptions): Promise<CallResult>;
  /** Runs a call from code: as `invoke`, but typed, and with no repeat guard and no size cap. */
  call<Args, Result>(
    tool: Tool<Args, Result>,
    args: NoInfer<Args>,
    context?: Context,
    options?: CallOptions,
  ): Promise<CallResult<Result, Args>>;
  /** The tools that this caller may use. */
  list(context?: Context, options?: ListOptions): ListedTool[];
  /** What a model is given: this caller's tools, or the means to find them, and the built-in tools that it needs. */
  offer(context?: Context, options?: OfferOptions): ListedTool[];
  /** This caller's best tools for a request, best first. The first search builds the index. */
  search(text: string, context?: Context, options?: SearchOptions): Promise<SearchHit[]>;
  /** The call that a `call_tool` stands for, which is what `invoke` runs. Any other call is itself. */
  unwrap(request: InvokeRequest): InvokeRequest;
  /** Says yes to an approval, as the person in `approver`. The same call then goes through once. */
  approve(approvalId: string, approver: Context): Promise<Decision>;
  reject(approvalId: string, approver: Context): Promise<Decision>;
  /** The approvals that are open: all of them, or those that `approver` may give. */
  approvals(options?: { approver?: Context; reveal?: boolean }): Promise<ApprovalRequest[]>;
  approval(approvalId: string, options?: { reveal?: boolean }): Promise<ApprovalRequest | undefined>;
  /** The records of the writes whose outcome is unknown. */
  unsettled(): Promise<AuditRecord[]>;
  /** Records what became of a write in doubt. False if that call has no such write. For operators only. */
  settle(callId: string, outcome: "applied" | "not_applied", operator?: Context): Promise<boolean>;
  readonly audit: Audit;
  /** Throws unless the store answers. */
  ping(): Promise<void>;
  /** A signature of plain data, the same on every replica of this store, which nobody can make without its key. */
  sign(data: unknown): Promise<string>;
  /** Waits for the calls that are running, then closes every connection. */
  close(): Promise<void>;
}

export function createReach(options: ReachOptions = {}): Reach {
  const services = new Services(options);
  for (const create of [searchTools, callTool, ...BUILTINS]) services.registry.add(create(services), true);
  const running = new Set<Promise<unknown>>();
  let pipeline: Promise<typeof import("./core/pipeline/run.js")> | undefined;

  function run(arrival: Arrival): Promise<CallResult> {
    pipeline ??= import("./core/pipeline/run.js");
    const result = pipeline.then(({ runCall }) => runCall(arrival)).finally(() => running.delete(result));
    running.add(result);
    return result;
  }

  return {
    invoke(request, { withdraw, ...callOptions }: InvokeOptions = {}) {
      const arrival = arrive(services, unwrap(services.registry, request), true, callOptions);
      return withdraw ? withdrawable(arrival, withdraw, run) : run(arrival);
    },
    call<Args, Result>(tool: Tool<Args, Result>, args: Args, context?: Context, callOptions: CallOptions = {}) {
      const arrival = arrive(services, { tool_name: tool.name, arguments: args, context }, false, callOptions);
      return run(arrival) as Promise<CallResult<Result, Args>>;
    },
    list: (context = {}, listOptions = {}) => listTools(services, context, listOptions),
    offer: (context = {}, offerOptions = {}) => offerTools(services, context, offerOptions),
    async search(text, context = {}, searchOptions = {}) {
      const { search } = await import("./builtins/search/search.js");
      return search(services, text, context, searchOptions);
    },
    unwrap: (request) => unwrap(services.registry, request),
    approve: (id, approver) => decide(services, id, approver, "approved"),
    reject: (id, approver) => decide(services, id, approver, "rejected"),
    approvals: ({ approver, reveal } = {}) => listApprovals(services, approver, reveal),
    approval: (id, { reveal } = {}) => showApproval(services, id, reveal),
    unsettled: () => listUnsettled(services.store),
    settle: (id, outcome, operator = {}) => settle(services.store, id, outcome, operator),
    audit: new Audit(services.store),
    ping: async () => void (await (await services.store.open()).db.all("SELECT 1")),
    sign: async (data) => (await services.store.connect()).cipher.digest("signature", data),
    async close() {
      while (running.size > 0) await Promise.allSettled(running);
      await services.close();
    },
  };
}

function withdrawable(arrival: Arrival, withdraw: AbortSignal, run: (arrival: Arrival) => Promise<CallResult>) {
  const cancellation = new AbortController();
  const cancel = () => arrival.trail.claim ?? cancellation.abort();
  arrival.signal = arrival.signal ? AbortSignal.any([arrival.signal, cancellation.signal]) : cancellation.signal;
  if (withdraw.aborted) cancel();
  withdraw.addEventListener("abort", cancel);
  return run(arrival).finally(() => withdraw.removeEventListener("abort", cancel));
}
