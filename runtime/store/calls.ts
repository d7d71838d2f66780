import type { CallDetail, Outcome, Settlement } from "../contract/audit-record.js";
import type { Caller } from "../contract/caller.js";
import { head } from "../util/text.js";
import type { Cipher, Sealed } from "./cipher.js";
import { placeholders, type Sql, type Statement } from "./database.js";

/** What `sealed` holds. */
export interface SealedCall extends CallDetail {
  /** The ids in full, which the columns may have cut. */
  caller: Caller;
  /** The values to mask when the record is shown. */
  sensitive: readonly string[];
  /** As much of the reply as a model would get, in the reply's own layout, where that is not the result's data. */
  visible_reply?: unknown;
}

export interface CallRow {
  id: string;
  started_at: number;
  ended_at: number;
  /** Null for a call that is a trace of its own, under its id. */
  trace_id: string | null;
  session_id: string | null;
  tenant_id: string | null;
  app_id: string | null;
  user_id: string | null;
  tool: string;
  outcome: Outcome;
  duration_ms: number;
  tokens: number;
  drifted: number;
  /** Set where a model's later call may have to find this one. */
  fingerprint: string | null;
  /** A digest of a read's result, by which the same read later knows whether anything has changed. */
  answer: string | null;
  /** The caller, for a write that was claimed. */
  writer: string | null;
  settled: Settlement["as"] | null;
  settled_by: string | null;
  /** The rest of the `Settlement`, as JSON. */
  settlement: string | null;
  sealed: Sealed;
}

const FIXED = ["id", "started_at", "trace_id", "session_id", "tenant_id", "app_id", "tool", "writer"] as const;
const CHANGING = [
  // `forget` may have taken it from a call that was running, and must find what the call has recorded since.
  "user_id",
  "ended_at",
  "outcome",
  "duration_ms",
  "tokens",
  "drifted",
  "fingerprint",
  "answer",
  "sealed",
] as const;
export const COLUMNS = [...FIXED, ...CHANGING];
const UPSERT = `INSERT INTO reach_calls (${COLUMNS.join(", ")}) VALUES (${placeholders(COLUMNS.length)})
  ON CONFLICT (id) DO UPDATE SET ${CHANGING.map((column) => `${column} = excluded.${column}`).join(", ")}`;

/** Outside text as a column takes it: PostgreSQL refuses a NUL, and an index entry that is too long. */
export const label = (text: string): string => head(text, 256).replaceAll("\0", "\ufffd");

export const labelOrNull = (text: string | undefined): string | null => (text === undefined ? null : label(text));

/** A record that is ready to be sealed and stored. */
export interface CallDraft {
  row: Pick<CallRow, Exclude<(typeof COLUMNS)[number], "sealed">>;
  /** A `SealedCall`. */
  json: string;
}

export function saveCall(cipher: Cipher, { row, json }: CallDraft): Statement {
  const params = COLUMNS.map((column) => {
    const value = column === "sealed" ? cipher.sealJson(row.id, json) : row[column];
    return typeof value === "string" ? label(value) : value;
  });
  return { sql: UPSERT, params };
}

export async function findCall(sql: Sql, id: string): Promise<CallRow | undefined> {
  return (await sql.all<CallRow>("SELECT * FROM reach_calls WHERE id = $1", [label(id)]))[0];
}

export async function sizeOfCall(sql: Sql, id: string): Promise<number | undefined> {
  const query = "SELECT length(sealed) AS bytes FROM reach_calls WHERE id = $1";
  return (await sql.all<{ bytes: number }>(query, [label(id)]))[0]?.bytes;
}

export const markSettled = (ids: readonly [string, string], { as, by, ...rest }: Settlement): Statement => ({
  sql: "UPDATE reach_calls SET settled = $3, settled_by = $4, settlement = $5 WHERE id IN ($1, $2)",
  params: [...ids, as, labelOrNull(by), JSON.stringify(rest)],
});

export const settlementOf = ({ settled, settled_by, settlement }: CallRow): Settlement | undefined =>
  settled ? { as: settled, by: settled_by ?? undefined, ...JSON.parse(settlement ?? "{}") } : undefined;
