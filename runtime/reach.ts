import { type Connections, createConnections } from "./auth/connections/index.js";
import { unwrap } from "./builtins/call-tool.js";
import { builtinTools } from "./builtins/index.js";
import { limitsOf } from "./builtins/scripts/limits.js";
import { offerScripts } from "./builtins/scripts/offer.js";
import { embedSettingsOf } from "./builtins/search/meaning/settings.js";
import type { SearchHit, SearchOptions } from "./builtins/search/search.js";
import { watch } from "./builtins/watch.js";
import type { AuditRecord, Settlement } from "./contract/audit-record.js";
import type { Context } from "./contract/context.js";
import type { Catalog, Tool } from "./contract/index.js";
import { RUN_SCRIPT } from "./contract/names.js";
import type { CallResult } from "./contract/result.js";
import { Audit } from "./core/audit/audit.js";
import { type ListedTool, type ListOptions, listTools, type OfferOptions, offerTools } from "./core/listing.js";
import { operatorOf } from "./core/operator/actor.js";
import {
  type ApprovalListOptions,
  type ApprovalOptions,
  type ApprovalRequest,
  type ApproveOptions,
  type Decision,
  decide,
  listApprovals,
  type RejectOptions,
  showApproval,
} from "./core/operator/approvals.js";
import { listUnsettled, type SettleOptions, settle } from "./core/operator/settle.js";
import type { CallOptions, InvokeOptions, InvokeRequest, ReachOptions } from "./core/options.js";
import { arrive } from "./core/pipeline/arrive.js";
import type { Arrival } from "./core/pipeline/call.js";
import { Registry } from "./core/registry.js";
import { Services } from "./core/services.js";
import { type Upkeep, upkeepOf } from "./store/upkeep.js";
import { TRANSPORTS } from "./transports/index.js";

export interface Reach extends Upkeep {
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
  approve(approvalId: string, approver: Context, options?: ApproveOptions): Promise<Decision>;
  reject(approvalId: string, approver: Context, options?: RejectOptions): Promise<Decision>;
  /**
   * For a framework that asks its user before it executes: the approval that this call would wait for, if that is its
   * caller's own yes. It asks no `confirm` hook, and sends nothing but a script's reads.
   */
  requestApproval(request: InvokeRequest, options?: Pick<CallOptions, "signal">): Promise<ApprovalRequest | undefined>;
  /** The approvals that are open: all of them, or those that `approver` may give. */
  approvals(options?: ApprovalListOptions): Promise<ApprovalRequest[]>;
  approval(approvalId: string, options?: ApprovalOptions): Promise<ApprovalRequest | undefined>;
  /** The records of the writes whose outcome is unknown: all of them, or those in the operator's tenant. */
  unsettled(operator?: Context): Promise<AuditRecord[]>;
  /** Records what became of a write in doubt. False if that call has no such write in the operator's tenant. */
  settle(callId: string, outcome: Settlement["as"], operator?: Context, options?: SettleOptions): Promise<boolean>;
  /** Users' own accounts at the APIs. */
  readonly connections: Connections;
  /** Every tenant's calls. */
  readonly audit: Audit;
  /** The calls in an operator's own tenant. Throws if they lack `reach:operate`. */
  auditFor(operator: Context): Audit;
  /** Serves this catalog from now on. Running calls finish with the old one, which also stays if this one throws. */
  reload(catalog: Catalog): void;
  /** Gives the function that stops listening. */
  onReload(listener: () => void): () => void;
  /** Throws unless the store takes records. */
  ping(): Promise<void>;
  /** A signature of plain data, the same on every replica of this store, which nobody can make without its key. */
  sign(data: unknown): Promise<string>;
  /**
   * Waits for the calls that are running, then closes every connection. Records that wait for a store that is down are
   * tried again until `graceMs` have passed, and are then lost.
   */
  close(options?: { graceMs?: number }): Promise<{ lost_records: number }>;
}

const SERVICES = Symbol.for("reach.services");

/** What is behind a Reach, for this package's own integrations. */
export const servicesOf = (reach: Reach): Services => Reflect.get(reach, SERVICES);

/** Wires the transports, the built-in tools and the jobs into the core. Each is loaded when it is first used. */
export function createReach(options: ReachOptions = {}): Reach {
  const { tools = [] } = options;
  // With a stand-in for the upstreams, as in a replay, a call is not a job and calls nobody back.
  const isJob = (tool: Tool | undefined): boolean => Boolean(tool?.background) && !options.transport;
  const hasJobs = (catalog?: Catalog): boolean => [...(catalog?.tools ?? []), ...tools].some(isJob);
  const registryOf = (catalog?: Catalog) =>
    new Registry(catalog, tools, builtinTools({ hasJobs: hasJobs(catalog), hasScripts: options.scripts !== false }));
  const isScript = ({ registry, toolName }: Arrival) => toolName === RUN_SCRIPT && registry.get(toolName)?.builtin;
  const scripts = () => import("./builtins/scripts/run.js");
  // A wrong limit is refused now, not by the first script.
  limitsOf(options);
  embedSettingsOf(options);

  let loading: Promise<typeof import("./core/pipeline/run.js")> | undefined;
  const pipeline = () => (loading ??= import("./core/pipeline/run.js"));
  const start = (arrival: Arrival): Promise<CallResult> =>
    isJob(arrival.registry.get(arrival.toolName)?.tool)
      ? import("./builtins/jobs/job.js").then(({ Job }) => new Job(arrival).run())
      : isScript(arrival)
        ? scripts().then(({ runScript }) => runScript(arrival))
        : pipeline().then(({ runCall }) => runCall(arrival));
  const run = (arrival: Arrival) => services.pending.add(notifies() ? start(arrival).then(tellOf) : start(arrival));
  const services = new Services(options, registryOf(options.catalog), TRANSPORTS, run);

  const notifies = (): boolean => Boolean(options.onApproval ?? services.registry.policy.notify) && !options.transport;
  const notices = () => import("./builtins/notices.js");
  const tell = (approvalId?: string) =>
    void services.pending.add(notices().then(({ tellNow }) => tellNow(services, approvalId)));
  function tellOf(result: CallResult): CallResult {
    if (!result.ok && (result.error.approval_id || result.error.code === "outcome_unknown"))
      tell(result.error.approval_id);
    return result;
  }

  const watched = new Set<() => Promise<void>>();
  const recoverJobs = async () => (await import("./builtins/jobs/recover.js")).recoverAll(services);
  const reviewNotices = async () => (await notices()).tellOfAll(services);
  function watchFor(catalog?: Catalog): void {
    for (const work of [hasJobs(catalog) && recoverJobs, notifies() && reviewNotices]) {
      if (!work || watched.has(work)) continue;
      watched.add(work);
      watch(services, work);
    }
  }
  watchFor(options.catalog);
  const reloadListeners = new Set<() => void>();

  const reach: Reach = {
    invoke: (request, callOptions = {}) => run(arrive(services, unwrap(services.registry, request), true, callOptions)),
    call<Args, Result>(tool: Tool<Args, Result>, args: Args, context?: Context, callOptions: CallOptions = {}) {
      const arrival = arrive(services, { tool_name: tool.name, arguments: args, context }, false, callOptions);
      return run(arrival) as Promise<CallResult<Result, Args>>;
    },
    list: (context = {}, listOptions = {}) => listTools(services, context, listOptions),
    offer: (context = {}, offerOptions = {}) =>
      offerOptions.tools === "script" ? offerScripts(services, context) : offerTools(services, context, offerOptions),
    async search(text, context = {}, searchOptions = {}) {
      const { search } = await import("./builtins/search/search.js");
      return search(services, text, context, searchOptions);
    },
    unwrap: (request) => unwrap(services.registry, request),
    approve: (id, approver, { times } = {}) => decide(services, id, approver, "approved", { times }),
    reject: (id, approver, { reason } = {}) => decide(services, id, approver, "rejected", { reason }),
    async requestApproval(request, { signal } = {}) {
      const arrival = arrive(services, unwrap(services.registry, request), true, { signal });
      const id = await services.pending.add(
        (isScript(arrival) ? scripts() : pipeline()).then(({ askAhead }) => askAhead(arrival)),
      );
      if (id !== undefined && notifies()) tell(id);
      return id === undefined ? undefined : showApproval(services, id, {});
    },
    approvals: (listOptions = {}) => listApprovals(services, listOptions),
    approval: (id, showOptions = {}) => showApproval(services, id, showOptions),
    unsettled: (operator) => listUnsettled(services, operator),
    settle: (id, outcome, operator, settleOptions = {}) => settle(services, id, outcome, operator, settleOptions),
    connections: createConnections({
      ...services.authSettings,
      entries: () => services.registry.all(),
      urlOf: (api, context) => services.urlOf(api, context),
      track: (work) => void services.pending.add(work.catch(() => {})),
    }),
    audit: new Audit(services.store),
    auditFor: (operator) => new Audit(services.store, operatorOf(services.registry.policy, operator).tenant),
    reload(catalog) {
      services.registry = registryOf(catalog);
      watchFor(catalog);
      for (const listener of reloadListeners) listener();
    },
    onReload(listener) {
      reloadListeners.add(listener);
      return () => void reloadListeners.delete(listener);
    },
    ...upkeepOf(services.store),
    ping: () => services.store.ping(),
    sign: async (data) => (await services.store.connect()).cipher.sign(data),
    close: async ({ graceMs = 0 } = {}) => ({ lost_records: await services.close(graceMs) }),
  };
  return Object.assign(reach, { [SERVICES]: services });
}
