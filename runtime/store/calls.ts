import type { CallDetail, Outcome } from "../contract/audit-record.js";
import { head } from "../util/text.js";
import type { Cipher, Sealed } from "./cipher.js";
import { placeholders, type Sql, type Statement } from "./database.js";
import { IS_OPEN } from "./writes.js";

/** What `sealed` holds. */
export interface SealedCall extends CallDetail {
  /** The ids in full, which the columns may have cut. */
  caller: { app?: string; user?: string };
  /** The values to mask when the record is shown. */
  sensitive: readonly string[];
}

export interface CallRow {
  id: string;
  started_at: number;
  ended_at: number;
  /** Null for a call that is a trace of its own, under its id. */
  trace_id: string | null;
  session_id: string | null;
  app_id: string | null;
  user_id: string | null;
  tool: string;
  outcome: Outcome;
  duration_ms: number;
  tokens: number;
  drifted: number;
  /** Set where a model's later call may have to find this one. */
  fingerprint: string | null;
  /** The caller, for a write that was claimed. */
  writer: string | null;
  settled: "applied" | "not_applied" | null;
  settled_by: string | null;
  sealed: Sealed;
}

const FIXED = ["id", "started_at", "trace_id", "session_id", "app_id", "user_id", "tool", "writer"] as const;
const CHANGING = ["ended_at", "outcome", "duration_ms", "tokens", "drifted", "fingerprint", "sealed"] as const;
export const COLUMNS = [...FIXED, ...CHANGING];
const UPSERT = `INSERT INTO reach_calls (${COLUMNS.join(", ")}) VALUES (${placeholders(COLUMNS.length)})
  ON CONFLICT (id) DO UPDATE SET ${CHANGING.map((column) => `${column} = excluded.${column}`).join(", ")}`;

/** Outside text as a column takes it: PostgreSQL refuses a NUL, and an index entry that is too long. */
export const label = (text: string): string => head(text, 256).replaceAll("\0", "\ufffd");

/** A record that is ready to be sealed and stored. */
export interface CallDraft {
  row: Omit<CallRow, "sealed" | "settled" | "settled_by">;
  /** A `SealedCall`. */
  json: string;
}

export function callStatement(cipher: Cipher, { row, json }: CallDraft): Statement {
  const params = COLUMNS.map((column) => {
    const value = column === "sealed" ? cipher.sealJson(row.id, json) : row[column];
    return typeof value === "string" ? label(value) : value;
  });
  return { sql: UPSERT, params };
}

export async function saveCall(tx: Sql, cipher: Cipher, draft: CallDraft): Promise<void> {
  await tx.run(UPSERT, callStatement(cipher, draft).params);
}

export async function findCall(sql: Sql, id: string): Promise<CallRow | undefined> {
  return (await sql.all<CallRow>("SELECT * FROM reach_calls WHERE id = $1", [label(id)]))[0];
}

export type RecentCall = Pick<CallRow, "id" | "started_at" | "ended_at" | "outcome" | "session_id">;

/** Newest first. */
export const recentCalls = (sql: Sql, fingerprint: string, since: number, limit: number) =>
  sql.all<RecentCall>(
    `SELECT id, started_at, ended_at, outcome, session_id FROM reach_calls
    WHERE fingerprint = $1 AND started_at > $2 ORDER BY started_at DESC LIMIT $3`,
    [fingerprint, since, limit],
  );

/** Whether a write of this caller ended after `since`, or is running. */
export async function hasWritten(sql: Sql, caller: string, since: number): Promise<boolean> {
  const rows = await sql.all(
    `SELECT 1 FROM reach_calls WHERE writer = $1 AND ended_at >= $2
    UNION ALL SELECT 1 FROM reach_writes WHERE ${IS_OPEN} AND caller = $1 AND state = 'running' AND lease_until >= $2 LIMIT 1`,
    [caller, since],
  );
  return rows.length > 0;
}

/** Whether a write of this caller succeeded after `since`. */
export async function hasSucceeded(sql: Sql, caller: string, since: number): Promise<boolean> {
  const query = "SELECT 1 FROM reach_calls WHERE writer = $1 AND ended_at > $2 AND outcome = 'ok' LIMIT 1";
  return (await sql.all(query, [caller, since])).length > 0;
}

export async function markSettled(tx: Sql, ids: readonly [string, string], as: string, by: string | undefined) {
  await tx.run("UPDATE reach_calls SET settled = $3, settled_by = $4 WHERE id IN ($1, $2)", [
    ...ids,
    as,
    by ? label(by) : null,
  ]);
}
