import { randomUUID } from "node:crypto";
import {
  type McpHandlerRequestOptions,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { HttpRefusal } from "../gateway/refusal.js";

const MAX_SESSIONS = 2000;
const MAX_SESSIONS_EACH = 200;

interface Session {
  owner: string;
  transport: WebStandardStreamableHTTPServerTransport;
}

/** A client of a 2025 revision can be asked a question only within a session. The least recently used one makes room. */
export class Sessions {
  readonly #open = new Map<string, Session>();

  constructor(private readonly createServer: () => Server) {}

  async begin(owner: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const transport: Session["transport"] = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: async (id) => {
        await this.#makeRoom(owner);
        this.#open.set(id, { owner, transport });
      },
      onsessionclosed: (id) => void this.#open.delete(id),
    });
    await this.createServer().connect(transport);
    return transport.handleRequest(request, options);
  }

  resume(id: string, owner: string, request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const session = this.#open.get(id);
    if (session?.owner !== owner) throw new HttpRefusal(404, "You have no such session. Initialize a new one.");
    this.#open.delete(id);
    this.#open.set(id, session);
    return session.transport.handleRequest(request, options);
  }

  async #makeRoom(owner: string): Promise<void> {
    const all = [...this.#open];
    const theirs = all.filter(([, session]) => session.owner === owner);
    const [oldest] = theirs.length >= MAX_SESSIONS_EACH ? theirs : all.length >= MAX_SESSIONS ? all : [];
    if (oldest === undefined) return;
    this.#open.delete(oldest[0]);
    await oldest[1].transport.close();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ transport }) => transport.close()));
    this.#open.clear();
  }
}
