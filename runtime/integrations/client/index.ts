// For hosts with no disk. Nothing here, or in what it imports, may need Node.

import type { SearchHit, SearchOptions } from "../../builtins/search/search.js";
import type { Context } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import { type CallError, type CallResult, Stop } from "../../contract/result.js";
import { takeArguments } from "../../contract/validation/intake.js";
import type { ListedTool, OfferOptions } from "../../core/listing.js";
import type { ApprovalRequest, ApproveOptions, Decision, RejectOptions } from "../../core/operator/approvals.js";
import type { InvokeRequest } from "../../core/options.js";
import type { ToolService } from "../providers/service.js";
import { type ClientOptions, connect, GatewayError, refusalOf } from "./gateway.js";

export { type ClientOptions, GatewayError } from "./gateway.js";
export type { ApprovalRequest, CallResult, Context, Decision, InvokeRequest, ListedTool };

interface RequestOptions {
  signal?: AbortSignal;
}

/** A gateway's tools, with the methods of `Reach`. A call or a decision fails with a result; the others throw. */
export interface ReachClient extends ToolService {
  /** Runs a model's tool call. */
  invoke(request: InvokeRequest, options?: RequestOptions): Promise<CallResult>;
  /** Runs a call from code: as `invoke`, but typed, and with no repeat guard and no size cap. */
  call<Args, Result>(
    tool: Tool<Args, Result>,
    args: NoInfer<Args>,
    context?: Context,
    options?: RequestOptions,
  ): Promise<CallResult<Result, Args>>;
  /** The tools that this caller may use. */
  list(context?: Context): Promise<ListedTool[]>;
  /** What a model is given. */
  offer(context?: Context, options?: OfferOptions): Promise<ListedTool[]>;
  search(text: string, context?: Context, options?: Pick<SearchOptions, "limit" | "onForbidden">): Promise<SearchHit[]>;
  /** The open approvals that `approver` may give. Default: the key's own caller. */
  approvals(options?: { approver?: Context; own?: boolean }): Promise<ApprovalRequest[]>;
  /** Undefined unless it is this caller's own, or theirs to give. */
  approval(approvalId: string, context?: Context): Promise<ApprovalRequest | undefined>;
  approve(approvalId: string, approver?: Context, options?: ApproveOptions): Promise<Decision>;
  reject(approvalId: string, approver?: Context, options?: RejectOptions): Promise<Decision>;
}

export function createClient(options: ClientOptions): ReachClient {
  const send = connect(options);

  async function run(path: string, request: InvokeRequest, isRead: boolean, signal?: AbortSignal): Promise<CallResult> {
    try {
      if (signal?.aborted) throw new Stop("cancelled", "The call was cancelled, and nothing was sent.");
      return await send<CallResult>(path, "call_id", { body: bodyOf(request), context: request.context, signal });
    } catch (error) {
      if (error instanceof Stop) return { ok: false, error: error.error, call_id: "" };
      if (!(error instanceof GatewayError)) throw error;
      return { ok: false, error: refusalOf(error) ?? unanswered(error, isRead, signal), call_id: "" };
    }
  }

  const decide =
    (action: string) =>
    async (id: string, context?: Context, { times, reason }: ApproveOptions & RejectOptions = {}) => {
      try {
        return await send<Decision>(`${approvalPath(id)}/${action}`, "ok", { body: { times, reason }, context });
      } catch (error) {
        if (!(error instanceof GatewayError)) throw error;
        // As with a local Reach, an id that names no approval is a wrong argument.
        const refusal = refusalOf(error.status === 404 ? new GatewayError(error.message, 400) : error);
        return { ok: false, error: refusal ?? unanswered(error, true) } as const;
      }
    };

  const tools = async <Item>(query: string, context?: Context) =>
    (await send<{ tools: Item[] }>(`/tools${query}`, "tools", { context })).tools;

  return {
    invoke: (request, { signal } = {}) => run("/tools/invoke", request, false, signal),
    call: (tool, args, context, { signal } = {}) =>
      run("/tools/call", { tool_name: tool.name, arguments: args, context }, tool.effect === "read", signal) as never,
    list: (context) => tools("", context),
    offer: (context, { tools: offer } = {}) => tools(`?offer=${offer ?? "auto"}`, context),
    async search(query, context, { limit, onForbidden } = {}) {
      const path = `/tools/search?${new URLSearchParams({ query, ...(limit !== undefined && { limit: `${limit}` }) })}`;
      const reply = await send<{ tools: SearchHit[]; forbidden?: true }>(path, "tools", { context });
      if (reply.forbidden) onForbidden?.();
      return reply.tools;
    },
    async requestApproval(request, { signal } = {}) {
      type Reply = { approval: ApprovalRequest | null };
      try {
        const asking = { body: bodyOf(request), context: request.context, signal };
        return (await send<Reply>("/approvals", "approval", asking)).approval ?? undefined;
      } catch (error) {
        // Arguments that cannot be sent need no approval. The call itself says what is wrong with them.
        if (error instanceof Stop) return undefined;
        throw error;
      }
    },
    approvals: async ({ approver: context, own = false } = {}) =>
      (await send<{ approvals: ApprovalRequest[] }>(`/approvals?own=${own}`, "approvals", { context })).approvals,
    approval: (id, context) =>
      send<ApprovalRequest>(approvalPath(id), "approval_id", { context }).catch((error: unknown) => {
        if (error instanceof GatewayError && error.status === 404) return undefined;
        throw error;
      }),
    approve: decide("approve"),
    reject: decide("reject"),
  };
}

/** Even escaped, `.` and `..` would be steps of the path, and an empty id would name the list. */
const approvalPath = (id: string): string => `/approvals/${/^\.*$/.test(id) ? "-" : encodeURIComponent(id)}`;

/** A model's text goes as it is, so that the gateway records even a malformed call. Throws a Stop. */
const bodyOf = ({ tool_name, tool_call_id, tools, arguments: given }: InvokeRequest) => ({
  tools,
  tool_name,
  tool_call_id,
  arguments: typeof given === "string" ? given : takeArguments(given, base64Of),
});

const base64Of = (bytes: Uint8Array): string => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/** `fetch` does not say whether a request left, so only what is safe to send again may be tried again. */
function unanswered({ message }: GatewayError, isSafe: boolean, signal?: AbortSignal): CallError {
  if (!isSafe) {
    const advice = "The call may have run. If it changes anything, check that before calling it again.";
    return { code: "outcome_unknown", message: `${message} ${advice}`, retryable: false };
  }
  if (signal?.aborted) return { code: "cancelled", message: "The call was cancelled.", retryable: false };
  return { code: "upstream_error", message, retryable: true };
}
