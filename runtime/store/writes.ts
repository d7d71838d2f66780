import type { Sealed } from "./cipher.js";
import type { Sql, Statement } from "./database.js";

/** For this long, a model that asks for the same write again is taken to have forgotten the first. */
export const REPEAT_WINDOW_MS = 10 * 60_000;

/** `running` lasts only as long as the lease: after that, a write is `unknown`. */
export type WriteState = "running" | "unknown" | "succeeded" | "failed";

/** One intended change of an upstream. Its id is that of the call that first sent it. */
export interface WriteRow {
  id: string;
  /** The call that sent it last. */
  holder: string;
  fingerprint: string;
  key_digest: string | null;
  upstream_key: string | null;
  state: WriteState;
  started_at: number;
  /** The result, once it has succeeded and until it is pruned. */
  sealed: Sealed | null;
}

export interface WriteIdentity {
  caller: string;
  tool: string;
  fingerprint: string;
  keyDigest: string | null;
}

/** Each query that uses these has the store's time as `$1`. */
const STATE = "CASE WHEN state = 'running' AND lease_until < $1 THEN 'unknown' ELSE state END";
const SELECT = `SELECT id, holder, fingerprint, key_digest, upstream_key, ${STATE} AS state, started_at, sealed FROM reach_writes`;
export const IS_OPEN = "state IN ('running', 'unknown')";
const IS_UNKNOWN = `${IS_OPEN} AND ${STATE} = 'unknown'`;

export const findWrite = async (sql: Sql, now: number, id: string): Promise<WriteRow | undefined> =>
  (await sql.all<WriteRow>(`${SELECT} WHERE id = $2`, [now, id]))[0];

export const writesWithKey = (tx: Sql, now: number, keyDigest: string) =>
  tx.all<WriteRow>(`${SELECT} WHERE key_digest = $2 ORDER BY started_at`, [now, keyDigest]);

/** The caller's writes with this tool that are running or in doubt. */
export const openWrites = (tx: Sql, now: number, { caller, tool }: WriteIdentity) =>
  tx.all<WriteRow>(`${SELECT} WHERE ${IS_OPEN} AND caller = $2 AND tool = $3 ORDER BY started_at`, [now, caller, tool]);

export async function lastSuccess(tx: Sql, now: number, fingerprint: string) {
  const [row] = await tx.all<WriteRow>(
    `${SELECT} WHERE fingerprint = $2 AND ended_at > $3 AND state = 'succeeded' ORDER BY ended_at DESC, started_at DESC LIMIT 1`,
    [now, fingerprint, now - REPEAT_WINDOW_MS],
  );
  return row;
}

export const unknownWrites = (tx: Sql, now: number) =>
  tx.all<WriteRow>(`${SELECT} WHERE ${IS_UNKNOWN} ORDER BY started_at`, [now]);

/** Who holds a write, and until when. */
export interface Lease {
  writeId: string;
  holder: string;
  until: number;
}

export async function startWrite(tx: Sql, now: number, lease: Lease, write: WriteIdentity, upstreamKey: string | null) {
  await tx.run(
    `INSERT INTO reach_writes (id, holder, caller, tool, fingerprint, key_digest, upstream_key, state, started_at, lease_until)
    VALUES ($1, $2, $3, $4, $5, $6, $7, 'running', $8, $9)`,
    [
      lease.writeId,
      lease.holder,
      write.caller,
      write.tool,
      write.fingerprint,
      write.keyDigest,
      upstreamKey,
      now,
      lease.until,
    ],
  );
}

/** Takes a write in doubt to send it again. False if it was settled, or its sender came back, in the meantime. */
export async function resumeWrite(tx: Sql, now: number, lease: Lease, keyDigest: string | null): Promise<boolean> {
  const changed = await tx.run(
    `UPDATE reach_writes SET holder = $3, state = 'running', lease_until = $4, key_digest = COALESCE(key_digest, $5)
    WHERE id = $2 AND ${IS_UNKNOWN}`,
    [now, lease.writeId, lease.holder, lease.until, keyDigest],
  );
  return changed > 0;
}

/** False once the write has been settled or taken by another call. */
export async function renewLease(sql: Sql, { writeId, holder, until }: Lease): Promise<boolean> {
  const held = "id = $1 AND holder = $2 AND state = 'running'";
  return (await sql.run(`UPDATE reach_writes SET lease_until = $3 WHERE ${held}`, [writeId, holder, until])) > 0;
}

/** A success counts whoever holds the write now, and even after it was settled: it is known to have happened. */
export const succeedWrite = (id: string, sealed: Uint8Array): Statement => ({
  sql: "UPDATE reach_writes SET state = 'succeeded', ended_at = $now, sealed = $2 WHERE id = $1",
  params: [id, sealed],
});

export const releaseWrite = (id: string, holder: string, state: "failed" | "unknown"): Statement => ({
  sql: "UPDATE reach_writes SET state = $3, ended_at = $now WHERE id = $1 AND holder = $2 AND state = 'running'",
  params: [id, holder, state],
});

/** False unless the write is still in doubt. With a result it was applied; without one it was not. */
export async function settleWrite(tx: Sql, now: number, id: string, sealed: Uint8Array | null): Promise<boolean> {
  const changed = await tx.run(
    `UPDATE reach_writes SET state = $3, ended_at = $1, sealed = $4 WHERE id = $2 AND ${IS_UNKNOWN}`,
    [now, id, sealed ? "succeeded" : "failed", sealed],
  );
  return changed > 0;
}

/** A key that led to a success is remembered for ever, since forgetting it would let the write happen again. */
export async function pruneWrites(sql: Sql, before: number): Promise<void> {
  await sql.run(
    "DELETE FROM reach_writes WHERE ended_at < $1 AND (state = 'failed' OR (state = 'succeeded' AND key_digest IS NULL))",
    [before],
  );
  await sql.run("UPDATE reach_writes SET sealed = NULL WHERE ended_at < $1 AND sealed IS NOT NULL", [before]);
}
