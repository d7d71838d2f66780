import type { AuthChoices, Credential } from "../../../runtime/contract/index.js";
import { setOwn } from "../../../runtime/util/json.js";
import { basicCredential, bearerCredential, clientCredential, DEFAULT_CREDENTIAL } from "../../model/credentials.js";
import type { RawParameter } from "../../model/http/document.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { words } from "../../model/naming/words.js";
import { flag, list, type Raw, record, texts } from "../../support/source/raw.js";
import { claim, compareText, digest, distinct, unique } from "../../support/util.js";
import type { NamedUrl, ReadContext } from "../reader.js";
import type { DeclaredOperation } from "./paths.js";
import { fills, firstTwin, readSchemes, type Scheme } from "./schemes.js";

/** Turns a spec's security schemes into credentials that are read from the environment. */
export class Security {
  readonly credentials: Record<string, Credential> = {};
  /** The credential that takes `REACH_NAME_TOKEN`. */
  readonly main: string;
  /** For operations that say nothing. */
  readonly auth: AuthChoices;
  readonly #schemes = new Map<string, Scheme>();
  readonly #prefixes = new Map<string, string>();
  readonly #atRoot: unknown;

  constructor(spec: Spec, operations: readonly DeclaredOperation[], { envPrefix, overrides }: ReadContext) {
    const schemes = readSchemes(spec, operations, overrides);
    // Schemes that look the same on the wire take the same secret.
    const prefixByForm = new Map<string, string>();
    const taken = new Set<string>();
    const firstToken = schemes.find((scheme) => scheme.token);
    for (const scheme of schemes) {
      const form = JSON.stringify(firstTwin(scheme, schemes).token ?? "basic");
      const suffix =
        words(scheme.impliedBy ?? scheme.name)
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

    this.#atRoot = spec.root.security;
    this.main = schemes[0]?.name ?? DEFAULT_CREDENTIAL;
    if (schemes.length === 0) this.#define(this.main, bearerCredential(envPrefix));
    for (const scheme of schemes) this.#defineConnection(scheme);
    this.auth = [[this.main], ...this.#withConnection([this.main]), []];
    // At the root, an empty list is what generators write when nobody told them.
    if (list(spec.root.security).length > 0) this.auth = this.#stated(spec.root.security);
  }

  /** An operation's alternatives: those that it states, with the keys that its parameters or its body's `fields` ask for. */
  choices(security: unknown, parameters: readonly RawParameter[], fields: () => readonly RawParameter[]): AuthChoices {
    let alternatives = this.#stated(security);
    let hasOptional = false;
    for (const scheme of this.#schemes.values()) {
      // Several schemes may share this header, so a parameter for it does not say which is meant.
      if (/^authorization$/i.test(scheme.token?.header ?? "")) continue;
      const isImplied = scheme.impliedBy !== undefined;
      const parameter = (scheme.token?.body ? fields() : parameters).find((one) => fills(scheme, one));
      if (!parameter || !(isImplied || this.isCredential(parameter, alternatives))) continue;
      const required = flag(parameter.required);
      // Optional keys stand in for each other, so the best one is enough.
      if (!required && (hasOptional || !isImplied)) continue;
      hasOptional ||= !required;
      // The key goes only where this operation takes it.
      const isElsewhere = (name: string): boolean =>
        isImplied && this.#schemes.get(name)?.impliedBy === scheme.impliedBy;
      const withKey = alternatives.map((alternative) =>
        unique([...alternative.filter((name) => !isElsewhere(name)), scheme.name]).sort(compareText),
      );
      alternatives = distinct(required && isImplied ? withKey : [...withKey, ...alternatives]);
    }
    return alternatives;
  }

  #stated(security: unknown): AuthChoices {
    if (!Array.isArray(security)) return this.auth;
    if (security.length === 0) return [[]];
    const usable = security
      .map(record)
      .filter((alternative) => Object.keys(alternative).every((name) => this.#schemes.has(name)));
    if (usable.length === 0) return [[this.main], []];

    const order = [...this.#schemes.keys()];
    const position = (alternative: Raw): number =>
      Math.min(...Object.keys(alternative).map((name) => order.indexOf(name)), order.length);
    const alternatives = usable
      .sort((a, b) => position(a) - position(b) || Object.keys(a).length - Object.keys(b).length)
      .flatMap((alternative) => {
        const names = Object.keys(alternative).sort(compareText);
        return [names, names.map((name) => this.#clientCredential(name, texts(alternative[name])) ?? name)];
      });
    // Last of those that send something, so that a token or a client that the operator has set goes on being used.
    const connections = usable.flatMap((alternative) => this.#withConnection(Object.keys(alternative)));
    return distinct([...alternatives, ...connections]).toSorted((a, b) => Number(!a.length) - Number(!b.length));
  }

  /** The alternative with a user's own account in it, if one of its schemes has a flow for that. */
  #withConnection(names: readonly string[]): string[][] {
    const connected = names.find((name) => this.#schemes.get(name)?.consent);
    // Google lists a scheme for each flow, side by side, and one token serves them all.
    const others = names.filter((name) => !this.#schemes.get(name)?.hasScopes);
    return connected === undefined ? [] : [[`${connected} user`, ...others].sort(compareText)];
  }

  #defineConnection({ name, consent }: Scheme): void {
    if (!consent) return;
    this.#define(`${name} user`, {
      ...clientCredential(this.#prefixes.get(name) ?? "", consent.tokenUrl.url),
      flow: "authorization_code",
      authorization_url: consent.authorizationUrl,
    });
  }

  /** The sets of OAuth2 scopes that an operation takes. Undefined where it takes no OAuth2 token. */
  scopes(security: unknown): string[][] | undefined {
    const sets = list(Array.isArray(security) ? security : this.#atRoot).flatMap((alternative) => {
      const scoped = Object.entries(record(alternative)).filter(([name]) => this.#schemes.get(name)?.hasScopes);
      return scoped.length > 0 ? [unique(scoped.flatMap(([, scopes]) => texts(scopes))).sort(compareText)] : [];
    });
    return sets.length > 0 ? distinct(sets) : undefined;
  }

  /** Whether a parameter is one of the spec's credentials, declared again. */
  isCredential(parameter: RawParameter, auth: AuthChoices): boolean {
    // A name such as `key` may be an ordinary parameter where the scheme is not in use.
    const applies = ({ name, impliedBy }: Scheme) =>
      impliedBy !== undefined || parameter.in === "header" || auth.flat().includes(name);
    return [...this.#schemes.values()].some((scheme) => fills(scheme, parameter) && applies(scheme));
  }

  get tokenUrls(): NamedUrl[] {
    return [...this.#schemes.values()].flatMap(({ tokenUrl, consent }) =>
      [tokenUrl ?? [], consent?.tokenUrl ?? []].flat(),
    );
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
