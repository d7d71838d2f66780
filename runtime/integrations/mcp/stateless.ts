import { randomUUID } from "node:crypto";
import {
  createMcpHandler,
  isInitializeRequest,
  type McpHandlerRequestOptions,
  type McpHttpHandler,
  type Server,
} from "@modelcontextprotocol/server";
import { stringifyJson } from "../../util/lossless.js";
import { readPath } from "../../util/path.js";
import { cancelledBy, whenOver } from "./streams.js";

const PREFIX = "stateless-";

export const isStatelessId = (sessionId: string): boolean => sessionId.startsWith(PREFIX);

interface RunningCall {
  cancellation: AbortController;
  /** Held here, because its signal stops following `cancellation` once it is collected. */
  request: Request;
}

/**
 * Serves the clients that need nothing kept between requests, so any replica can answer them. A 2025 client cancels a
 * call in a request of its own. It is given a session id only so that its request ids can be told from another's.
 */
export class StatelessClients {
  readonly #handler: McpHttpHandler;
  readonly #running = new Map<string, RunningCall>();

  constructor(createServer: () => Server) {
    this.#handler = createMcpHandler(createServer);
  }

  async serve(owner: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const { url, method, headers } = request;
    const message = options.parsedBody;
    if (method === "DELETE") return new Response(null, { status: 204 });
    if (isInitializeRequest(message)) {
      const response = await this.#handler.fetch(request, options);
      if (response.ok) response.headers.set("mcp-session-id", PREFIX + randomUUID());
      return response;
    }
    // Only later revisions have this header. Their clients cancel by hanging up.
    if (headers.has("mcp-method")) return this.#handler.fetch(request, options);

    const keyOf = (id: unknown) => stringifyJson([owner, headers.get("mcp-session-id"), id]);
    const cancelled = cancelledBy(message);
    if (cancelled !== undefined) this.#running.get(keyOf(cancelled))?.cancellation.abort();
    if (readPath(message, ["method"]) !== "tools/call") return this.#handler.fetch(request, options);

    const key = keyOf(readPath(message, ["id"]));
    const cancellation = new AbortController();
    request.signal.addEventListener("abort", () => cancellation.abort());
    const call = { cancellation, request: new Request(url, { method, headers, signal: cancellation.signal }) };
    this.#running.set(key, call);
    return whenOver(await this.#handler.fetch(call.request, options), () => {
      if (this.#running.get(key) === call) this.#running.delete(key);
    });
  }

  close(): Promise<void> {
    return this.#handler.close();
  }
}
