import type { Authenticator } from "../auth/index.js";
import type { Context } from "../contract/context.js";
import type { Api } from "../contract/index.js";
import { type CallResult, Stop } from "../contract/result.js";
import { findProject } from "../contract/sources.js";
import type { Transport, TransportOptions } from "../contract/transport.js";
import { settingsOf } from "../store/location.js";
import { Store } from "../store/store.js";
import { own } from "../util/json.js";
import { cached } from "../util/values.js";
import { Breaker } from "./breaker.js";
import type { ReachOptions } from "./options.js";
import { Pending } from "./pending.js";
import type { Arrival } from "./pipeline/call.js";
import type { Registry } from "./registry.js";

const DEFAULT_MAX_REPLY_BYTES = 32 * 2 ** 20;

/** Each transport by its protocol. It is loaded when its first tool is called. */
export type Transports = Readonly<Record<string, (options: TransportOptions) => Promise<Transport>>>;

/** What the calls of one Reach share. */
export class Services {
  readonly pending = new Pending((error) => this.report(error));
  readonly store: Store;
  /** What a built-in tool has opened, and `close` must end. */
  readonly opened: { close(): Promise<void> }[] = [];
  /** Set where this process serves the console. */
  consoleUrl?: string;
  readonly #breakers = new Map<string, Breaker>();
  #authenticator?: Promise<Authenticator>;
  readonly env: NonNullable<ReachOptions["env"]>;
  readonly #transports = new Map<string, Promise<Transport>>();

  constructor(
    readonly options: ReachOptions,
    /** Replaced by a reload. */
    public registry: Registry,
    private readonly transports: Transports,
    /** Runs a call, in the background if its tool is a job. */
    readonly run: (arrival: Arrival) => Promise<CallResult>,
  ) {
    this.env = options.env ?? process.env;
    const project = options.catalog && findProject(options.catalog);
    this.store = new Store(settingsOf(options, project), (error) => this.report(error));
  }

  report(error: unknown): void {
    const { onError = (fault: Error) => process.emitWarning(fault.message, "ReachWarning") } = this.options;
    try {
      onError(error instanceof Error ? error : new Error(String(error)));
    } catch {
      // A broken logger must not cost a call its result.
    }
  }

  /** One for each address, so that one tenant's upstream going down stops no other's calls. */
  breaker(api: Api, context: Context): Breaker {
    const settings = this.registry.policy.circuit_breaker;
    const key = JSON.stringify([api.name, this.urlOf(api, context), settings]);
    return cached(this.#breakers, key, () => new Breaker(api.name, settings));
  }

  get authSettings() {
    const { credentials, connectUrl } = this.options;
    return { env: this.env, store: this.store, credentials, connectUrl };
  }

  authenticator(): Promise<Authenticator> {
    this.#authenticator ??= import("../auth/index.js").then(({ createAuthenticator }) =>
      createAuthenticator(this.authSettings),
    );
    return this.#authenticator;
  }

  urlOf(api: Api, context: Context): string | undefined {
    const { urls } = this.options;
    const given = typeof urls === "function" ? api.env_prefix && urls(api.name, context) : own(urls, api.name);
    return given || this.env[`${api.env_prefix}_URL`] || undefined;
  }

  transport(protocol: string): Promise<Transport> {
    if (this.options.transport) return Promise.resolve(this.options.transport);
    const create = own(this.transports, protocol);
    if (create === undefined)
      throw new Stop("misconfigured", `This release has no ${protocol} transport. Upgrade reach-gen.`);
    const { maxReplyBytes = DEFAULT_MAX_REPLY_BYTES } = this.options;
    return cached(this.#transports, protocol, () => create({ maxReplyBytes, env: this.env }));
  }

  /** Gives the number of records that are lost, because the store was down until `graceMs` had passed. */
  async close(graceMs: number): Promise<number> {
    const until = performance.now() + graceMs;
    await this.pending.finish();
    // A refresh that outlived its call must still save its token.
    await (await this.#authenticator)?.close();
    const closing = Promise.allSettled(
      [...this.#transports.values(), ...this.opened].map(async (part) => (await part).close()),
    );
    return this.store.close(until - performance.now()).finally(() => closing);
  }
}
