import type { Api, OAuth2Credential } from "../contract/index.js";
import { resolveAgainstApi } from "../http/base-url.js";
import { createHttpClient } from "../http/client.js";
import { decodeBody } from "../http/decode.js";
import { failureOf } from "../http/failure.js";
import { isRecord } from "../json.js";
import { type Failure, Refusal, type Secrets } from "../transport.js";
import { BEARER, basicSecrets, formsOf, NO_SECRETS, tokenSecrets } from "./secrets.js";

const TOKEN_TIMEOUT_MS = 30_000;
const MAX_TOKEN_REPLY_BYTES = 1024 * 1024;
const MAX_CACHED_TOKENS = 10_000;
const MAX_RENEWAL_LEAD_MS = 60_000;
/** For a token that does not say how long it lasts. A 401 renews it sooner. */
const DEFAULT_LIFETIME_S = 3600;

/** The token endpoint is down or slow. Nothing was sent to the API, so `failure` can stand for the attempt. */
export class TokenUnavailable extends Refusal {
  constructor(readonly failure: Failure) {
    super("misconfigured", failure.message);
  }
}

interface Grant {
  api: Api;
  url?: string;
  credential: OAuth2Credential;
  id: string;
  secret: string;
  signal: AbortSignal;
}

interface Token {
  secrets: Secrets;
  renewAt: number;
  expiresAt: number;
}

interface Slot {
  token?: Token;
  pending?: Promise<Token>;
}

export interface TokenCache {
  /** `drop` forgets this token, and not one that has replaced it meanwhile. */
  get(grant: Grant): Promise<{ secrets: Secrets; drop(): void }>;
  close(): Promise<void>;
}

export function createTokenCache(): TokenCache {
  const client = createHttpClient({ maxReplyBytes: MAX_TOKEN_REPLY_BYTES });
  const slots = new Map<string, Slot>();

  function slotFor({ api, url, credential, id, secret }: Grant): Slot {
    const key = JSON.stringify([api.name, url, credential.token_url, credential.scopes, id, secret]);
    const slot = slots.get(key) ?? {};
    // A Map keeps its insertion order, so the first key is the one unused for longest.
    slots.delete(key);
    slots.set(key, slot);
    if (slots.size > MAX_CACHED_TOKENS) slots.delete(slots.keys().next().value as string);
    return slot;
  }

  async function requestToken({ api, url, credential, id, secret }: Grant): Promise<Token> {
    const endpoint = resolveAgainstApi(credential.token_url, api, url);
    const form = new URLSearchParams({ grant_type: "client_credentials" });
    if (credential.scopes?.length) form.set("scope", credential.scopes.join(" "));
    const inBody = credential.client_auth === "body";
    if (inBody) {
      form.set("client_id", id);
      form.set("client_secret", secret);
    }
    // RFC 6749, 2.3.1: both are URL-encoded before they are joined.
    const login = inBody ? NO_SECRETS : basicSecrets(encodeURIComponent(id), encodeURIComponent(secret));
    const secrets = { ...login, values: [...login.values, ...formsOf(secret)] };

    const askedAt = Date.now();
    const received = await client.send(
      {
        method: "POST",
        origin: endpoint.origin,
        path: endpoint.pathname + endpoint.search,
        headers: new Map([
          ["accept", "application/json"],
          ["content-type", "application/x-www-form-urlencoded"],
        ]),
        body: form.toString(),
        tls: client.loadTls(api),
        redirects: "none",
      },
      // Other calls may be waiting for this token, so no one caller's signal ends the request.
      { signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS), secrets, headers: {} },
    );

    const noToken = `The API "${api.name}" got no OAuth2 token from ${endpoint.origin}.`;
    if ("ok" in received || received.status >= 300 || received.flaw) {
      const { unauthenticated: _, ...failure } = "ok" in received ? received : failureOf(received, secrets);
      const message = `${noToken} ${failure.message}`;
      if (failure.transient) throw new TokenUnavailable({ ...failure, message, applied: "no" });
      const check = `The operator must check ${credential.client_id_env} and ${credential.client_secret_env}.`;
      throw new Refusal("misconfigured", `${message} ${check}`);
    }
    const { data } = decodeBody(received);
    if (!isRecord(data) || typeof data.access_token !== "string" || data.access_token === "") {
      throw new Refusal("misconfigured", `${noToken} The reply has no access_token.`);
    }
    const seconds = Number(data.expires_in ?? Number.NaN);
    const lifetime = (seconds >= 0 ? seconds : DEFAULT_LIFETIME_S) * 1000;
    const bearer = tokenSecrets(data.access_token, BEARER, "The OAuth2 access token");
    return {
      secrets: { ...bearer, values: [...bearer.values, ...formsOf(secret)] },
      renewAt: askedAt + lifetime - Math.min(MAX_RENEWAL_LEAD_MS, lifetime / 4),
      expiresAt: askedAt + lifetime,
    };
  }

  async function renew(slot: Slot, grant: Grant): Promise<Token> {
    try {
      slot.token = await requestToken(grant);
    } catch (error) {
      // An early renewal that fails leaves a token that still works.
      if (!slot.token || Date.now() >= slot.token.expiresAt) throw error;
    } finally {
      slot.pending = undefined;
    }
    return slot.token;
  }

  return {
    async get(grant) {
      const slot = slotFor(grant);
      let { token } = slot;
      if (!token || Date.now() >= token.renewAt) {
        slot.pending ??= renew(slot, grant);
        token = await waitFor(slot.pending, grant.signal);
      }
      return {
        secrets: token.secrets,
        drop() {
          if (slot.token === token) slot.token = undefined;
        },
      };
    },
    close: client.close,
  };
}

function waitFor(pending: Promise<Token>, signal: AbortSignal): Promise<Token> {
  return new Promise((resolve, reject) => {
    const message = "The call ended while it waited for an OAuth2 token.";
    const giveUp = (): void =>
      reject(new TokenUnavailable({ ok: false, status: "ABORTED", message, applied: "no", transient: true }));
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    pending.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
