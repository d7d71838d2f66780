import type { Effect } from "./index.js";
import type { CallResult, ErrorCode } from "./result.js";
import type { Reply } from "./transport.js";

/** `running` is a write that is on its way. */
export type Outcome = "ok" | "running" | ErrorCode;

export interface AttemptRecord {
  status: string;
  /** From the start of the call. */
  start_ms: number;
  duration_ms: number;
  /** Only for a failure. */
  applied?: "no" | "maybe";
}

/** A place where a reply strayed from its spec. */
export interface Drift {
  path: string;
  kind: "unknown_field" | "missing_field" | "wrong_type" | "unknown_value";
  message: string;
}

/** The part of a record that is encrypted. */
export interface CallDetail {
  tool_call_id?: string;
  /** The call on whose behalf this one was made, such as the look-up of an owner. */
  parent_id?: string;
  /** The run of the script that made it. */
  run_id?: string;
  /** The paths of the result that the model asked for. */
  select?: readonly string[];
  api?: string;
  operation?: string;
  effect?: Effect;
  from_model: boolean;
  /** Its tool has `audit: metadata`, so no argument or reply was recorded. */
  metadata_only?: boolean;
  /** The keys that Reach itself reads, and no others: the host's own may hold credentials. */
  context: Readonly<Record<string, unknown>>;
  /** As the caller gave them. */
  arguments?: unknown;
  /** As they were sent, where that differs. */
  final_arguments?: unknown;
  /** The rule that refused the call, or the last one that allowed it. */
  rule?: string;
  /** Each rule that had a say, in order. */
  rules: readonly string[];
  approval?: { id?: string; by: readonly (string | undefined)[] };
  attempts: readonly AttemptRecord[];
  /** Milliseconds in each step. */
  steps: Readonly<Record<string, number>>;
  /** The upstream's last reply, unshaped. In the store, its `data` is left out where the result has the same. */
  reply?: Reply;
  /** Before the size cap. */
  result?: CallResult;
  drift?: readonly Drift[];
  /** Estimates of what the call cost a model. */
  tokens: { arguments: number; result: number };
}

export interface AuditRecord extends CallDetail {
  call_id: string;
  trace_id: string;
  session_id?: string;
  tenant_id?: string;
  app_id?: string;
  user_id?: string;
  /** When it began, in RFC 3339. */
  time: string;
  duration_ms: number;
  tool: string;
  outcome: Outcome;
  settled?: Settlement;
}

/** What an operator found out about a write in doubt. */
export interface Settlement {
  as: "applied" | "not_applied";
  by?: string;
  /** The account that ran the `reach` command in that person's name. */
  via?: string;
  /** The findings that this one replaced, oldest first. */
  amends?: (Omit<Settlement, "amends"> & { until: string })[];
}

/** What a model used in one step of a trace. */
export interface Usage {
  trace_id: string;
  tenant_id?: string;
  model?: string;
  input_tokens: number;
  output_tokens: number;
}

/** A trace's records, as `reach replay --export` prints them. */
export interface Trace {
  format_version: 1;
  trace_id: string;
  masked: boolean;
  calls: AuditRecord[];
  usage: (Usage & { time: string })[];
}

export interface AuditFilter {
  call_id?: string;
  trace_id?: string;
  session_id?: string;
  /** Null for the calls that have no tenant. */
  tenant_id?: string | null;
  app_id?: string;
  user_id?: string;
  tool?: string;
  /** `error` is any outcome but `ok` and `running`. */
  outcome?: Outcome | "error";
  since?: Date;
  until?: Date;
  /** Only calls whose reply strayed from its spec. */
  drifted?: boolean;
}
