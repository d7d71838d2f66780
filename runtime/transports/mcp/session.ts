import { type CallToolResult, Client, ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import { NO_SECRETS } from "../../auth/secrets.js";
import { inDoubt, notApplied } from "../../contract/failures.js";
import type { Attempt, Failure } from "../../contract/transport.js";
import { failureOf } from "../../net/failure.js";
import { scrubError } from "../../util/scrub.js";
import { MAX_TIMER_MS } from "../../util/signals.js";
import { clip, messageOf } from "../../util/text.js";
import { type Wire, WireFailure } from "./wire.js";

/** A package manager may have to fetch the server first. */
const CONNECT_TIMEOUT_MS = 120_000;
const GOODBYE_MS = 2000;

/** One connection to an MCP server. It offers the server nothing: no roots, no sampling, no questions to the user. */
export class Session {
  /** Rejects if the server cannot be reached. */
  readonly ready: Promise<Client>;
  isOver = false;
  #client?: Client;
  #wire?: Wire;

  constructor(private readonly makeWire: () => Wire) {
    // Nearly every server knows the older handshake, and some end at any other first request.
    this.ready = this.#connect("legacy").catch(async (error: unknown) => {
      if (this.isOver || !(error instanceof ProtocolError || error instanceof SdkHttpError)) throw error;
      await this.#wire?.close();
      return this.#connect("auto").catch(() => Promise.reject(error));
    });
    this.ready.catch(() => this.close());
  }

  get secrets(): Wire["secrets"] {
    return this.#wire?.secrets ?? NO_SECRETS;
  }

  async #connect(mode: "legacy" | "auto"): Promise<Client> {
    const client = new Client({ name: "reach-gen", version: "1" }, { versionNegotiation: { mode } });
    this.#client = client;
    this.#wire = this.makeWire();
    await client.connect(this.#wire, { timeout: CONNECT_TIMEOUT_MS });
    client.onclose = () => {
      this.isOver = true;
    };
    return client;
  }

  /** Only after `ready`. The attempt's signal is the only time limit. */
  async callTool(
    params: Parameters<Client["callTool"]>[0],
    attempt: Attempt,
    isWrite: boolean,
  ): Promise<CallToolResult> {
    const client = await this.ready;
    const { signal, mayBegin } = attempt;
    return (this.#wire as Wire).during({ isWrite, mayBegin }, (headers) =>
      client.callTool(params, { signal, headers: { ...attempt.headers, ...headers }, timeout: MAX_TIMER_MS }),
    );
  }

  /** What an error of `ready` or of a request means. */
  failureOf(error: unknown): Failure {
    if (error instanceof WireFailure) return error.failure;
    if (error instanceof SdkHttpError) {
      const body = Buffer.from(String(error.data.text ?? ""));
      return failureOf({ status: error.status, headers: {}, body }, { ...NO_SECRETS, values: this.secrets.values });
    }
    // Scrubbed before it is cut, since half a secret would no longer be recognised.
    const said = clip(scrubError(messageOf(error), this.secrets), 1000);
    if (error instanceof ProtocolError) {
      // JSON-RPC's codes for a request that was not understood. Servers also use one for a result that is invalid.
      const isRefused = [-32700, -32600, -32601, -32602].includes(error.code) && !/output|result/i.test(said);
      const message = `The MCP server gave an error: ${said}`;
      return (isRefused ? notApplied : inDoubt)(String(error.code), message);
    }
    const ending = this.#wire?.ending;
    if (ending && this.#wire?.isOverLimit) return inDoubt("REPLY_TOO_LARGE", ending);
    const message = ending ?? `The MCP request failed: ${said}`;
    return { ok: false, status: ending ? "CLOSED" : "ERROR", message, applied: "maybe", transient: Boolean(ending) };
  }

  async close(): Promise<void> {
    this.isOver = true;
    const timer = setTimeout(() => this.#client?.close(), GOODBYE_MS);
    await this.#wire?.terminateSession?.().catch(() => {});
    clearTimeout(timer);
    await Promise.allSettled([this.#client?.close(), this.#wire?.close()]);
  }
}
