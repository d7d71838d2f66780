import type { TokenCredential } from "../../../runtime/contract/index.js";
import type { ApiOverrides } from "../../config/schema.js";
import { DEFAULT_CREDENTIAL } from "../../model/credentials.js";
import type { RawDocument, RawOperation, RawParameter, RawSecurityScheme } from "../../model/http/document.js";
import type { Spec } from "../../model/json-schema/spec.js";

import { list, record, text } from "../../support/source/raw.js";
import { compareText, defined } from "../../support/util.js";

import type { NamedUrl } from "../reader.js";
import { isNamesake, keyParameters } from "./implied-keys.js";
import type { DeclaredOperation } from "./paths.js";
import { upgradeScheme } from "./swagger2.js";

export interface Scheme {
  name: string;
  /** Lower is better. */
  rank: number;
  /** Undefined for basic authentication. */
  token?: Omit<TokenCredential, "type" | "token_env">;
  /** It is OAuth2 or OpenID Connect, so an operation can ask for scopes. */
  hasScopes?: true;
  /** Of its client credentials flow. */
  tokenUrl?: NamedUrl;
  /** Of its authorization code flow. */
  consent?: { tokenUrl: NamedUrl; authorizationUrl: string };
  /** The spec has it only as an ordinary parameter or body field, of this name. */
  impliedBy?: string;
}

const BEARER = { header: "Authorization", prefix: "Bearer " };

function readScheme(name: string, raw: RawSecurityScheme, spec: Spec): Scheme | undefined {
  const scheme = upgradeScheme(raw);
  const type = text(scheme.type)?.toLowerCase();
  const word = text(scheme.scheme) ?? "bearer";
  const key = text(scheme.name);
  if (type === "http" && /^basic$/i.test(word)) return { name, rank: 3 };
  if (type === "http" && !/^digest$/i.test(word)) {
    return { name, rank: 0, token: /^bearer$/i.test(word) ? BEARER : { ...BEARER, prefix: `${word} ` } };
  }
  if (type === "oauth2" || type === "openidconnect") {
    const { clientCredentials, authorizationCode } = record(scheme.flows);
    const tokenUrlOf = (flow: unknown): NamedUrl | undefined => {
      const url = text(record(flow).tokenUrl);
      return url
        ? { url, locate: () => spec.locate(spec.version === "2.0" ? raw : record(flow), "tokenUrl") }
        : undefined;
    };
    const [tokenUrl, authorizationUrl] = [
      tokenUrlOf(authorizationCode),
      text(record(authorizationCode).authorizationUrl),
    ];
    const consent = tokenUrl && authorizationUrl ? { tokenUrl, authorizationUrl } : undefined;
    return { name, rank: 0, token: BEARER, hasScopes: true, tokenUrl: tokenUrlOf(clientCredentials), consent };
  }
  if (type !== "apikey" || !key) return undefined;
  // A URL ends up in logs, so a header is better.
  if (scheme.in === "query" || scheme.in === "cookie") return { name, rank: 4, token: { [scheme.in]: key } };
  if (!/^authorization$/i.test(key)) return { name, rank: 2, token: { header: key } };
  return {
    name,
    rank: 1,
    token: defined({ header: key, prefix: prefixInProse(name, text(scheme.description) ?? "") }),
  };
}

const STATED_PREFIX =
  /(?:prepended|prefixed|preceded) (?:with|by) ["'`](\w+) ?["'`]|prefix ["'`](\w+) ?["'`]|(?:["'`]|authorization: )(bearer|token) [<{[$]/i;

/** Swagger 2.0 has no bearer scheme, so specs call the header an API key, and give its first word in a name or in prose. */
function prefixInProse(name: string, description: string): string | undefined {
  const stated = STATED_PREFIX.exec(description)?.slice(1).find(Boolean);
  const isBearer = /bearer/i.test(`${name} ${description}`) && !/\b(no|not|without)\b/i.test(description);
  return stated ? `${stated} ` : isBearer ? BEARER.prefix : undefined;
}

/** Gitea lists these among its ways to sign in, though they only say whom to act as, or add a one-time code. */
const isCompanion = ({ token }: Scheme): boolean => /^sudo$|-t?otp$/i.test(token?.header ?? token?.query ?? "");

function impliedScheme(parameter: RawParameter, hasTwin: boolean): Scheme {
  const name = String(parameter.name);
  const rank = /key$/i.test(name) ? 0 : /token$/i.test(name) ? 1 : 2;
  return {
    name: hasTwin ? `${name} in ${parameter.in}` : name,
    rank,
    token: { [String(parameter.in)]: name },
    impliedBy: name,
  };
}

const byRank = (a: Scheme, b: Scheme): number => a.rank - b.rank || compareText(a.name, b.name);

/** Whether the parameter lies where the scheme puts its secret. */
export function fills({ token, impliedBy }: Scheme, parameter: RawParameter): boolean {
  const { name, in: place } = parameter;
  if (impliedBy !== undefined && isNamesake(parameter)) return false;
  if (place === "header") return token?.header?.toLowerCase() === String(name).toLowerCase();
  return (place === "query" || place === "cookie" || place === "body") && token?.[place] === name;
}

/** The spec's ways to authenticate, the main one first. */
export function readSchemes(spec: Spec, operations: readonly DeclaredOperation[], overrides: ApiOverrides): Scheme[] {
  const declared = declaredSchemes(spec, operations);
  const keys = keyParameters(operations, spec, overrides, declared.length > 0);
  const hasTwin = (key: RawParameter): boolean =>
    [...declared, ...keys].some((other) => other !== key && other.name === key.name);
  const implied = keys
    .filter((key) => !declared.some((scheme) => fills(scheme, key) || (scheme.name === key.name && key.in !== "body")))
    .map((key) => impliedScheme(key, hasTwin(key)))
    .sort(byRank);
  const needsBearer =
    declared.length === 0 &&
    implied.length > 0 &&
    operations.some(({ parameters }) => parameters.some(({ name }) => /^authorization$/i.test(String(name))));
  return [...(needsBearer ? [{ name: DEFAULT_CREDENTIAL, rank: 0, token: BEARER }] : declared), ...implied];
}

function declaredSchemes(spec: Spec, operations: readonly DeclaredOperation[]): Scheme[] {
  const { root } = spec;
  const declared = spec.follow(
    spec.version === "2.0" ? root.securityDefinitions : record(root.components).securitySchemes,
  );
  const namesIn = (owners: readonly (RawDocument | RawOperation)[]): Set<string> =>
    new Set(owners.flatMap((owner) => list(owner.security).flatMap((way) => Object.keys(record(way)))));
  const [atRoot, inUse] = [namesIn([root]), namesIn(operations.map(({ raw }) => raw))];
  const standing = ({ name }: Scheme): number => (atRoot.has(name) ? 0 : inUse.has(name) ? 1 : 2);
  const ways = [root, ...operations.map(({ raw }) => raw)].flatMap((owner) => list(owner.security).map(record));
  const standsAlone = ({ name }: Scheme): boolean =>
    ways.every((way) => !(name in way) || Object.keys(way).length === 1);
  return Object.entries(declared)
    .flatMap(([name, raw]) => readScheme(name, spec.follow(raw), spec) ?? [])
    .filter((scheme) => !(isCompanion(scheme) && standsAlone(scheme)))
    .sort((a, b) => standing(a) - standing(b) || byRank(a, b));
}

const keyName = ({ token }: Scheme): string | undefined =>
  token?.header ?? token?.query ?? token?.cookie ?? token?.body;

/** The first scheme that takes the same secret: the same key in another place, or the bearer token for a `token`. */
export function firstTwin(scheme: Scheme, schemes: readonly Scheme[]): Scheme {
  const { impliedBy } = scheme;
  const isTwin = (other: Scheme): boolean =>
    keyName(other) === impliedBy || (impliedBy === "token" && other.token === BEARER);
  return (impliedBy !== undefined && schemes.find(isTwin)) || scheme;
}
