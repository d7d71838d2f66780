import { NOT_BEGUN, type Secrets } from "../contract/transport.js";
import { createHttpClient } from "../net/client.js";
import { unlessAborted } from "../util/signals.js";
import { type Grant, requestToken, type Token, TokenUnavailable } from "./oauth2.js";

const MAX_TOKEN_REPLY_BYTES = 1024 * 1024;
const MAX_CACHED_TOKENS = 10_000;

const gaveUp = () =>
  new TokenUnavailable({ ...NOT_BEGUN, message: "The call ended while it waited for an OAuth2 token." });

interface Slot {
  token?: Token;
  pending?: Promise<Token>;
}

interface TokenCache {
  /** `drop` forgets this token, and not one that has replaced it meanwhile. */
  get(grant: Grant): Promise<{ secrets: Secrets; drop(): void }>;
  close(): Promise<void>;
}

/** Keeps each client's OAuth2 token, and renews it once for all the calls that are waiting. */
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

  async function renew(slot: Slot, grant: Grant): Promise<Token> {
    try {
      slot.token = await requestToken(client, grant);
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
        token = await unlessAborted(slot.pending, grant.signal, gaveUp);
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
