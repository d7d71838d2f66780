import type { TokenCredential } from "../contract/index.js";
import { Refusal, type Secrets } from "../contract/transport.js";
import { isCookieText, isHeaderText } from "../net/headers.js";
import { formsOf } from "../util/scrub.js";

export const NO_SECRETS: Secrets = { headers: {}, query: {}, cookies: {}, values: [] };

type Placement = Pick<TokenCredential, "header" | "query" | "cookie" | "body" | "prefix">;

export const BEARER: Placement = { header: "authorization", prefix: "Bearer " };

/** `source` names where the token came from, since a message may not show it. */
export function tokenSecrets(given: string, placement: Placement, source: string): Secrets {
  const { header = "authorization", query, cookie, body, prefix = "" } = placement;
  // Secrets are often stored with a final line break, or pasted with their prefix.
  const trimmed = given.trim();
  const token = prefix.endsWith(" ") && trimmed.startsWith(prefix) ? trimmed.slice(prefix.length) : trimmed;
  const sent = prefix + token;
  if (!(cookie === undefined ? isHeaderText(sent) : isCookieText(sent))) {
    throw new Refusal("misconfigured", `${source} holds a character that cannot be sent, such as a line break.`);
  }
  const values = formsOf(token);
  if (body !== undefined) return { ...NO_SECRETS, fields: { [body]: sent }, values };
  if (query !== undefined) {
    return { ...NO_SECRETS, query: { [query]: sent }, values: [...values, `${query}=${encodeURIComponent(sent)}`] };
  }
  if (cookie !== undefined) {
    return { ...NO_SECRETS, cookies: { [cookie]: sent }, values: [...values, `${cookie}=${sent}`] };
  }
  return { ...NO_SECRETS, headers: { [header.toLowerCase()]: sent }, values: prefix ? [...values, sent] : values };
}

export function basicSecrets(username: string, password: string): Secrets {
  const pair = `${username}:${password}`;
  const encoded = Buffer.from(pair).toString("base64");
  // Some APIs take their key as the user name, beside an empty or token password. Otherwise the name is honest data.
  const nameIsKey = password.length <= 1 || /^(?:x-oauth-basic|api_token)$/.test(password);
  return {
    ...NO_SECRETS,
    headers: { authorization: `Basic ${encoded}` },
    values: [`Basic ${encoded}`, encoded, pair, ...formsOf(nameIsKey ? username : password)],
  };
}

export function mergeSecrets(first: Secrets, second: Secrets): Secrets {
  if (first === NO_SECRETS) return second;
  return {
    headers: { ...first.headers, ...second.headers },
    query: { ...first.query, ...second.query },
    cookies: { ...first.cookies, ...second.cookies },
    ...((first.fields ?? second.fields) && { fields: { ...first.fields, ...second.fields } }),
    values: [...first.values, ...second.values],
    sign: first.sign ?? second.sign,
  };
}
