import type { Secrets } from "../../contract/transport.js";
import type { Token } from "./token-endpoint.js";

const MAX_CACHED_TOKENS = 10_000;
/** For a token that does not say how long it lasts. A 401 renews it sooner. */
const DEFAULT_LIFETIME_MS = 3_600_000;

interface Slot {
  token?: Token & { renewAt: number; expiresAt: number };
  pending?: Promise<Token>;
}

/** Keeps tokens in memory, and renews each once for all the calls that are waiting. */
export class TokenCache {
  readonly #slots = new Map<string, Slot>();

  /** `rejected` was refused by the upstream. If its token is still the cached one, that is dropped. */
  get(key: string, request: () => Promise<Token>, rejected?: Secrets): Token | Promise<Token> {
    const slot = this.#slotFor(key);
    if (slot.token && rejected?.values.includes(slot.token.access)) slot.token = undefined;
    if (slot.token && Date.now() < slot.token.renewAt) return slot.token;
    slot.pending ??= renew(slot, request).finally(() => {
      slot.pending = undefined;
    });
    return slot.pending;
  }

  #slotFor(key: string): Slot {
    const slot = this.#slots.get(key) ?? {};
    // A Map keeps its insertion order, so the first key is the one unused for longest.
    this.#slots.delete(key);
    this.#slots.set(key, slot);
    if (this.#slots.size > MAX_CACHED_TOKENS) this.#slots.delete(this.#slots.keys().next().value as string);
    return slot;
  }
}

async function renew(slot: Slot, request: () => Promise<Token>): Promise<Token> {
  try {
    const end = Date.now() + DEFAULT_LIFETIME_MS;
    slot.token = { renewAt: end, expiresAt: end, ...(await request()) };
  } catch (error) {
    // An early renewal that fails leaves a token that still works.
    if (!slot.token || Date.now() >= slot.token.expiresAt) throw error;
  }
  return slot.token;
}
