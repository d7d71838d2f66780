import { type Context, idOf } from "./context.js";

/** Whose a call is. Keys, repeats, doubts, approvals, stored results, jobs and personal limits all belong to one. */
export interface Caller {
  readonly tenant?: string;
  readonly app?: string;
  readonly user?: string;
  /** Only without a `user`, whose place it takes. */
  readonly session?: string;
}

type Ids = Pick<Context, "tenant_id" | "app_id" | "user_id" | "session_id">;

export function callerOf({ tenant_id, app_id, user_id, session_id }: Ids): Caller {
  const user = idOf(user_id);
  return { tenant: idOf(tenant_id), app: idOf(app_id), user, session: user ? undefined : idOf(session_id) };
}

export const isSameCaller = (a: Caller, b: Caller): boolean =>
  a.tenant === b.tenant && a.app === b.app && a.user === b.user && a.session === b.session;

/** The keys that tell callers and writes apart. */
const IDENTITY_KEYS = ["tenant_id", "app_id", "user_id", "session_id", "idempotency_key"] as const;
const BY_SPELLING = new Map(IDENTITY_KEYS.map((key) => [key.replace("_", ""), key]));

/** What is wrong with a context. An id that was not read would make two callers one, or a keyed write unkeyed. */
export function faultInContext(context: Context): string | undefined {
  for (const written of Object.keys(context)) {
    const meant = BY_SPELLING.get(written.toLowerCase().replace(/[-_\s]/g, ""));
    if (meant && meant !== written && context[written] !== undefined && context[meant] === undefined) {
      return `The host's context has "${written}". Did you mean "${meant}"?`;
    }
  }
  const unreadable = [...IDENTITY_KEYS, "trace_id"].find((key) => (context[key] ?? "") !== "" && !idOf(context[key]));
  if (unreadable) return `The host's context.${unreadable} must be a string.`;
  // Operators are held to their tenant by a column, which could not tell such ids apart.
  if (!/^[^\0\p{Surrogate}]*$/u.test(idOf(context.tenant_id) ?? "") || String(context.tenant_id).length > 256) {
    return "The host's context.tenant_id must be a text of at most 256 characters.";
  }
  return Array.isArray(context.roles ?? []) ? undefined : "The host's context.roles must be a list.";
}
