import { createAuthenticator, NO_SECRETS } from "../../runtime/auth/index.js";
import { BEARER, tokenSecrets } from "../../runtime/auth/secrets.js";
import type { Api, Tool } from "../../runtime/contract/index.js";
import { Refusal, type Secrets } from "../../runtime/contract/transport.js";
import { createHttpClient } from "../../runtime/net/client.js";
import { failureOf } from "../../runtime/net/failure.js";
import { originOf } from "../readers/origins.js";
import { MAX_FILE_BYTES } from "../support/limits.js";
import { PULL_TIMEOUT_MS, PullError } from "./fetched.js";
import { xmlExtension } from "./xml.js";

/** What one origin is sent, and what to say if that turns out not to be enough. */
interface Pass {
  /** Without the fixed headers and client certificate, for an origin that is not the API's own. */
  api: Api;
  secrets: Secrets;
  hint: string;
}

export class NotFound extends PullError {}

/** A URL for a message. Its query may hold a key. */
export const shown = (url: URL): string => url.origin + url.pathname;

/** Fetches for one API, and decides which origins get its credential. */
export class Access {
  readonly #client = createHttpClient({ maxReplyBytes: MAX_FILE_BYTES });
  readonly #authenticator = createAuthenticator({ env: process.env });
  readonly #url: string | undefined;

  /** `api.origins` are those that the user has accepted, never those of the spec that is being fetched. */
  constructor(private readonly api: Api) {
    this.#url = process.env[`${api.env_prefix}_URL`] || undefined;
  }

  /** `tokenEnv` holds a token that the user has set for this very source. */
  async pass({ origin }: URL, tokenEnv?: string): Promise<Pass> {
    const isOwn = origin === originOf(this.#url) || this.api.origins?.includes(origin);
    const api = isOwn
      ? this.api
      : { ...this.api, headers: undefined, tls: this.api.tls?.ca ? { ca: this.api.tls.ca } : undefined };
    if (tokenEnv !== undefined) {
      const token = process.env[tokenEnv];
      if (!token) throw new PullError(`Set ${tokenEnv}, which the source names as its token.`);
      return { api, secrets: tokenSecrets(token, BEARER, tokenEnv), hint: `Check ${tokenEnv}.` };
    }
    if (!isOwn) {
      const hint = `No credential was sent, because ${origin} is not the API's. If it may have it, add it to "origins".`;
      return { api, secrets: NO_SECRETS, hint };
    }
    try {
      const request = { api, tool: { name: "pull" } as Tool, context: {}, url: this.#url };
      const secrets = await this.#authenticator.secretsFor({
        ...request,
        signal: AbortSignal.timeout(PULL_TIMEOUT_MS),
      });
      return {
        api,
        secrets,
        hint: secrets === NO_SECRETS ? 'No credential was sent. Set "auth".' : "Check the credential.",
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // Most specs are public, even where the API is not.
      return { api, secrets: NO_SECRETS, hint: error.message };
    }
  }

  /** The whole body of a 200 that is no web page. With `json`, the request is a POST. */
  async fetch(url: URL, { api, secrets, hint }: Pass, json?: object): Promise<Buffer> {
    const headers = new Map(Object.entries(api.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
    headers.set("accept", "application/json, application/yaml, */*;q=0.5");
    if (json) headers.set("content-type", "application/json");
    const reply = await this.#client.send(
      {
        method: json ? "POST" : "GET",
        origin: url.origin,
        path: url.pathname + url.search,
        headers,
        body: json && JSON.stringify(json),
        tls: this.#client.loadTls(api),
        origins: api.origins,
        redirects: json ? "write" : "read",
      },
      { signal: AbortSignal.timeout(PULL_TIMEOUT_MS), secrets, headers: {} },
    );
    const fail = (cause: string, Kind = PullError): never => {
      throw new Kind(`${shown(url)}: ${cause}`);
    };
    if ("ok" in reply) return fail(reply.message);
    if (reply.status === 404) return fail("HTTP 404.", NotFound);
    if (reply.status === 401 || reply.status === 403) return fail(`HTTP ${reply.status}. ${hint}`);
    if (reply.status !== 200) return fail(failureOf(reply, secrets).message);
    if (reply.flaw) return fail(reply.flaw.message);
    const start = new TextDecoder().decode(reply.body.subarray(0, 1024)).trimStart();
    if (reply.body.length === 0) return fail("The reply is empty.");
    return /^<[!?a-z]/i.test(start) && !xmlExtension(reply.body)
      ? fail("The reply is a web page, not a spec. Give the raw file's URL.")
      : reply.body;
  }

  async close(): Promise<void> {
    await Promise.all([this.#client.close(), this.#authenticator.close()]);
  }
}
