export { type BeginOptions, type Connection, ConnectionError, type Connections } from "./auth/connections/index.js";
export type { CredentialsHook, UserCredentials } from "./auth/index.js";
export type { SearchHit, SearchOptions } from "./builtins/search/search.js";
export type * from "./contract/audit-record.js";
export type { Notice } from "./contract/console.js";
export type { Context } from "./contract/context.js";
export type { EmbedFunction, EmbedOption, EmbedSettings } from "./contract/embed.js";
export type * from "./contract/index.js";
export type {
  CallError,
  CallResult,
  Cut,
  ErrorCode,
  Failed,
  ScriptReport,
  ScriptWrite,
  Succeeded,
  Truncation,
} from "./contract/result.js";
export { type Standalone, standaloneSchema } from "./contract/schema/standalone.js";
export type { Audit, DriftSummary, ReadOptions } from "./core/audit/audit.js";
export { type CodeTool, defineTool, type Invocation, type ToolDefinition, ToolError } from "./core/code/define.js";
export type { ListedTool, ListOptions, OfferOptions } from "./core/listing.js";
export { asOperator } from "./core/operator/actor.js";
export type {
  ApprovalListOptions,
  ApprovalOptions,
  ApprovalRequest,
  ApproveOptions,
  Decision,
  RejectOptions,
  WaitingWrite,
} from "./core/operator/approvals.js";
export type { SettleOptions } from "./core/operator/settle.js";
export type * from "./core/options.js";
export { createReach, type Reach } from "./reach.js";
export type { ToolSummary } from "./store/call-queries.js";
export { StoreError } from "./store/database.js";
export type { Erasure, Subject } from "./store/forget.js";
export type { Restoration } from "./store/restore.js";
export type { Rotation } from "./store/rotate.js";
export type { Json } from "./util/json.js";
