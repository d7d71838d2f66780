import { EventEmitter, once } from "node:events";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import {
  type JSONRPCMessage,
  ProtocolErrorCode,
  parseJSONRPCMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { MAX_ARGUMENT_SIZE } from "../../contract/validation/intake.js";
import { parseJson } from "../../util/lossless.js";
import { cancelledBy, SUBSCRIBE } from "./streams.js";

export interface Streams {
  input: Readable;
  output: { write(text: string, done: () => void): unknown };
}

/** How long the requests of a client that has stopped writing may still take to be answered. */
const LAST_ANSWERS_MS = 5000;
const MAX_LINE_LENGTH = MAX_ARGUMENT_SIZE * 2;

/** MCP's stdio transport. The SDK's own would round an integer above 2^53, and so call for another record. */
export class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #unanswered = new Set<unknown>();
  readonly #events = new EventEmitter();
  #unfinished = "";

  constructor(private readonly streams: Streams) {}

  async start(): Promise<void> {
    this.streams.input.setEncoding("utf8").on("data", this.#read);
  }

  // Node's readline also breaks at U+2028, which JSON allows inside a string.
  readonly #read = (text: string): void => {
    const lines = text.split("\n");
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() ?? "";
    // The rest of such a line is then refused as faulty JSON.
    if (this.#unfinished.length > MAX_LINE_LENGTH) this.#unfinished = "!";
    for (const line of lines) if (line.trim()) this.#receive(line.trim());
  };

  #receive(line: string): void {
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(parseJson(line, "bigint"));
    } catch (error) {
      const code = error instanceof SyntaxError ? ProtocolErrorCode.ParseError : ProtocolErrorCode.InvalidRequest;
      this.send({ jsonrpc: "2.0", error: { code, message: "Each line must be one JSON-RPC message." } });
      return;
    }
    // A subscription is answered only when the connection closes.
    if ("method" in message && "id" in message && message.method !== SUBSCRIBE) this.#unanswered.add(message.id);
    else if (cancelledBy(message) !== undefined) this.#settle(cancelledBy(message));
    this.onmessage?.(message);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await new Promise<void>((done) => this.streams.output.write(`${JSON.stringify(message)}\n`, () => done()));
    if (!("method" in message)) this.#settle(message.id);
  }

  #settle(id: unknown): void {
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#events.emit("idle");
  }

  /** Waits until the input has ended, and what it asked is answered. */
  async ended(signal?: AbortSignal): Promise<void> {
    // A broken pipe and a signal end the input too.
    await finished(this.streams.input, { signal, writable: false }).then(
      () => this.#read("\n"),
      () => {},
    );
    if (this.#unanswered.size === 0) return;
    const timer = setTimeout(() => this.#events.emit("idle"), LAST_ANSWERS_MS);
    await once(this.#events, "idle");
    clearTimeout(timer);
  }

  async close(): Promise<void> {
    this.streams.input.off("data", this.#read).pause();
    this.onclose?.();
  }
}
