import type { Authenticator } from "../auth/index.js";
import type { Context } from "../contract/context.js";
import type { Api, Policy } from "../contract/index.js";
import { Stop } from "../contract/result.js";
import type { Transport } from "../contract/transport.js";
import { locationOf, storeOf } from "../store/location.js";
import { Store } from "../store/store.js";
import { type Protocol, TRANSPORTS } from "../transports/index.js";
import { own } from "../util/json.js";
import { cached } from "../util/values.js";
import { Breaker } from "./breaker.js";
import type { ReachOptions } from "./options.js";
import { Registry } from "./registry.js";

const DEFAULT_MAX_REPLY_BYTES = 32 * 2 ** 20;

/** What the calls of one Reach share. */
export class Services {
  /** Work that must end while the store and the transports are still open. */
  readonly beforeClose: (() => Promise<void>)[] = [];
  readonly registry: Registry;
  readonly policy: Policy;
  readonly store: Store;
  readonly #breakers = new Map<string, Breaker>();
  #authenticator?: Promise<Authenticator<Context>>;
  readonly #env: NonNullable<ReachOptions["env"]>;
  readonly #transports = new Map<Protocol, Promise<Transport>>();

  constructor(readonly options: ReachOptions) {
    this.#env = options.env ?? process.env;
    this.registry = new Registry(options.catalog, options.tools ?? []);
    this.policy = options.catalog?.policy ?? {};
    const location = locationOf(storeOf(options));
    const key = (options.key ?? this.#env.REACH_KEY)?.trim() || undefined;
    const { REACH_STORE_POOL_SIZE: size } = this.#env;
    const poolSize = options.storePoolSize ?? (size ? Number(size) : undefined);
    this.store = new Store({ location, secret: key, poolSize }, (error) => this.report(error));
  }

  report(error: unknown): void {
    const { onError = (fault: Error) => process.emitWarning(fault.message, "ReachWarning") } = this.options;
    try {
      onError(error instanceof Error ? error : new Error(String(error)));
    } catch {
      // A broken logger must not cost a call its result.
    }
  }

  breaker(api: Api): Breaker {
    return cached(this.#breakers, api.name, () => new Breaker(api.name, this.policy.circuit_breaker));
  }

  /** The values of every variable that holds one of the API's secrets. */
  storedSecrets(api: Api): string[] {
    return Object.values(api.credentials ?? {}).flatMap((credential) => {
      if (credential.type === "token") return this.#env[credential.token_env]?.trim() || [];
      return (
        this.#env[credential.type === "basic" ? credential.password_env : credential.client_secret_env]?.trim() || []
      );
    });
  }

  authenticator(): Promise<Authenticator<Context>> {
    const settings = { env: this.#env, credentials: this.options.credentials };
    this.#authenticator ??= import("../auth/index.js").then(({ createAuthenticator }) => createAuthenticator(settings));
    return this.#authenticator;
  }

  urlOf(api: Api): string | undefined {
    return own(this.options.urls, api.name) ?? (this.#env[`${api.env_prefix}_URL`] || undefined);
  }

  transport(protocol: Protocol): Promise<Transport> {
    if (this.options.transport) return Promise.resolve(this.options.transport);
    const create = own(TRANSPORTS, protocol);
    if (create === undefined)
      throw new Stop("misconfigured", `This release has no ${protocol} transport. Upgrade reach-gen.`);
    const { maxReplyBytes = DEFAULT_MAX_REPLY_BYTES } = this.options;
    return cached(this.#transports, protocol, () => create({ maxReplyBytes }));
  }

  async close(): Promise<void> {
    for (const finish of this.beforeClose) await finish();
    const opened = [...this.#transports.values(), this.#authenticator, this.store];
    await Promise.allSettled(opened.map(async (part) => (await part)?.close()));
  }
}
