import type { CredentialsHook } from "./auth/index.js";
import type { Context } from "./context.js";
import type { Catalog, Tool } from "./contract/index.js";

/** A call as a hook sees it. */
export interface CallRequest {
  tool: Tool;
  /** What will be sent, in the operation's own names: pinned values included, and large integers as strings. */
  arguments: Readonly<Record<string, unknown>>;
  context: Context;
  call_id: string;
  tool_call_id?: string;
  signal?: AbortSignal;
}

/** Asks the caller. `true` is their yes and `false` their no; anything else leaves the approval open. */
export type ConfirmHook = (request: CallRequest) => boolean | undefined | Promise<boolean | undefined>;

export interface ReachOptions {
  catalog?: Catalog;
  /** Tools made with `defineTool`. */
  tools?: readonly Tool[];
  confirm?: ConfirmHook;
  credentials?: CredentialsHook<Context>;
  /** Base URLs by API name. They win over `REACH_NAME_URL`. */
  urls?: Readonly<Record<string, string>>;
  /** Default `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** The largest reply that is read from an upstream. Default 32 MiB. */
  maxReplyBytes?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** For this call, instead of the option of `createReach`. */
  confirm?: ConfirmHook;
}

/** A model's tool call. */
export interface InvokeRequest {
  tool_name: string;
  /** JSON text or an object. */
  arguments?: unknown;
  tool_call_id?: string;
  context?: Context;
}
