import type { CredentialsHook } from "../auth/index.js";
import type { Usage } from "../contract/audit-record.js";
import type { Notice } from "../contract/console.js";
import type { Context } from "../contract/context.js";
import type { EmbedOption } from "../contract/embed.js";
import type { Catalog, Tool } from "../contract/index.js";
import type { TOOL_MODES } from "../contract/names.js";
import type { Transport } from "../contract/transport.js";

/** A call as a hook sees it. */
export interface CallRequest {
  tool: Tool;
  /** What will be sent, in the operation's own names: pinned values included, and large integers as strings. */
  arguments: Readonly<Record<string, unknown>>;
  /** The same for showing to a person: with secret fields masked, and invisible characters as escapes. */
  masked_arguments: Readonly<Record<string, unknown>>;
  context: Context;
  call_id: string;
  tool_call_id?: string;
  /** The run of the script that makes this call. */
  run_id?: string;
  signal?: AbortSignal;
}

/** Asks the caller. `true` is their yes and `false` their no; anything else leaves the approval open. */
export type ConfirmHook = (request: CallRequest) => boolean | undefined | Promise<boolean | undefined>;

/** Anything but `true` or `{ allow: true }` denies the call. `reason` goes to the model, and `rule` to the audit. */
export type Authorization = boolean | { allow: boolean; reason?: string; rule?: string };

export interface SummaryRequest {
  tool: string;
  /** The shaped result. */
  data: unknown;
  /** The room for the summary. */
  max_bytes: number;
  signal: AbortSignal;
}

/** Gives a summary, and with `usage` what it cost, for the audit. */
export type SummarizeHook = (
  request: SummaryRequest,
) => Promise<string | { text: string; usage?: Omit<Usage, "trace_id"> }>;

export type ToolMode = (typeof TOOL_MODES)[number];

/** What one run of a script may use. */
export interface ScriptLimits {
  /** Time spent in the script's own code. Default 10 s. */
  computeMs: number;
  /** After this it starts no more calls, and can be resumed. Default 2 minutes. */
  durationMs: number;
  /** Default 64 MiB. */
  memoryBytes: number;
  /** Default 1,000. */
  calls: number;
  /** Further calls wait their turn. Default 8. */
  callsInFlight: number;
  /** The arguments and results of all its calls together. Default 64 MiB. */
  dataBytes: number;
  /** What it returns, before the size cap. Default 1 MiB. */
  outputBytes: number;
}

export interface ReachOptions {
  catalog?: Catalog;
  /** Tools made with `defineTool`. */
  tools?: readonly Tool[];
  confirm?: ConfirmHook;
  /** Told of each new approval and each write in doubt. No call waits for it. If it throws, it is told again later. */
  onApproval?: (notice: Notice) => unknown;
  /** Where people open the console, for the links in notices. Default `REACH_CONSOLE_URL`. */
  consoleUrl?: string;
  /** The host's own rules for a call. It is asked after Reach's, so it can only refuse more. */
  authorize?: (request: CallRequest) => Authorization | Promise<Authorization>;
  /** The host's own rules for a tool as a whole: one that it does not allow is unlisted and refused. */
  allowTool?: (tool: Tool, context: Context) => boolean;
  credentials?: CredentialsHook<Context>;
  /** Your own page on which a user connects an account. A `connect_url` is this URL, a slash and the API's name. */
  connectUrl?: string;
  /** Writes the summaries of tools with `response_mode: summary`. Without it their results are capped. */
  summarize?: SummarizeHook;
  /** An embedding model, with which search ranks by meaning too. Default `REACH_EMBED_MODEL`, else none. */
  embed?: EmbedOption;
  /** `false` turns `run_script` off. An object changes its limits. */
  scripts?: boolean | Partial<ScriptLimits>;
  /** Stands in for the transport of every protocol, as in a replay. Tools written in code still run. */
  transport?: Transport;
  /** Base URLs by API name, or a function that gives one for each caller. They win over `REACH_NAME_URL`. */
  urls?: Readonly<Record<string, string>> | ((api: string, context: Context) => string | undefined);
  /** Default `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** The largest reply that is read from an upstream. Default 32 MiB. */
  maxReplyBytes?: number;

  /** A file, a PostgreSQL URL, or `:memory:`. Default `REACH_STORE`, else `.reach/reach.db`. */
  store?: string;
  /** The secret that encrypts the store. Default `REACH_KEY`, else a key file beside a local store. */
  key?: string;
  /** The key that `rotateKey` changes to. Every replica needs it beforehand. Default `REACH_NEW_KEY`. */
  newKey?: string;
  /** The most connections to a PostgreSQL store. Default `REACH_STORE_POOL_SIZE`, else 10. */
  storePoolSize?: number;
  /** How long an approval can be given and used. Default one hour. */
  approvalTtlMs?: number;
  /** How long after its process's last sign of life a running write is in doubt. Default 10 s. */
  leaseMs?: number;
  /** Told of faults that no result can carry, such as a record that waits for the store. Default: a process warning. */
  onError?: (error: Error) => void;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** For this call, instead of the option of `createReach`. */
  confirm?: ConfirmHook;
}

export interface InvokeOptions extends CallOptions {
  /** As `signal`, but a write that is already on its way runs to its end, so that its outcome is known. */
  withdraw?: AbortSignal;
}

/** A model's tool call. */
export interface InvokeRequest {
  tool_name: string;
  /** JSON text or an object. */
  arguments?: unknown;
  tool_call_id?: string;
  context?: Context;
  /** The paths of the result to keep. `unwrap` takes them from a `call_tool`. */
  select?: readonly string[];
  /** How the model was offered its tools. With `script`, `describe_tool` gives TypeScript declarations. */
  tools?: ToolMode;
}
