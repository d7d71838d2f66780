import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { decodeBody } from "../../net/decode.js";
import type { Flaw } from "../../net/errors.js";
import { eventReader } from "../../net/events.js";
import type { Head, Received } from "../../net/exchange.js";
import { essenceOf, headerOf } from "../../net/headers.js";
import { TOO_MANY_VALUES, TooManyValues, ValueBudget } from "../../net/values.js";
import { messageIn } from "./wire.js";

/** More than a server has reason to ask during one call. Each answer is a request of its own. */
const MAX_SERVER_REQUESTS = 1000;

const isEventStream = ({ status, headers }: Head): boolean =>
  status === 200 && essenceOf(headerOf(headers, "content-type") ?? "") === "text/event-stream";

/**
 * The reply to one HTTP request. In a stream, the server's own requests are passed on as they arrive, since it may wait
 * for their answers, and reading stops at the response, since it need not close the stream.
 */
export class MessageStream {
  readonly #budget = new ValueBudget();
  readonly #events = eventReader({
    onEvent: ({ id, event = "message", data }) => {
      if (id) this.#lastId = id;
      if (event === "message" && data && !this.#response) this.#take(messageIn(data, this.#budget));
    },
    onRetry: (ms) => {
      this.#retryMs = ms;
    },
  });
  #response?: JSONRPCMessage;
  #requests = 0;
  #lastId?: string;
  #retryMs?: number;
  #flaw?: Flaw;

  constructor(
    private readonly onRequest: (request: JSONRPCMessage) => void,
    private readonly isAwaited: (id: unknown) => boolean,
  ) {}

  /** For the client's `stream` option. */
  readerFor(head: Head): ((chunk: Buffer) => boolean) | undefined {
    if (!isEventStream(head) || head.headers["content-encoding"]) return undefined;
    return (chunk) => this.#read(() => this.#events.write(chunk));
  }

  /** The body for the SDK, which reads plain JSON: only the response, with integers beyond 2^53 as strings. */
  finish(reply: Received): { text: string; flaw?: Flaw } {
    if (!isEventStream(reply)) {
      const { data, flaw } = decodeBody(reply);
      return { text: typeof data === "string" ? data : data === null ? "" : JSON.stringify(data), flaw };
    }
    this.#read(() => this.#events.write(reply.body));
    if (!reply.flaw) this.#read(() => this.#events.end());
    if (this.#response) return { text: `data: ${JSON.stringify(this.#response)}\n\n` };
    // With the last event's id, the SDK asks for the rest of the stream.
    const retry = this.#retryMs === undefined ? "" : `retry: ${this.#retryMs}\n`;
    return { text: this.#lastId ? `${retry}id: ${this.#lastId}\ndata:\n\n` : "\n", flaw: this.#flaw ?? reply.flaw };
  }

  /** True once no more is wanted. */
  #read(feed: () => void): boolean {
    try {
      if (!this.#flaw) feed();
    } catch (error) {
      if (!(error instanceof TooManyValues)) throw error;
      this.#flaw = TOO_MANY_VALUES;
    }
    return Boolean(this.#response ?? this.#flaw);
  }

  #take(message: JSONRPCMessage | undefined): void {
    if (!message) return;
    if (!("method" in message)) this.#response = this.isAwaited(message.id) ? message : undefined;
    else if ("id" in message && ++this.#requests <= MAX_SERVER_REQUESTS) this.onRequest(message);
  }
}
