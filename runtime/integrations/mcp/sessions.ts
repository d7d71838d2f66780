import { randomUUID } from "node:crypto";
import {
  type McpHandlerRequestOptions,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { HttpRefusal } from "../gateway/refusal.js";
import { cancelledBy, whenOver } from "./streams.js";

const MAX_SESSIONS = 2000;
const MAX_SESSIONS_EACH = 200;

interface Session {
  owner: string;
  transport: WebStandardStreamableHTTPServerTransport;
  /** How many of its requests are still being answered. */
  running: number;
}

/** A client of a 2025 revision can be asked a question only within a session. The one that has been idle longest makes room. */
export class Sessions {
  readonly #open = new Map<string, Session>();

  constructor(private readonly createServer: () => Server) {}

  async begin(owner: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const transport: Session["transport"] = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: async (id) => {
        await this.#makeRoom(owner);
        this.#open.set(id, { owner, transport, running: 0 });
      },
      onsessionclosed: (id) => void this.#open.delete(id),
    });
    await this.createServer().connect(transport);
    return transport.handleRequest(request, options);
  }

  async resume(id: string, owner: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const session = this.#open.get(id);
    if (session?.owner !== owner) throw new HttpRefusal(404, "You have no such session. Initialize a new one.");
    this.#open.delete(id);
    this.#open.set(id, session);
    session.running++;
    const done = () => void session.running--;
    try {
      const response = await session.transport.handleRequest(request, options);
      // A cancelled request gets no answer, so its stream would stay open.
      const cancelled = cancelledBy(options.parsedBody);
      if (typeof cancelled === "string" || typeof cancelled === "number") session.transport.closeSSEStream(cancelled);
      return whenOver(response, done);
    } catch (error) {
      done();
      throw error;
    }
  }

  async #makeRoom(owner: string): Promise<void> {
    const all = [...this.#open];
    const theirs = all.filter(([, session]) => session.owner === owner);
    const [candidates, limit] = theirs.length >= MAX_SESSIONS_EACH ? [theirs, MAX_SESSIONS_EACH] : [all, MAX_SESSIONS];
    // A session that works is never closed, since its client would not learn what became of a write.
    const idle = candidates.filter(([, { running }]) => running === 0);
    const evicted = idle.slice(0, Math.max(0, candidates.length + 1 - limit));
    for (const [id] of evicted) this.#open.delete(id);
    await Promise.all(evicted.map(([, { transport }]) => transport.close()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ transport }) => transport.close()));
    this.#open.clear();
  }
}
