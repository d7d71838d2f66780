import type { Context } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import type { ListedTool, OfferOptions } from "../../core/listing.js";
import type { ApprovalRequest, ApproveOptions, Decision } from "../../core/operator/approvals.js";
import type { CallOptions, InvokeRequest } from "../../core/options.js";
import type { Reach } from "../../reach.js";

/** What an adapter needs of Reach. A `Reach` in this process has it, and so has a gateway's client. */
export interface ToolService {
  offer(context?: Context, options?: OfferOptions): ListedTool[] | Promise<ListedTool[]>;
  invoke(request: InvokeRequest, options?: CallOptions): Promise<CallResult>;
  /** Sends no write. Gives the approval that the call would wait for, if the caller's own yes is enough. */
  requestApproval(request: InvokeRequest, options?: { signal?: AbortSignal }): Promise<ApprovalRequest | undefined>;
  approvals(options: { approver: Context; own?: boolean }): Promise<ApprovalRequest[]>;
  approve(approvalId: string, approver: Context, options?: ApproveOptions): Promise<Decision>;
  reject(approvalId: string, approver: Context): Promise<Decision>;
}

export const isLocal = (service: ToolService): service is Reach => "unwrap" in service;
