import { label, labelOrNull } from "./calls.js";
import type { Sealed } from "./cipher.js";
import { type Param, placeholders, type Sql, type Statement } from "./database.js";

export type ApprovalState = "pending" | "approved" | "rejected" | "spent";

export interface ApprovalDecision {
  /** Who answered. */
  user_id?: string;
  /** The account that ran the `reach` command in that person's name. */
  via?: string;
  decision: "approved" | "rejected";
  /** Why it was rejected. The model is told. */
  reason?: string;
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
  /** What the user last said, with this call's secrets masked. It may still hold those of another call. */
  user_message?: string;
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
  /** How many further calls of each of its tools were granted with the yes. */
  times?: number;
  /** The bindings of the grants that a yes may come with. */
  grants?: readonly string[];
  /** The script's run that waits for it. */
  run_id?: string;
  /** The calls that a yes to a script lets through, each once. */
  writes?: readonly SealedWrite[];
  /** In place of `masked_arguments`, version 1 of the store has the values to mask. */
  sensitive?: readonly string[];
}

/** A script's call that needs a yes: what an approval of its own would hold. */
export interface AskedWrite extends Pick<ApprovalRow, "binding" | "cause"> {
  grant?: string;
  detail: ApprovalDetail;
}

export type SealedWrite = Pick<ApprovalRow, "binding" | "cause"> &
  Pick<ApprovalDetail, "reason" | "tool" | "api" | "operation" | "arguments" | "masked_arguments" | "call_id">;

export interface ApprovalRow {
  id: string;
  /** A digest of the caller, the tool's definition and the final arguments. */
  binding: string;
  /** `tool`, `doubt`, or `repeat` with the id of the write that would be repeated. */
  cause: string;
  state: ApprovalState | "expired";
  created_at: number;
  expires_at: number;
  /** Set in a row that carries another's answer, to one of a script's writes or as a grant. Nobody is shown it. */
  parent_id: string | null;
  /** The call that was let through on it. */
  spent_by: string | null;
  sealed: Sealed;
}

const IS_OPEN = "state IN ('pending', 'approved')";
const SELECT = `SELECT id, binding, cause, created_at, expires_at, parent_id, spent_by, sealed,
  CASE WHEN ${IS_OPEN} AND expires_at <= $now THEN 'expired' ELSE state END AS state FROM reach_approvals`;

/** The requests, answers and grants that still hold for one call. */
export const liveApprovals = (sql: Sql, bindings: readonly string[]) =>
  sql.all<ApprovalRow>(
    `${SELECT} WHERE binding IN (${placeholders(bindings.length)}) AND expires_at > $now AND state <> 'spent'`,
    bindings,
  );

export const findApproval = async (sql: Sql, id: string): Promise<ApprovalRow | undefined> =>
  (await sql.all<ApprovalRow>(`${SELECT} WHERE id = $1 AND parent_id IS NULL`, [label(id)]))[0];

/** Null is a column without a value. */
export type ApprovalMatch = Partial<Record<"caller" | "tenant_id" | "user_id" | "kind", string | null>>;

/** One page of the approvals that fit any of the matches and have any of the states. */
export interface ApprovalQuery {
  matches: readonly ApprovalMatch[];
  states: readonly ApprovalRow["state"][];
  /** Without it, those that expire first come first, and only those that have not expired. */
  latestFirst?: boolean;
  after?: ApprovalRow;
  limit: number;
}

/** Each match has an index that ends in the state and the expiry, so no row is read in vain. */
export function selectApprovals(sql: Sql, { matches, states, latestFirst, after, limit }: ApprovalQuery) {
  const params: Param[] = [limit];
  const [order, beyond] = latestFirst ? ["expires_at DESC, id DESC", "<"] : ["expires_at, id", ">"];
  const [time, id] = after ? [params.push(after.expires_at), params.push(after.id)] : [];
  const rest = after
    ? [`expires_at ${beyond}= $${time} AND (expires_at ${beyond} $${time} OR id ${beyond} $${id})`]
    : [];
  const hasState = (state: ApprovalRow["state"]) =>
    state === "expired"
      ? "state = 'pending' AND expires_at <= $now"
      : `state = '${state}'${latestFirst ? "" : " AND expires_at > $now"}`;
  const queries = matches.flatMap((match, at) => {
    const conditions = Object.entries(match).map(([column, value]) =>
      value === null ? `${column} IS NULL` : `${column} = $${params.push(label(value))}`,
    );
    return states.map((state) => {
      const where = ["parent_id IS NULL", hasState(state), ...conditions, ...rest].join(" AND ");
      return `SELECT * FROM (${SELECT} WHERE ${where} ORDER BY ${order} LIMIT $1) AS ${state}${at}`;
    });
  });
  return sql.all<ApprovalRow>(`${queries.join(" UNION ")} ORDER BY ${order} LIMIT $1`, params);
}

/** The rows that carry an approval's answer to a script's writes, or as a grant. */
export const passedOnAnswers = (sql: Sql, parentId: string) =>
  sql.all<ApprovalRow>(`${SELECT} WHERE parent_id = $1`, [parentId]);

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
export const spendApprovals = (binding: string, callId: string | null = null): Statement => ({
  sql: `UPDATE reach_approvals SET state = 'spent', spent_by = $2 WHERE binding = $1 AND expires_at > $now AND ${IS_OPEN}`,
  params: [binding, callId],
});

/** Gives an approval's answer to the calls with another binding, for so many uses. */
export const passOnAnswer = (
  parentId: string,
  { id, binding, cause, uses }: Pick<ApprovalRow, "id" | "binding" | "cause"> & { uses: number },
  sealed: Uint8Array,
): Statement => ({
  sql: `INSERT INTO reach_approvals (id, binding, cause, uses, sealed, parent_id, caller, tenant_id, user_id, kind, state,
    created_at, expires_at) SELECT $2, $3, $4, $5, $6, id, caller, tenant_id, user_id, kind, state, created_at, expires_at
    FROM reach_approvals WHERE id = $1`,
  params: [parentId, id, binding, cause, uses, sealed],
});

export const spendGrant = (id: string): Statement => ({
  sql: "UPDATE reach_approvals SET uses = uses - 1, state = CASE WHEN uses > 1 THEN state ELSE 'spent' END WHERE id = $1",
  params: [id],
});

/** Ends the yeses that an approval has passed on, and that are not used yet. */
export const withdrawAnswers = (parentId: string): Statement => ({
  sql: `UPDATE reach_approvals SET state = 'spent' WHERE parent_id = $1 AND ${IS_OPEN}`,
  params: [parentId],
});

export async function pruneApprovals(sql: Sql, before: number): Promise<void> {
  await sql.run("DELETE FROM reach_approvals WHERE expires_at < $1", [before]);
}
