import { callerOf, faultInContext } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { OAuth2Credential, Tool } from "../../contract/index.js";
import { labelOrNull } from "../../store/calls.js";
import type { Cipher } from "../../store/cipher.js";
import type { Owner } from "../../store/connections.js";
import { callerDigest } from "../../store/digests.js";
import { type OAuthClient, type Token, targetOf, tokenUrlOf } from "../oauth2/token-endpoint.js";

/** What a connection's row keeps encrypted. */
export interface Grant {
  token: Token;
  /** Those that the token counts as having. */
  scopes: string[];
  /** Those that were asked for and not granted. */
  withheld: string[];
}

/** Undefined for a context that names nobody: all such callers would share one account. Throws for a faulty one. */
export function ownerOf(cipher: Cipher, context: Context): Owner | undefined {
  const fault = faultInContext(context);
  if (fault) throw new TypeError(fault);
  const caller = callerOf(context);
  if ((caller.user ?? caller.session) === undefined) return undefined;
  return { caller: callerDigest(cipher, caller), tenant_id: caller.tenant ?? null, user_id: labelOrNull(caller.user) };
}

export const needsUser = (api: string): string =>
  `The API "${api}" is called with each user's own account, and the context has no user_id or session_id.`;

/** Tokens are found only for the provider and client that issued them, so a new address never gets the old one's. */
export function connectionId(cipher: Cipher, { caller }: Owner, client: OAuthClient): string {
  const { api, values, credential } = client;
  return cipher.digest("connection", caller, api.name, tokenUrlOf(client).href, values.client_id, targetOf(credential));
}

/** The scopes to ask for so that the tool can be called, or none if the grant has enough. */
export function scopesToAsk(
  credential: OAuth2Credential,
  tool: Tool,
  grant?: Pick<Grant, "scopes" | "withheld">,
): readonly string[] {
  // Which of the overrides' scopes this tool needs is not known, so only the API can say that one is missing.
  const held = [...(grant?.scopes ?? []), ...(credential.scopes ? (grant?.withheld ?? []) : [])];
  const sets = credential.scopes ? [credential.scopes] : (tool.scopes ?? []);
  return sets.some((set) => set.every((scope) => held.includes(scope))) ? [] : (sets[0] ?? []);
}

/**
 * A provider may leave out a scope that the user declined, or one that another implies, as GitHub's `repo` does
 * `public_repo`. The first is worth asking for again, and the second would never end. So each is asked for twice.
 */
export function grantOf(token: Token, asked: readonly string[], earlier?: Grant): Grant {
  // With nothing to refresh it by, `expires_in: 0` is some providers' word for never.
  const isLasting = token.refresh === undefined && token.renewAt === token.expiresAt;
  const granted = token.scopes ?? asked;
  const known = [
    ...(earlier?.withheld ?? []),
    ...(earlier?.scopes ?? []).filter((one) => !earlier?.token.scopes?.includes(one)),
  ];
  const left = asked.filter((scope) => !granted.includes(scope));
  return {
    token: { ...(isLasting ? { access: token.access } : token), scopes: [...granted] },
    scopes: [...granted, ...left.filter((scope) => known.includes(scope))],
    withheld: left.filter((scope) => !known.includes(scope)),
  };
}
