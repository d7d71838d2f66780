import type { Context } from "../../contract/context.js";
import type { Api, Tool } from "../../contract/index.js";
import type { Store } from "../../store/store.js";
import type { AuthSettings } from "../request.js";

/** One caller's account at one API. */
export interface Connection {
  api: string;
  /** `expired` must be connected again. A grant that was revoked at the provider shows only after the next call. */
  state: "none" | "connected" | "expired";
  scopes: readonly string[];
  connected_at?: string;
}

export interface BeginOptions {
  /** Your page that calls `finish`. Give each API its own, so that one provider cannot pose as another. */
  redirectUri: string;
  /** The `connect_url` that was opened. Without it, the scopes of all the API's tools are asked for. */
  link?: string | URL;
}

/** Users' own accounts. `context` must be who your sign-in says is at the browser, never what a link claims. */
export interface Connections {
  /** Gives the provider's page, to send the browser to. Rejects with a ConnectionError. */
  begin(api: string, context: Context, options: BeginOptions): Promise<string>;
  /** Takes the URL that the provider sent the browser back to, and keeps the tokens. Rejects with a ConnectionError. */
  finish(callbackUrl: string | URL, context: Context): Promise<Connection>;
  /** Each API that can be connected, and each that the caller has connected. */
  list(context: Context): Promise<Connection[]>;
  /** Erases the caller's tokens. `revoked` says whether the provider confirmed that they no longer work. */
  remove(api: string, context: Context): Promise<{ removed: boolean; revoked: boolean }>;
}

/** Nothing was connected. The message can be shown to the user. */
export class ConnectionError extends Error {
  constructor(
    readonly code: "unknown_api" | "wrong_user" | "unknown_state" | "declined" | "failed",
    message: string,
  ) {
    super(message);
  }
}

/** What connections need of a Reach. */
export interface ConnectionHost extends AuthSettings {
  store: Store;
  entries(): Iterable<{ api: Api; tool: Tool }>;
  urlOf(api: Api, context: Context): string | undefined;
  /** Keeps the store open until the work has ended. */
  track(work: Promise<unknown>): void;
}

export function createConnections(host: ConnectionHost): Connections {
  function run<T>(work: (manage: typeof import("./manage.js")) => Promise<T>): Promise<T> {
    const running = import("./manage.js").then(work);
    host.track(running);
    return running;
  }
  return {
    begin: (api, context, options) => run(({ begin }) => begin(host, api, context, options)),
    finish: (callbackUrl, context) => run(({ finish }) => finish(host, callbackUrl, context)),
    list: (context) => run(({ list }) => list(host, context)),
    remove: (api, context) => run(({ remove }) => remove(host, api, context)),
  };
}
