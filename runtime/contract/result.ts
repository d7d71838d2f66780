export const ERROR_CODES = [
  "unknown_tool",
  "invalid_arguments",
  "denied",
  "auth_required",
  "approval_required",
  "repeated_call",
  "redirected",
  "rate_limited",
  "circuit_open",
  "timeout",
  "upstream_error",
  "outcome_unknown",
  "cancelled",
  "misconfigured",
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

export interface CallError {
  code: ErrorCode;
  /** What happened, and what to do next. */
  message: string;
  /** The same call may succeed later. */
  retryable: boolean;
  /** The upstream's own word for the outcome, such as `404`. */
  status?: string;
  /** The upstream's own account. */
  details?: unknown;
  approval_id?: string;
  /** The script has stopped, and `run_script` goes on with it when it is given this. */
  run_id?: string;
  /** Where the user connects their own account. It is no credential: whoever opens it must prove to be the caller. */
  connect_url?: string;
  /** The result of the call that this one repeats. */
  previous?: CallResult;
  retry_after_ms?: number;
  /** The tool to call instead. */
  to?: string;
}

/** A list, text or object of which only `kept` of `total` items, characters or fields are shown from its start. */
export interface Cut {
  /** In `data`; empty for `data` itself. */
  path: string;
  kept: number;
  total: number;
}

export interface Truncation {
  message: string;
  cuts: Cut[];
  /** The fields of the items of the first list that was cut, as `select` takes them. */
  fields?: string[];
}

/** What a successful call gives. */
export interface Output<Data = unknown, Args = Record<string, unknown>> {
  data: Data;
  /** The reply's headers that a next call may need, such as `location`, by lower-case name. */
  headers?: Readonly<Record<string, string>>;
  /** The upstream's status, where it would have been a failure but for `accept_status`. */
  status?: string;
  /** The upstream accepted the request, and has not carried it out yet. This says so, for a model. */
  unfinished?: string;
  /** What went wrong or was left out, beside partial data. */
  errors?: readonly string[];
  /** The complete arguments of the call that gives the next page. */
  next_page?: Args;
  truncated?: Truncation;
  /** Only in the stored result, where `data` has secrets. A model gets it as `data`. */
  masked_data?: unknown;
  /** Only in the stored result. A model gets it as `data` where that is too large. */
  summary?: string;
  /** The upstream was down, and `data` comes from the named tool or from a fixed value. */
  fallback?: { tool?: string; reason: string };
}

export interface ScriptWrite {
  tool: string;
  /** As the script gave them, masked. */
  arguments?: unknown;
  /** `arguments` shows only the start of what was sent. */
  shortened?: true;
  call_id?: string;
  /** An earlier call had made it, and `skip_repeats` gave the script that one's result. */
  earlier?: true;
  /** It was accepted, or runs as a job, and is not carried out yet. */
  unfinished?: true;
  /** A long list ends with the number of each tool's further writes. */
  more?: number;
}

/** What a script's result has besides, whether it succeeded or not. */
export interface ScriptReport {
  /** The writes that the run has applied so far. */
  writes: ScriptWrite[];
  /** Those that may or may not have been applied. */
  in_doubt?: ScriptWrite[];
  /** What it gave to `console.log`. */
  logs?: string[];
}

export interface Succeeded<Data = unknown, Args = Record<string, unknown>>
  extends Output<Data, Args>,
    Partial<ScriptReport> {
  ok: true;
  /** This is the stored result of an earlier call with the same `idempotency_key`. */
  replayed?: true;
  call_id: string;
}

export interface Failed extends Partial<ScriptReport> {
  ok: false;
  error: CallError;
  call_id: string;
}

export type CallResult<Data = unknown, Args = Record<string, unknown>> = Succeeded<Data, Args> | Failed;

/** Thrown by a step to end the call with an error. */
export class Stop extends Error {
  readonly error: CallError;
  /** The rule that refused the call, for the audit. */
  rule?: string;

  constructor(code: ErrorCode, message: string, more: Partial<CallError> = {}) {
    super(message);
    this.error = { code, message, retryable: false, ...more };
  }

  by(rule: string): this {
    this.rule = rule;
    return this;
  }
}
