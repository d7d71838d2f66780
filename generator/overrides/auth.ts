import { SCHEMES, schemeOf } from "../../runtime/auth/schemes/index.js";
import type { Api, Credential, Tool } from "../../runtime/contract/index.js";
import { mapValues, own } from "../../runtime/util/json.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import type { ApiOverrides, AuthOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import { bearerCredential, DEFAULT_CREDENTIAL } from "../model/credentials.js";
import type { Operation, ReadApi } from "../readers/reader.js";
import { defined } from "../support/util.js";
import { specName } from "./argument-path.js";

type Adjustments = Omit<AuthOverrides, "type" | "replaces">;

const takes = (credential: Credential, key: string): boolean => schemeOf(credential).keys(credential).includes(key);

function adjusted(credential: Credential, changes: Adjustments, scope: Scope, keepsPrefix: boolean): Credential {
  for (const key of Object.keys(changes).filter((one) => !takes(credential, one))) {
    const usable = schemeOf(credential).keys(credential).join(", ");
    scope.at(key).error(`"${key}" does not apply to this kind of auth. Use ${usable}, or set "type".`);
  }
  const places = [changes.header, changes.query, changes.cookie, changes.body].filter((place) => place !== undefined);
  if (places.length > 1) scope.error('Give only one of "header", "query", "cookie" and "body".');
  if (changes.token_env && changes.token_file) scope.error('Give only one of "token_env" and "token_file".');
  if (credential.type !== "token" || places.length === 0) return { ...credential, ...changes };
  const isSameHeader =
    changes.header !== undefined && changes.header.toLowerCase() === credential.header?.toLowerCase();
  return defined({
    type: "token",
    token_env: credential.token_env,
    prefix: keepsPrefix || isSameHeader ? credential.prefix : undefined,
    ...changes,
  });
}

/** How one API authenticates: the spec's schemes, as far as the overrides leave them. */
export class Auth {
  readonly #read: ReadApi;
  #credentials: Record<string, Credential>;
  #choices: Api["auth"];
  /** The overrides replace the spec's schemes, for every operation that has any. */
  #isReplaced = false;
  readonly #replaces: string[];
  readonly #fixedHeaders: string[];

  constructor(read: ReadApi, overrides: ApiOverrides, envPrefix: string, scope: Scope) {
    this.#read = read;
    this.#credentials = { ...read.api.credentials };
    this.#choices = read.api.auth;
    this.#fixedHeaders = Object.keys(overrides.headers ?? {});
    this.#replaces = [overrides.auth?.replaces ?? []].flat();
    if (overrides.auth) this.#override(overrides.auth, envPrefix, scope.at("auth"));

    for (const [index, name] of this.#replaces.entries()) {
      const known = read.operations.flatMap((operation) =>
        Object.keys(operation.tool.input.properties).map((key) => specName(operation, key)),
      );
      if (!known.includes(name))
        scope.at("auth", "replaces", index).stale(`No operation has a parameter "${name}".${didYouMean(name, known)}`);
    }
    for (const header of this.#fixedHeaders.filter((name) => /^(authorization|cookie)$/i.test(name))) {
      scope
        .at("headers", header)
        .error('Fixed headers are written into the generated code. Use "auth" for a credential.');
    }
  }

  #override({ type, replaces: _, ...changes }: AuthOverrides, envPrefix: string, scope: Scope): void {
    const main = this.#read.mainCredential ?? DEFAULT_CREDENTIAL;
    const fromSpec = own(this.#credentials, main) ?? bearerCredential(envPrefix);
    const chosen = type ?? (changes.flow && "oauth2");
    if (chosen === undefined) {
      this.#adjust(main, fromSpec, changes, scope);
      return;
    }
    const scheme = Object.values(SCHEMES).find(({ types }) => types.includes(chosen));
    const start = scheme?.preset(chosen, envPrefix, [fromSpec, ...Object.values(this.#credentials)], changes);
    this.#isReplaced = true;
    this.#credentials = {};
    this.#choices = start && [[DEFAULT_CREDENTIAL]];
    if (!start) return;
    const credential = adjusted(start, changes, scope, changes.header !== undefined);
    const lacking = schemeOf(credential).lacks?.(credential);
    if (lacking) scope.stale(lacking);
    this.#credentials[DEFAULT_CREDENTIAL] = credential;
  }

  /** Changes the spec's main credential, or, where the keys are not for it, those that take them. */
  #adjust(main: string, fromSpec: Credential, changes: Adjustments, scope: Scope): void {
    const takesAll = (credential: Credential): boolean => Object.keys(changes).every((key) => takes(credential, key));
    if (!takesAll(fromSpec) && Object.values(this.#credentials).some(takesAll)) {
      this.#credentials = mapValues(this.#credentials, (one) =>
        takesAll(one) ? adjusted(one, changes, scope, false) : one,
      );
      return;
    }
    const changed = adjusted(fromSpec, changes, scope, false);
    // Schemes that shared the secret go on sharing it.
    const isSame = (other: Credential): boolean => JSON.stringify(other) === JSON.stringify(fromSpec);
    this.#credentials = { ...mapValues(this.#credentials, (one) => (isSame(one) ? changed : one)), [main]: changed };
    if (main === DEFAULT_CREDENTIAL) this.#choices = [[main]];
  }

  /** The tool's own alternatives, where they are not the API's. */
  of(operation: Operation): Tool["auth"] {
    const { auth } = operation.tool;
    const isPublic = auth?.every((names) => names.length === 0);
    if (this.#replaced(operation).length > 0 && isPublic) return undefined;
    return this.#isReplaced && !isPublic ? undefined : auth;
  }

  /** The arguments that a credential or a fixed header fills. */
  supplied(operation: Operation): string[] {
    const used = (this.of(operation) ?? this.#choices ?? [])
      .flat()
      .flatMap((name) => own(this.#credentials, name) ?? []);
    const taken = used.flatMap((credential) => schemeOf(credential).parameters?.(credential) ?? []);
    const filled = Object.entries(operation.sources ?? {}).filter(([, { name, place }]) => {
      if (place === undefined) return false;
      const names = [
        ...taken.filter((one) => one.place === place).map((one) => one.name),
        ...(place === "header" ? this.#fixedHeaders : []),
      ];
      return names.some((other) => (place === "header" ? other.toLowerCase() === name.toLowerCase() : other === name));
    });
    return [...filled.map(([argument]) => argument), ...this.#replaced(operation)];
  }

  #replaced(operation: Operation): string[] {
    if (this.#replaces.length === 0) return [];
    return Object.keys(operation.tool.input.properties).filter((name) =>
      this.#replaces.includes(specName(operation, name)),
    );
  }

  /** The API's keys, with only the credentials that these tools use. */
  forApi(tools: readonly Tool[]): Pick<Api, "credentials" | "auth"> {
    const auth = tools.some((tool) => !tool.auth) ? this.#choices : undefined;
    const used = new Set([auth ?? [], ...tools.map((tool) => tool.auth ?? [])].flat(2));
    const credentials = Object.entries(this.#credentials).filter(([name]) => used.has(name));
    return { credentials: credentials.length > 0 ? Object.fromEntries(credentials) : undefined, auth };
  }
}
