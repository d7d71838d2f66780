import { label, labelOrNull } from "./calls.js";
import type { Sealed } from "./cipher.js";
import type { Param, Sql, Statement } from "./database.js";

export type ApprovalState = "pending" | "approved" | "rejected" | "spent";

export interface ApprovalDecision {
  /** Who answered. */
  user_id?: string;
  /** The account that ran the `reach` command in that person's name. */
  via?: string;
  decision: "approved" | "rejected";
  at: string;
}

/** What an approval is for, and who has answered. */
export interface ApprovalDetail {
  kind: "confirm" | "dual";
  /** Why it is needed, in a sentence. */
  reason: string;
  tool: string;
  api: string;
  operation: string;
  description: string;
  /** What will be sent, in the operation's own names. */
  arguments: unknown;
  /** The same with its secret fields masked, where it has any. */
  masked_arguments?: unknown;
  tenant_id?: string;
  app_id?: string;
  user_id?: string;
  session_id?: string;
  trace_id: string;
  /** The call that asked first. */
  call_id: string;
  /** The model's call that a framework last put to the user under this approval. */
  tool_call_id?: string;
  decisions: ApprovalDecision[];
  /** In place of `masked_arguments`, version 1 of the store has the values to mask. */
  sensitive?: readonly string[];
}

export interface ApprovalRow {
  id: string;
  /** A digest of the caller, the tool's definition and the final arguments. */
  binding: string;
  /** `tool`, `doubt`, or `repeat` with the id of the write that would be repeated. */
  cause: string;
  state: ApprovalState | "expired";
  created_at: number;
  expires_at: number;
  sealed: Sealed;
}

const IS_OPEN = "state IN ('pending', 'approved')";
const SELECT = `SELECT id, binding, cause, created_at, expires_at, sealed,
  CASE WHEN ${IS_OPEN} AND expires_at <= $now THEN 'expired' ELSE state END AS state FROM reach_approvals`;

/** The requests and answers that still hold for one call. */
export const liveApprovals = (sql: Sql, binding: string) =>
  sql.all<ApprovalRow>(`${SELECT} WHERE binding = $1 AND expires_at > $now AND state <> 'spent'`, [binding]);

export const findApproval = async (sql: Sql, id: string): Promise<ApprovalRow | undefined> =>
  (await sql.all<ApprovalRow>(`${SELECT} WHERE id = $1`, [label(id)]))[0];

/** Null is a column without a value. */
export type ApprovalMatch = Partial<Record<"caller" | "tenant_id" | "user_id" | "kind", string | null>>;

/** The open approvals that fit any of the matches, oldest first. Each match has an index of its own to go by. */
export function openApprovals(
  sql: Sql,
  matches: readonly ApprovalMatch[],
  after: ApprovalRow | undefined,
  limit: number,
) {
  const params: Param[] = [after?.created_at ?? -1, after?.id ?? "", limit];
  const queries = matches.map((match, at) => {
    const conditions = Object.entries(match).map(([column, value]) =>
      value === null ? `AND ${column} IS NULL` : `AND ${column} = $${params.push(label(value))}`,
    );
    return `SELECT * FROM (${SELECT} WHERE ${IS_OPEN} AND expires_at > $now ${conditions.join(" ")}
      AND created_at >= $1 AND (created_at > $1 OR id > $2) ORDER BY created_at, id LIMIT $3) AS match${at}`;
  });
  return sql.all<ApprovalRow>(`${queries.join(" UNION ")} ORDER BY created_at, id LIMIT $3`, params);
}

export function insertApproval(
  {
    id,
    binding,
    cause,
    caller,
    ttlMs,
  }: Pick<ApprovalRow, "id" | "binding" | "cause"> & { caller: string; ttlMs: number },
  { tenant_id, user_id, kind }: ApprovalDetail,
  sealed: Uint8Array,
): Statement {
  return {
    sql: `INSERT INTO reach_approvals (id, binding, cause, caller, tenant_id, user_id, kind, sealed, state, created_at, expires_at)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'pending', $now, $now + $9)`,
    params: [id, binding, cause, caller, labelOrNull(tenant_id), labelOrNull(user_id), kind, sealed, ttlMs],
  };
}

// An approval changes only under the lock of its `binding`.

export const updateApproval = (id: string, state: ApprovalRow["state"], sealed: Uint8Array): Statement => ({
  sql: "UPDATE reach_approvals SET state = $2, sealed = $3 WHERE id = $1",
  params: [id, state, sealed],
});

/** One yes lets one call through, and ends every other request for that call. */
export const spendApprovals = (binding: string): Statement => ({
  sql: `UPDATE reach_approvals SET state = 'spent' WHERE binding = $1 AND expires_at > $now AND ${IS_OPEN}`,
  params: [binding],
});

export async function pruneApprovals(sql: Sql, before: number): Promise<void> {
  await sql.run("DELETE FROM reach_approvals WHERE expires_at < $1", [before]);
}
