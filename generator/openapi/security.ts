import type { AuthChoices, Credential, TokenCredential } from "../../runtime/contract/index.js";
import { setOwn } from "../../runtime/json.js";
import { basicCredential, bearerCredential, clientCredential, DEFAULT_CREDENTIAL } from "../credentials.js";
import { words } from "../naming/words.js";
import type { NamedUrl } from "../reader.js";
import { list, type Raw, record, text, texts } from "../source/raw.js";
import { claim, compareText, digest, unique } from "../util.js";
import type { Spec } from "./spec.js";
import { upgradeScheme } from "./swagger2.js";

interface Scheme {
  name: string;
  /** Lower is better. */
  rank: number;
  /** Undefined for basic authentication. */
  token?: Omit<TokenCredential, "type" | "token_env">;
  tokenUrl?: NamedUrl;
}

const BEARER = { header: "Authorization", prefix: "Bearer " };

function readScheme(name: string, raw: Raw, spec: Spec): Scheme | undefined {
  const scheme = upgradeScheme(raw);
  const type = text(scheme.type)?.toLowerCase();
  const word = text(scheme.scheme) ?? "bearer";
  const key = text(scheme.name);
  if (type === "http" && /^basic$/i.test(word)) return { name, rank: 3 };
  if (type === "http" && !/^digest$/i.test(word)) {
    return { name, rank: 0, token: /^bearer$/i.test(word) ? BEARER : { ...BEARER, prefix: `${word} ` } };
  }
  if (type === "oauth2" || type === "openidconnect") {
    const flow = record(record(scheme.flows).clientCredentials);
    const url = text(flow.tokenUrl);
    const locate = () => spec.locate(spec.version === "2.0" ? raw : flow, "tokenUrl");
    return { name, rank: 0, token: BEARER, tokenUrl: url ? { url, locate } : undefined };
  }
  if (type !== "apikey" || !key) return undefined;
  // A URL ends up in logs, so a header is better.
  if (scheme.in === "query" || scheme.in === "cookie") return { name, rank: 4, token: { [scheme.in]: key } };
  return { name, rank: /^authorization$/i.test(key) ? 1 : 2, token: { header: key } };
}

/** Turns a spec's security schemes into credentials that are read from the environment. */
export class Security {
  readonly credentials: Record<string, Credential> = {};
  /** The credential that takes `REACH_NAME_TOKEN`. */
  readonly main: string;
  /** For operations that say nothing. */
  readonly auth: AuthChoices;
  readonly #schemes = new Map<string, Scheme>();
  readonly #prefixes = new Map<string, string>();

  constructor(spec: Spec, operations: readonly Raw[], envPrefix: string) {
    const { root } = spec;
    const declared = spec.follow(
      spec.version === "2.0" ? root.securityDefinitions : record(root.components).securitySchemes,
    );
    const namesIn = (owners: readonly Raw[]): Set<string> =>
      new Set(owners.flatMap((owner) => list(owner.security).flatMap((way) => Object.keys(record(way)))));
    const [atRoot, inUse] = [namesIn([root]), namesIn(operations)];
    const standing = ({ name }: Scheme): number => (atRoot.has(name) ? 0 : inUse.has(name) ? 1 : 2);
    const schemes = Object.entries(declared)
      .flatMap(([name, raw]) => readScheme(name, spec.follow(raw), spec) ?? [])
      .sort((a, b) => standing(a) - standing(b) || a.rank - b.rank || compareText(a.name, b.name));

    // Schemes that look the same on the wire take the same secret.
    const prefixByForm = new Map<string, string>();
    const taken = new Set<string>();
    const firstToken = schemes.find((scheme) => scheme.token);
    for (const scheme of schemes) {
      const form = JSON.stringify(scheme.token ?? "basic");
      const suffix =
        words(scheme.name)
          .join("_")
          .replace(/_?token$/, "") || digest(scheme.name, 6);
      const isPlain = !scheme.token || scheme === firstToken;
      const prefix =
        prefixByForm.get(form) ?? (isPlain ? envPrefix : claim(taken, `${envPrefix}_${suffix.toUpperCase()}`));
      prefixByForm.set(form, prefix);
      this.#prefixes.set(scheme.name, prefix);
      this.#schemes.set(scheme.name, scheme);
      this.#define(
        scheme.name,
        scheme.token ? { type: "token", token_env: `${prefix}_TOKEN`, ...scheme.token } : basicCredential(prefix),
      );
    }

    this.main = schemes[0]?.name ?? DEFAULT_CREDENTIAL;
    if (schemes.length === 0) this.#define(this.main, bearerCredential(envPrefix));
    this.auth = [[this.main], []];
    // At the root, an empty list is what generators write when nobody told them.
    if (list(root.security).length > 0) this.auth = this.choices(root.security);
  }

  choices(security: unknown): AuthChoices {
    if (!Array.isArray(security)) return this.auth;
    if (security.length === 0) return [[]];
    const usable = security.map(record).filter((way) => Object.keys(way).every((name) => this.#schemes.has(name)));
    if (usable.length === 0) return [[this.main], []];

    const order = [...this.#schemes.keys()];
    const position = (way: Raw): number =>
      Math.min(...Object.keys(way).map((name) => order.indexOf(name)), order.length);
    const ways = usable
      .sort((a, b) => position(a) - position(b) || Object.keys(a).length - Object.keys(b).length)
      .flatMap((way) => {
        const names = Object.keys(way).sort(compareText);
        return [names, names.map((name) => this.#clientCredential(name, texts(way[name])) ?? name)];
      });
    return [...new Map(ways.map((way) => [JSON.stringify(way), way])).values()];
  }

  /** Whether a parameter is one of the spec's credentials, declared again. */
  isCredential({ name, in: place }: Raw, auth: AuthChoices): boolean {
    if (place === "path") return false;
    return [...this.#schemes.values()].some((scheme) => {
      // A name such as `key` may be an ordinary parameter where the scheme is not in use.
      if (place === "header") return scheme.token?.header?.toLowerCase() === String(name).toLowerCase();
      return (
        (place === "query" || place === "cookie") && scheme.token?.[place] === name && auth.flat().includes(scheme.name)
      );
    });
  }

  get tokenUrls(): NamedUrl[] {
    return [...this.#schemes.values()].flatMap((scheme) => scheme.tokenUrl ?? []);
  }

  /** Each set of scopes gets a token of its own, since a client is refused scopes that it wasn't granted. */
  #clientCredential(name: string, wanted: readonly string[]): string | undefined {
    const tokenUrl = this.#schemes.get(name)?.tokenUrl;
    if (!tokenUrl) return undefined;
    const scopes = unique(wanted).sort(compareText);
    const key = [`${name} client`, ...scopes].join(" ");
    this.#define(key, {
      ...clientCredential(this.#prefixes.get(name) ?? "", tokenUrl.url),
      ...(scopes.length > 0 && { scopes }),
    });
    return key;
  }

  #define(name: string, credential: Credential): void {
    setOwn(this.credentials, name, credential);
  }
}
