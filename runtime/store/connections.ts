import type { Sealed } from "./cipher.js";
import type { Sql, Statement } from "./database.js";

/** Whose row it is. `caller` is a digest; the other two let an operator forget a user. */
export interface Owner {
  caller: string;
  tenant_id: string | null;
  user_id: string | null;
}

/** A user's tokens for one API. */
export interface ConnectionRow extends Owner {
  id: string;
  api: string;
  /** New with each set of tokens, so that nothing learnt of the old ones is applied to them. */
  version: string;
  /** `stale`: the API refused the access token. `dead`: the provider refused the refresh token. */
  state: "live" | "stale" | "dead";
  connected_at: number;
  sealed: Sealed;
}

type Versioned = Pick<ConnectionRow, "id" | "version">;

export const findConnection = async (sql: Sql, id: string): Promise<ConnectionRow | undefined> =>
  (await sql.all<ConnectionRow>("SELECT * FROM reach_connections WHERE id = $1", [id]))[0];

export const connectionsOf = (sql: Sql, caller: string) =>
  sql.all<ConnectionRow>("SELECT * FROM reach_connections WHERE caller = $1 ORDER BY connected_at", [caller]);

export function putConnection(sql: Sql, row: Owner & Versioned & { api: string }, sealed: Uint8Array) {
  return sql.run(
    `INSERT INTO reach_connections (id, caller, tenant_id, user_id, api, version, state, holder, lease_until, connected_at, sealed)
    VALUES ($1, $2, $3, $4, $5, $6, 'live', '', 0, $now, $7)
    ON CONFLICT (id) DO UPDATE SET version = $6, state = 'live', holder = '', lease_until = 0, connected_at = $now, sealed = $7`,
    [row.id, row.caller, row.tenant_id, row.user_id, row.api, row.version, sealed],
  );
}

export const deleteConnections = (sql: Sql, caller: string, api: string) =>
  sql.all<ConnectionRow>("DELETE FROM reach_connections WHERE caller = $1 AND api = $2 RETURNING *", [caller, api]);

export const markStale = (sql: Sql, { id, version }: Versioned) =>
  sql.run("UPDATE reach_connections SET state = 'stale' WHERE id = $1 AND version = $2 AND state = 'live'", [
    id,
    version,
  ]);

/** Takes or extends the right to refresh these tokens. False if another process has it, or has replaced them. */
export async function leaseConnection(
  sql: Sql,
  { id, version }: Versioned,
  holder: string,
  ms: number,
): Promise<boolean> {
  const changed = await sql.run(
    `UPDATE reach_connections SET holder = $3, lease_until = $now + $4
    WHERE id = $1 AND version = $2 AND (holder = $3 OR lease_until <= $now)`,
    [id, version, holder, ms],
  );
  return changed > 0;
}

export const releaseConnection = (sql: Sql, id: string, holder: string) =>
  sql.run("UPDATE reach_connections SET holder = '', lease_until = 0 WHERE id = $1 AND holder = $2", [id, holder]);

/** Nobody tries these tokens again for `ms`. The row stays, so that a refresh that was only slow can still save its own. */
export const markDead = (sql: Sql, { id, version }: Versioned, ms: number) =>
  sql.run(
    "UPDATE reach_connections SET state = 'dead', holder = '', lease_until = $now + $3 WHERE id = $1 AND version = $2",
    [id, version, ms],
  );

/** Does nothing if the connection was removed or made anew meanwhile. */
export const replaceTokens = ({ id, version }: Versioned, next: string, sealed: Uint8Array): Statement => ({
  sql: `UPDATE reach_connections SET version = $3, state = 'live', holder = '', lease_until = 0, sealed = $4
    WHERE id = $1 AND version = $2`,
  params: [id, version, next, sealed],
});

/** A consent is a user's visit to a provider that has begun and not ended. Its id is a digest of the OAuth `state`. */
export async function insertConsent(
  sql: Sql,
  id: string,
  owner: Owner,
  ttlMs: number,
  sealed: Uint8Array,
): Promise<void> {
  await sql.run("DELETE FROM reach_consents WHERE expires_at <= $now");
  await sql.run(
    "INSERT INTO reach_consents (id, caller, tenant_id, user_id, expires_at, sealed) VALUES ($1, $2, $3, $4, $now + $5, $6)",
    [id, owner.caller, owner.tenant_id, owner.user_id, ttlMs, sealed],
  );
}

/** Gives it once, and only to its own caller. */
export async function takeConsent(sql: Sql, id: string, caller: string): Promise<Sealed | undefined> {
  const [row] = await sql.all<{ sealed: Sealed }>(
    "DELETE FROM reach_consents WHERE id = $1 AND caller = $2 AND expires_at > $now RETURNING sealed",
    [id, caller],
  );
  return row?.sealed;
}
