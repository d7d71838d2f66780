import { Refusal } from "../../contract/transport.js";
import { findConnection, markStale } from "../../store/connections.js";
import type { Store } from "../../store/store.js";
import { cached } from "../../util/values.js";
import type { OAuthClient, Token } from "../oauth2/token-endpoint.js";
import type { Authorizing } from "../schemes/scheme.js";
import { connectionId, type Grant, needsUser, ownerOf, scopesToAsk } from "./connection.js";
import { authRequired, type LinkSettings } from "./link.js";
import { isDue, refresh } from "./refresh.js";

/** The tokens of users who have connected their accounts. Each call reads the store, so a removal holds at once. */
export class ConnectedTokens {
  readonly #refreshing = new Map<string, Promise<Token | undefined>>();

  constructor(
    private readonly store: Store,
    private readonly links: LinkSettings,
  ) {}

  /** Undefined where the call may go without. Rejects with the Stop `auth_required`, or with a Refusal. */
  async tokenFor(client: OAuthClient, { request, isOptional }: Authorizing): Promise<Token | undefined> {
    const { api, tool, context, rejected, signal } = request;
    const { db, cipher } = await this.store.connect(signal);
    const owner = ownerOf(cipher, context);
    const row = owner && (await db.read((sql) => findConnection(sql, connectionId(cipher, owner, client)), { signal }));
    if (!row && isOptional && !rejected) return undefined;
    if (!owner) throw new Refusal("misconfigured", needsUser(api.name));

    const grant = row && cipher.open<Grant>(row.id, row.sealed);
    const scopes = rejected?.failure.missingScopes ?? scopesToAsk(client.credential, tool, grant);
    const connect = (why: string) => authRequired(request, { cipher, owner, scopes, why }, this.links);
    if (!row || !grant)
      throw await connect(`${tool.name} needs the user's own ${api.name} account, which is not connected.`);
    if (scopes.length > 0 || rejected?.failure.missingScopes) {
      throw await connect(`${tool.name} needs a permission that the user's ${api.name} account has not yet granted.`);
    }

    const wasRefused = rejected?.secrets.values.includes(grant.token.access);
    if (wasRefused) await db.transaction({ signal }, (tx) => markStale(tx, row));
    else if (!isDue(row, grant.token)) return grant.token;
    const token = await this.#refresh(client, row.id);
    if (token) return token;
    throw await connect(`The connection to the user's ${api.name} account has expired, or was revoked.`);
  }

  /** Once for all the calls that wait. No call's signal ends it: its reply holds the only good refresh token. */
  #refresh(client: OAuthClient, id: string): Promise<Token | undefined> {
    return cached(this.#refreshing, id, () =>
      refresh(this.store, client, id).finally(() => this.#refreshing.delete(id)),
    );
  }

  /** Waits until every new token is in the store. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#refreshing.values());
  }
}
