/** Who calls, and on what occasion. It comes from the host, never from the model. */
export interface Context {
  tenant_id?: string;
  user_id?: string;
  app_id?: string;
  roles?: readonly string[];
  session_id?: string;
  trace_id?: string;
  /** W3C Trace Context. The call joins that trace. */
  traceparent?: string;
  tracestate?: string;
  /** Names one write, so that it happens once however often it is asked for. */
  idempotency_key?: string;
  /** What the user last said, for `redirect`. */
  user_message?: string;
  /** Further owners whose resources the caller may reach under the scope `own`, and under `team`. */
  own_ids?: readonly (string | number)[];
  team_ids?: readonly (string | number)[];
  [key: string]: unknown;
}

/** An id as text. Anything but a text or an exact integer is no id. */
export function idOf(value: unknown): string | undefined {
  if (typeof value === "string") return value || undefined;
  return typeof value === "bigint" || Number.isSafeInteger(value) ? String(value) : undefined;
}
