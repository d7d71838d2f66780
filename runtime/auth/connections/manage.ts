import { randomUUID } from "node:crypto";
import * as oauth from "oauth4webapi";
import type { Context } from "../../contract/context.js";
import { resolveAgainstApi } from "../../net/base-url.js";
import type { Cipher } from "../../store/cipher.js";
import {
  type ConnectionRow,
  connectionsOf,
  deleteConnections,
  findConnection,
  insertConsent,
  putConnection,
  takeConsent,
} from "../../store/connections.js";
import { didYouMean } from "../../util/suggest.js";
import { clip } from "../../util/text.js";
import { authorizationUrl } from "../oauth2/authorization.js";
import { type OAuthClient, partiesOf, requestToken, type Token, targetOf } from "../oauth2/token-endpoint.js";
import { type Use, usesIn, withClient } from "./clients.js";
import { connectionId, type Grant, grantOf, needsUser, ownerOf, scopesToAsk } from "./connection.js";
import { type BeginOptions, type Connection, ConnectionError, type ConnectionHost } from "./index.js";
import { readLink } from "./link.js";
import { isUsable } from "./refresh.js";
import { revoke } from "./revoke.js";

const CONSENT_TTL_MS = 600_000;

/** What `begin` leaves for `finish`, encrypted. */
interface Consent {
  /** The connection's id, which names the provider that the code may go to. */
  id: string;
  tool: string;
  scopes: string[];
  redirectUri: string;
  verifier: string;
}

export async function begin(host: ConnectionHost, api: string, context: Context, { redirectUri, link }: BeginOptions) {
  const uses = usesOf(host, api);
  const { db, cipher } = await host.store.connect();
  const owner = ownerOf(cipher, context);
  if (!owner) throw new ConnectionError("wrong_user", needsUser(api));
  const wanted = link === undefined ? undefined : readLink(cipher, owner, api, link);
  if (link !== undefined && !wanted) {
    throw new ConnectionError(
      "wrong_user",
      "This link was made for somebody else, or is not whole. Ask for one of your own.",
    );
  }
  const use = uses.find(({ tool }) => tool.name === wanted?.tool) ?? uses[0];

  return withClient(host, use, context, async (client) => {
    const { credential, values, url } = client;
    const id = connectionId(cipher, owner, client);
    const row = await db.read((sql) => findConnection(sql, id));
    // A new grant replaces the old one, so it must cover what that did.
    const held = row ? cipher.open<Grant>(id, row.sealed).scopes : [];
    const needed = wanted?.scopes ?? scopesForAll(uses.filter((one) => one.credential === credential));
    const scopes = [...new Set([...(credential.scopes ?? []), ...held, ...needed])];
    const [state, verifier] = [oauth.generateRandomState(), oauth.generateRandomCodeVerifier()];
    const page = await authorizationUrl(
      resolveAgainstApi(credential.authorization_url ?? "", use.api, url),
      { client_id: values.client_id ?? "", redirect_uri: redirectUri, scopes, state, verifier },
      { ...credential.authorization_params, ...targetOf(credential) },
    );
    const consent: Consent = { id, tool: use.tool.name, scopes, redirectUri, verifier };
    const key = cipher.digest("consent", state);
    await db.transaction({}, (tx) => insertConsent(tx, key, owner, CONSENT_TTL_MS, cipher.seal(key, consent)));
    return page;
  });
}

function usesOf(host: ConnectionHost, name: string): [Use, ...Use[]] {
  const all = usesIn(host);
  const [first, ...rest] = all.filter(({ api }) => api.name === name);
  if (first) return [first, ...rest];
  const hint = didYouMean(name, [...new Set(all.map(({ api }) => api.name))]);
  const advice = hint || " An API gets them with auth: { flow: authorization_code } in the overrides.";
  throw new ConnectionError("unknown_api", `No API "${clip(name, 80)}" has accounts to connect.${advice}`);
}

function scopesForAll(uses: readonly Use[]): string[] {
  const scopes: string[] = [];
  for (const { credential, tool } of uses) scopes.push(...scopesToAsk(credential, tool, { scopes, withheld: [] }));
  return scopes;
}

export async function finish(host: ConnectionHost, callbackUrl: string | URL, context: Context): Promise<Connection> {
  const { pathname, searchParams } = new URL(callbackUrl, "http://localhost");
  const { db, cipher } = await host.store.connect();
  const owner = ownerOf(cipher, context);
  const key = cipher.digest("consent", searchParams.get("state") ?? "");
  const sealed = owner && (await db.transaction({}, (tx) => takeConsent(tx, key, owner.caller)));
  const consent = sealed && cipher.open<Consent>(key, sealed);
  const use = consent && usesIn(host).find(({ tool }) => tool.name === consent.tool);
  const unknown = () =>
    new ConnectionError(
      "unknown_state",
      "This attempt has expired, was finished already, or is not yours. Open your link again.",
    );
  // Another provider's answer comes to another path. A proxy may have taken the start off it.
  if (!owner || !consent || !use || !new URL(consent.redirectUri).pathname.endsWith(pathname)) throw unknown();

  return withClient(host, use, context, async (client) => {
    const { id } = consent;
    if (connectionId(cipher, owner, client) !== id) throw unknown();
    const token = await redeem(client, searchParams, consent);
    const row = await db.transaction({ durable: true }, async (tx) => {
      const earlier = await findConnection(tx, id);
      const grant = grantOf(token, consent.scopes, earlier && cipher.open<Grant>(id, earlier.sealed));
      await putConnection(tx, { ...owner, id, api: use.api.name, version: randomUUID() }, cipher.seal(id, grant));
      return (await findConnection(tx, id)) as ConnectionRow;
    });
    return shown(cipher, row);
  });
}

async function redeem(client: OAuthClient, query: URLSearchParams, { redirectUri, verifier }: Consent): Promise<Token> {
  const [code, error] = [query.get("code"), query.get("error")];
  if (!code || error) {
    const reason = clip((error ?? "no code").replace(/[^\w ]/g, ""), 60);
    throw new ConnectionError("declined", `${client.api.name} did not give access (${reason}).`);
  }
  // The state has been checked, and a spec does not name the issuer that `iss` would be compared with.
  const callback = oauth.validateAuthResponse(
    ...partiesOf(client),
    new URLSearchParams({ code }),
    oauth.skipStateCheck,
  );
  const additionalParameters = targetOf({ ...client.credential, audience: undefined });
  return requestToken(client, (provider, asker, clientAuth, options) =>
    oauth.authorizationCodeGrantRequest(provider, asker, clientAuth, callback, redirectUri, verifier, {
      ...options,
      additionalParameters,
    }),
  );
}

function shown(cipher: Cipher, row: ConnectionRow): Connection {
  const { token } = cipher.open<Grant>(row.id, row.sealed);
  const works = isUsable(row, token) || (row.state !== "dead" && token.refresh !== undefined);
  const connected_at = new Date(row.connected_at).toISOString();
  return { api: row.api, state: works ? "connected" : "expired", scopes: token.scopes ?? [], connected_at };
}

export async function list(host: ConnectionHost, context: Context): Promise<Connection[]> {
  const { db, cipher } = await host.store.connect();
  const owner = ownerOf(cipher, context);
  const rows = owner ? await db.read((sql) => connectionsOf(sql, owner.caller)) : [];
  const byApi = new Map<string, Connection>();
  for (const { api } of usesIn(host)) byApi.set(api.name, { api: api.name, state: "none", scopes: [] });
  for (const row of rows) byApi.set(row.api, shown(cipher, row));
  return [...byApi.values()];
}

export async function remove(host: ConnectionHost, api: string, context: Context) {
  const { db, cipher } = await host.store.connect();
  const owner = ownerOf(cipher, context);
  const rows = owner ? await db.transaction({ durable: true }, (tx) => deleteConnections(tx, owner.caller, api)) : [];
  const uses = new Map(usesIn(host).flatMap((use) => (use.api.name === api ? [[use.credential, use]] : [])));
  let revoked = 0;
  for (const use of owner && rows.length > 0 ? uses.values() : []) {
    // The tokens are erased whatever the provider says. Each goes back only to the one that issued it.
    await withClient(host, use, context, async (client) => {
      const row = owner && rows.find(({ id }) => id === connectionId(cipher, owner, client));
      if (row && (await revoke(client, cipher.open<Grant>(row.id, row.sealed).token))) revoked++;
    }).catch((error: unknown) => {
      if (!(error instanceof ConnectionError)) throw error;
    });
  }
  return { removed: rows.length > 0, revoked: rows.length > 0 && revoked >= rows.length };
}
