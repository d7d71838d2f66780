import type { Api, Tool } from "./index.js";
import type { Output } from "./result.js";

/** A call that was stopped before anything was sent. */
export class Refusal extends Error {
  constructor(
    readonly code: "invalid_arguments" | "misconfigured",
    message: string,
    /** The operation's top-level argument at fault. The pipeline puts the caller's name for it before the message. */
    readonly argument?: string,
  ) {
    super(message);
  }
}

/** For a protocol without headers. The key would not arrive, yet the write would count as safe to send again. */
export function refuseKeyHeader({ name, idempotency }: Tool): void {
  if (idempotency && "header" in idempotency)
    throw new Refusal("misconfigured", `${name} sends no headers, so its idempotency must name a "field".`);
}

/** Credentials as they go on the wire. */
export interface Secrets {
  headers: Readonly<Record<string, string>>;
  query: Readonly<Record<string, string>>;
  cookies: Readonly<Record<string, string>>;
  /** Top-level fields of an HTTP body. */
  fields?: Readonly<Record<string, string>>;
  /** Each secret in each form that is sent, so that it can be scrubbed from replies and errors. */
  values: readonly string[];
  /** For a credential that signs: gives the request as it is sent. Only protocols over HTTP can use it. */
  sign?(request: Hop): Hop;
}

/** One HTTP request, exactly as it goes on the wire. */
export interface Hop {
  method: string;
  origin: string;
  /** With its query, already encoded. */
  path: string;
  /** By lower-case name. */
  headers: ReadonlyMap<string, string>;
  body?: string | Buffer;
}

export type Variables = Readonly<Record<string, string | undefined>>;

export interface Request {
  tool: Tool;
  api: Api;
  /** The operation's arguments: JSON, with a bigint for each integer beyond 2^53 and base64 for `format: byte`. */
  args: Readonly<Record<string, unknown>>;
  /** `REACH_NAME_URL` or the host's option, which wins over the catalog's URLs. */
  url?: string;
  /** The environment that Reach was given. Default `process.env`. */
  env?: Variables;
}

export interface Attempt {
  /** Ends the attempt, on a time-out or a cancellation. */
  signal: AbortSignal;
  /** The time left, for protocols that tell the upstream. */
  timeoutMs: number;
  secrets: Secrets;
  /** Headers of the pipeline's own, such as an idempotency key. They win over arguments. */
  headers: Readonly<Record<string, string>>;
  /** Asked just before the request's first byte leaves. If it says no, nothing may be sent. */
  mayBegin?: () => boolean;
}

export interface Answer {
  ok: true;
  /** The protocol's own word for the outcome: `200`, `OK`. */
  status: string;
  /** JSON with integers beyond 2^53 as decimal strings, a Download, or null for an empty reply. */
  data: unknown;
  /** What went wrong or was left out, beside partial data. */
  errors?: readonly string[];
  /**
   * The operation's arguments that change for the next page, as the upstream spelled them; null drops one.
   * For an object, it has the members that change.
   * It is empty where there is a next page that no argument leads to, and null on the last page.
   */
  next?: Readonly<Record<string, string | readonly string[] | Readonly<Record<string, string>> | null>> | null;
  /** What the result carries beside its data. */
  beside?: Pick<Output, "headers" | "status" | "unfinished">;
}

export interface Failure {
  ok: false;
  /** As in `Answer`, or a system error code such as `ECONNREFUSED`, or `ABORTED` when the signal ended it. */
  status: string;
  message: string;
  /** The upstream's own account, as bounded JSON. */
  details?: unknown;
  /** `no` only with proof: nothing was sent, or the upstream refused the request. */
  applied: "no" | "maybe";
  /** The upstream is down or busy, so the same request may succeed later. */
  transient: boolean;
  /**
   * What the pipeline treats apart: no reply came in time, the upstream asked for patience, or it is still working
   * on an earlier request with the same idempotency key.
   */
  kind?: "timeout" | "throttled" | "in_progress";
  retryAfterMs?: number;
  /** The upstream did not accept the credential. */
  unauthenticated?: true;
  /** The upstream said that the token lacks a scope. These are the ones that it named, if any. */
  missingScopes?: readonly string[];
}

/** The signal fired before anything was sent. */
export const NOT_BEGUN: Failure = {
  ok: false,
  status: "ABORTED",
  message: "The call ended before it was sent.",
  applied: "no",
  transient: true,
  kind: "timeout",
};

/** `mayBegin` said no. */
export const TOO_LATE: Failure = {
  ok: false,
  status: "TOO_LATE",
  message: "The write was not sent, because its claim on the store may have run out.",
  applied: "no",
  transient: true,
};

export type Reply = Answer | Failure;

/** Makes one attempt. It neither retries nor rejects. */
export type Send = (attempt: Attempt) => Promise<Reply>;

export interface Transport {
  /** It writes numbers as text, so its arguments hold a Numeral for each that has a spelling of its own. */
  keepsSpelling?: true;
  /** Builds the request without sending it. Throws a Refusal. */
  prepare(request: Request): Send;
  close(): Promise<void>;
}

export interface TransportOptions {
  maxReplyBytes: number;
  /** Its proxy settings, if it has any, win over those of `process.env`. */
  env?: Variables;
}
