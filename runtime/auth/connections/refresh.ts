import { randomUUID } from "node:crypto";
import { refreshTokenGrantRequest } from "oauth4webapi";
import {
  type ConnectionRow,
  findConnection,
  leaseConnection,
  markDead,
  releaseConnection,
  replaceTokens,
} from "../../store/connections.js";
import type { Sql, Statement } from "../../store/database.js";
import type { Store } from "../../store/store.js";
import { pause, pollingPauses } from "../../util/signals.js";
import { TokenRefused } from "../errors.js";
import { type OAuthClient, requestToken, type Token, targetOf } from "../oauth2/token-endpoint.js";
import type { Grant } from "./connection.js";
import { revoke } from "./revoke.js";

/** A process that dies during a refresh holds the others up for this long. One that lives extends it. */
const LEASE_MS = 10_000;
/** Some providers answer a wrong client secret as they do a dead grant, so a dead one is tried again now and then. */
const DEAD_MS = 60_000;

export const isDue = ({ state }: ConnectionRow, { renewAt = Number.POSITIVE_INFINITY }: Token): boolean =>
  state !== "live" || Date.now() >= renewAt;

export const isUsable = ({ state }: ConnectionRow, { expiresAt = Number.POSITIVE_INFINITY }: Token): boolean =>
  state === "live" && Date.now() < expiresAt;

/**
 * Gives a working token for a connection that is due, or undefined if its grant is dead. Only the holder of the lease
 * asks the provider: one that rotates refresh tokens takes a second use for theft, and ends the grant.
 */
export async function refresh(store: Store, client: OAuthClient, id: string): Promise<Token | undefined> {
  // Newer tokens may wait in this process's backlog, and then the row has a refresh token that is spent.
  const { db, cipher } = await store.open();
  const holder = randomUUID();
  for (const pauses = pollingPauses(); ; await pause(pauses.next().value, undefined)) {
    const row = await db.read((sql) => findConnection(sql, id));
    if (!row) return undefined;
    const grant = cipher.open<Grant>(id, row.sealed);
    const { token } = grant;
    const fallback = isUsable(row, token) ? token : undefined;
    if (!isDue(row, token) || token.refresh === undefined) return fallback;
    if (await db.transaction({}, (tx) => leaseConnection(tx, row, holder, LEASE_MS))) {
      return refreshUnderLease(store, client, { row, grant, holder, fallback });
    }
    if (fallback || row.state === "dead") return fallback;
  }
}

interface Lease {
  row: ConnectionRow;
  grant: Grant;
  holder: string;
  /** The old token, while it still works. */
  fallback?: Token;
}

async function refreshUnderLease(store: Store, client: OAuthClient, lease: Lease): Promise<Token | undefined> {
  const { row, grant, holder, fallback } = lease;
  const { db, cipher } = await store.connect();
  const write = (work: (sql: Sql) => Promise<unknown>) => db.transaction({}, work);
  const extend = () => write((tx) => leaseConnection(tx, row, holder, LEASE_MS)).catch(() => {});
  const heartbeat = setInterval(extend, LEASE_MS / 4);
  const { refresh: old = "", scopes } = grant.token;
  let token: Token;
  try {
    const additionalParameters = targetOf({ ...client.credential, audience: undefined });
    const fresh = await requestToken(client, (provider, asker, clientAuth, options) =>
      refreshTokenGrantRequest(provider, asker, clientAuth, old, { ...options, additionalParameters }),
    ).finally(() => clearInterval(heartbeat));
    token = { refresh: old, ...fresh, scopes };
  } catch (error) {
    // Providers have many words for a dead grant, and one for a client that they do not know.
    if (error instanceof TokenRefused && error.reason !== undefined && error.reason !== "invalid_client") {
      await write((tx) => markDead(tx, row, DEAD_MS));
      return undefined;
    }
    await write((tx) => releaseConnection(tx, row.id, holder));
    if (fallback) return fallback;
    throw error;
  }

  const version = randomUUID();
  const save = (): Statement => replaceTokens(row, version, cipher.seal(row.id, { ...grant, token }));
  const changed = await db
    .transaction({ durable: true }, (tx) => {
      const { sql, params } = save();
      return tx.run(sql, params);
    })
    // The old refresh token is spent, so the new one waits in memory while the store is down.
    .catch(() => store.record(() => [save()], { bytes: row.sealed.byteLength }));
  if (changed !== 0 || (await db.read((sql) => findConnection(sql, row.id)))) return token;
  // The user removed the connection meanwhile, and could revoke only the old tokens.
  await revoke(client, token);
  return undefined;
}
