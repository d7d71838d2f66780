import type { Cipher, Sealed } from "./cipher.js";
import type { Sql } from "./database.js";

export type ApprovalState = "pending" | "approved" | "rejected" | "spent";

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
  app_id?: string;
  user_id?: string;
  session_id?: string;
  trace_id: string;
  /** The call that asked first. */
  call_id: string;
  decisions: { user_id?: string; decision: "approved" | "rejected"; at: string }[];
  sensitive: readonly string[];
}

export interface ApprovalRow {
  id: string;
  /** A digest of the caller, the tool's definition and the final arguments. */
  binding: string;
  /** `tool`, `doubt`, or `repeat` with the id of the write that would be repeated. */
  cause: string;
  state: ApprovalState;
  created_at: number;
  expires_at: number;
  sealed: Sealed;
}

export const liveApprovals = (sql: Sql, now: number, binding: string) =>
  sql.all<ApprovalRow>("SELECT * FROM reach_approvals WHERE binding = $1 AND expires_at > $2 AND state <> 'spent'", [
    binding,
    now,
  ]);

export const openApprovals = (sql: Sql, now: number) =>
  sql.all<ApprovalRow>(
    "SELECT * FROM reach_approvals WHERE expires_at > $1 AND state IN ('pending', 'approved') ORDER BY created_at",
    [now],
  );

export async function findApproval(sql: Sql, id: string): Promise<ApprovalRow | undefined> {
  return (await sql.all<ApprovalRow>("SELECT * FROM reach_approvals WHERE id = $1", [id]))[0];
}

export async function insertApproval(
  tx: Sql,
  cipher: Cipher,
  row: Omit<ApprovalRow, "sealed">,
  detail: ApprovalDetail,
) {
  const { id, binding, cause, state, created_at, expires_at } = row;
  const values = [id, binding, cause, state, created_at, expires_at, cipher.seal(id, detail)];
  await tx.run("INSERT INTO reach_approvals VALUES ($1, $2, $3, $4, $5, $6, $7)", values);
}

/** False if its state is no longer the one in `row`. */
export async function updateApproval(tx: Sql, row: ApprovalRow, state: ApprovalState, sealed: Uint8Array) {
  const sql = "UPDATE reach_approvals SET state = $3, sealed = $4 WHERE id = $1 AND state = $2";
  return (await tx.run(sql, [row.id, row.state, state, sealed])) > 0;
}

/** A yes to one call: a stored approval, or with no `id` the answer of the host's `confirm` hook. */
export interface Grant {
  binding: string;
  id?: string;
}

/** False if the approval has been spent, rejected or has expired. Other requests for the same call end with it. */
export async function spendApproval(tx: Sql, now: number, { binding, id }: Grant): Promise<boolean> {
  const spend = "UPDATE reach_approvals SET state = 'spent' WHERE expires_at > $1 AND";
  if (id !== undefined && (await tx.run(`${spend} id = $2 AND state = 'approved'`, [now, id])) === 0) return false;
  await tx.run(`${spend} binding = $2 AND state IN ('pending', 'approved')`, [now, binding]);
  return true;
}

export async function pruneApprovals(sql: Sql, before: number): Promise<void> {
  await sql.run("DELETE FROM reach_approvals WHERE expires_at < $1", [before]);
}
