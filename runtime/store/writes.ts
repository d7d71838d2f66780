import type { Caller } from "../contract/caller.js";
import { label, labelOrNull } from "./calls.js";
import type { Sealed } from "./cipher.js";
import { placeholders, type Sql, type Statement } from "./database.js";

/** For this long, a model that asks for the same write again is taken to have forgotten the first. */
export const REPEAT_WINDOW_MS = 10 * 60_000;

/** `running` lasts only as long as the lease: after that, a write is `unknown`. */
export type WriteState = "running" | "unknown" | "succeeded" | "failed";

/** One intended change of an upstream. Its id is that of the call that first sent it. */
export interface WriteRow {
  id: string;
  /** The call that sent it last. */
  holder: string;
  tenant_id: string | null;
  tool: string;
  fingerprint: string;
  key_digest: string | null;
  upstream_key: string | null;
  state: WriteState;
  age_ms: number;
  ended_at: number | null;
  /** The result, once it has succeeded and until it is pruned. */
  sealed: Sealed | null;
}

/** The digests by which a write finds the earlier ones that bear on it. */
export interface WriteIdentity {
  caller: string;
  tool: string;
  fingerprint: string;
  keyDigest: string | null;
  /** What it updates. Null for a write that is no update. */
  resource: string | null;
}

export const IS_OPEN = "state IN ('running', 'unknown')";
const STATE = "CASE WHEN state = 'running' AND lease_until < $now THEN 'unknown' ELSE state END";
export const IS_UNKNOWN = `${IS_OPEN} AND ${STATE} = 'unknown'`;
const FIELDS = `id, holder, tenant_id, tool, fingerprint, key_digest, upstream_key, ${STATE} AS state,
  $now - started_at AS age_ms, ended_at, sealed FROM reach_writes`;

export const findWrite = async (sql: Sql, id: string): Promise<WriteRow | undefined> =>
  (await sql.all<WriteRow>(`SELECT ${FIELDS} WHERE id = $1`, [label(id)]))[0];

/** The write that this call sent, first or last. */
export async function writeOfCall(sql: Sql, callId: string): Promise<WriteRow | undefined> {
  const resumed = `SELECT ${FIELDS} WHERE ${IS_OPEN} AND holder = $1`;
  return (await findWrite(sql, callId)) ?? (await sql.all<WriteRow>(resumed, [label(callId)]))[0];
}

export const writesUnderKeys = (sql: Sql, keyDigests: readonly string[]) =>
  sql.all<WriteRow>(`SELECT ${FIELDS} WHERE key_digest IN (${placeholders(keyDigests.length)})`, keyDigests);

export const unknownWrites = (sql: Sql) =>
  sql.all<WriteRow>(`SELECT ${FIELDS} WHERE ${IS_UNKNOWN} ORDER BY started_at`);

export interface RelatedWrite extends WriteRow {
  /**
   * `key`: under the same idempotency key. `open`: the same write while it runs, and the caller's doubts with this
   * tool. `success`: the same write's latest success. `update`: anyone's latest update of the same resource.
   */
  relation: "key" | "open" | "success" | "update";
}

const LATEST = `ended_at > $now - ${REPEAT_WINDOW_MS} ORDER BY ended_at DESC, id DESC LIMIT 1`;

// One statement sees one moment. Of several, a write that ends between two could be missed by both.
const relatedWhere = (also: string) => `SELECT 'key' AS relation, ${FIELDS} WHERE key_digest = $4 ${also}
  UNION ALL SELECT 'open', ${FIELDS}
    WHERE ${IS_OPEN} AND caller = $1 AND tool = $2 AND (fingerprint = $3 OR ${STATE} = 'unknown') ${also}
  UNION ALL SELECT * FROM (SELECT 'success', ${FIELDS}
    WHERE fingerprint = $3 AND caller = $1 AND state = 'succeeded' ${also} AND ${LATEST}) AS successes
  UNION ALL SELECT * FROM (SELECT 'update', ${FIELDS}
    WHERE resource = $5 AND state IN ('succeeded', 'unknown') AND ${LATEST}) AS updates
  ORDER BY age_ms DESC`;
const RELATED = { all: relatedWhere(""), version1: relatedWhere("AND version = 1") };

/** Oldest first. Version 1 of the store recorded no tenant and no session, so its writes have digests without them. */
export const relatedWrites = (sql: Sql, write: WriteIdentity, among: keyof typeof RELATED) =>
  sql.all<RelatedWrite>(RELATED[among], [write.caller, write.tool, write.fingerprint, write.keyDigest, write.resource]);

/** A write as the call that sends it knows it. */
export interface HeldWrite extends WriteIdentity {
  id: string;
  holder: string;
  owner: Caller;
  upstreamKey: string | null;
}

/** The parameters `$1` to `$10` of `INSERT`. */
function paramsOf(write: HeldWrite) {
  const { id, holder, owner, caller, tool, fingerprint, keyDigest, resource, upstreamKey } = write;
  const [tenant, user] = [labelOrNull(owner.tenant), labelOrNull(owner.user)];
  return [id, holder, tenant, user, caller, tool, fingerprint, keyDigest, resource, upstreamKey];
}

const INSERT = `INSERT INTO reach_writes (id, holder, tenant_id, user_id, caller, tool, fingerprint, key_digest,
  resource, upstream_key, version, started_at, state, lease_until, ended_at, sealed)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 2, $now,`;

export const startWrite = (write: HeldWrite, leaseMs: number): Statement => ({
  sql: `${INSERT} 'running', $now + $11, NULL, NULL)`,
  params: [...paramsOf(write), leaseMs],
});

/** Takes a write in doubt to send it again. */
export const resumeWrite = ({ id, holder, keyDigest }: HeldWrite, leaseMs: number): Statement => ({
  sql: `UPDATE reach_writes SET holder = $2, state = 'running', lease_until = $now + $3,
    key_digest = COALESCE(key_digest, $4) WHERE id = $1 AND ${IS_OPEN}`,
  params: [id, holder, leaseMs, keyDigest],
});

/** False once the lease has run out. It never comes back then, since an operator may be settling the write. */
export async function renewLease(sql: Sql, { id, holder }: HeldWrite, leaseMs: number): Promise<boolean> {
  const held = `id = $1 AND holder = $2 AND ${STATE} = 'running'`;
  return (await sql.run(`UPDATE reach_writes SET lease_until = $now + $3 WHERE ${held}`, [id, holder, leaseMs])) > 0;
}

/**
 * Ends a write, and restores its row if a failover has lost the claim. A success counts whoever holds the write now,
 * and even after it was settled: it is known to have happened. A result brings its user back, for the next `forget`.
 */
export const endWrite = (write: HeldWrite, state: Exclude<WriteState, "running">, sealed: Uint8Array | null) => ({
  sql: `${INSERT} $11, 0, $now, $12) ON CONFLICT (id) DO UPDATE
    SET state = excluded.state, ended_at = excluded.ended_at, sealed = excluded.sealed,
      tenant_id = excluded.tenant_id, user_id = excluded.user_id
    WHERE excluded.state = 'succeeded' OR (reach_writes.holder = excluded.holder AND reach_writes.state = 'running')`,
  params: [...paramsOf(write), state, sealed],
});

/**
 * Records what became of a write whose state is `from`. With a result it was applied; without one it was not. `user` is
 * whose that result is, where an upstream gave it.
 */
export const settleWrite = (id: string, from: WriteState, sealed: Uint8Array | null, user?: string): Statement => ({
  sql: `UPDATE reach_writes SET state = $3, ended_at = $now, sealed = $4, user_id = COALESCE($5, user_id)
    WHERE id = $1 AND ${STATE} = $2`,
  params: [id, from, sealed ? "succeeded" : "failed", sealed, labelOrNull(user)],
});

/** A key that led to a success is remembered for ever, since forgetting it would let the write happen again. */
export async function pruneWrites(sql: Sql, before: number): Promise<void> {
  await sql.run(
    "DELETE FROM reach_writes WHERE ended_at < $1 AND (state = 'failed' OR (state = 'succeeded' AND key_digest IS NULL))",
    [before],
  );
  await sql.run("UPDATE reach_writes SET sealed = NULL WHERE ended_at < $1 AND sealed IS NOT NULL", [before]);
}
