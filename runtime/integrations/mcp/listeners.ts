import {
  createMcpHandler,
  type McpHandlerRequestOptions,
  type McpHttpHandler,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { tellOfNewTools } from "./server.js";
import { whenOver } from "./streams.js";

/** The streams on which clients wait to hear that the tools have changed. They belong to no session, and carry nothing else. */
export class Listeners {
  /** A 2026 client subscribes with a request. */
  readonly #subscriptions: McpHttpHandler;
  /** A 2025 client opens a stream with GET. */
  readonly #streams = new Set<Server>();

  constructor(private readonly createServer: () => Server) {
    this.#subscriptions = createMcpHandler(createServer);
  }

  async add(request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    if (request.method !== "GET") return this.#subscriptions.fetch(request, options);
    const server = this.createServer();
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    this.#streams.add(server);
    return whenOver(await transport.handleRequest(request, options), () => {
      this.#streams.delete(server);
      void server.close();
    });
  }

  notify(): void {
    this.#subscriptions.notify.toolsChanged();
    for (const server of this.#streams) tellOfNewTools(server);
  }

  async close(): Promise<void> {
    await Promise.all([this.#subscriptions, ...this.#streams].map((each) => each.close()));
  }
}
