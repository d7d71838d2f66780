import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { notApplied } from "../../contract/failures.js";
import { type Attempt, TOO_LATE } from "../../contract/transport.js";
import { killGroup, type Surroundings, startGroup, stopGroup, whyNotStarted } from "../../net/process/group.js";
import { MAX_REPLY_VALUES, TooManyValues } from "../../net/values.js";
import { scrubError } from "../../util/scrub.js";
import { withBareBigints } from "./bigints.js";
import { type CallTerms, messageIn, type Wire, WireFailure } from "./wire.js";

/** Time for a server to end by itself once its stdin is closed. */
const GOODBYE_MS = 2000;
const DRAIN_MS = 200;
const KEPT_STDERR = 8192;

/** The SDK's own would round large integers, and leave the server's children running. */
export class StdioWire implements Wire {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  ending?: string;
  isOverLimit = false;
  #child?: ChildProcess;
  #closed?: Promise<unknown>;
  #stderr = "";

  constructor(
    private readonly argv: readonly string[],
    private readonly surroundings: Surroundings,
    private readonly maxBytes: number,
  ) {}

  get secrets(): Wire["secrets"] {
    return this.surroundings.secrets;
  }

  async start(): Promise<void> {
    const child = startGroup(this.argv, this.surroundings, "pipe");
    if (child.pid === undefined) {
      const [error] = await once(child, "error");
      const message = whyNotStarted(String(this.argv[0]), error);
      throw new WireFailure(notApplied(error.code, message));
    }
    this.#child = child;
    const pipes = [child.stdin, child.stdout, child.stderr] as Socket[];
    // An idle server does not keep this process alive. A call does, by its time limit.
    for (const part of [child, ...pipes]) part.unref();
    for (const part of [child, ...pipes]) part.on("error", () => {});
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
    });
    this.#readLines(child);
    child.once("exit", () => setTimeout(() => pipes.map((pipe) => pipe.destroy()), DRAIN_MS).unref());
    this.#closed = new Promise((resolve) => child.once("close", (code, signal) => resolve(code ?? signal))).then(
      (how) => {
        const said = scrubError(this.#stderr, this.secrets).trim().slice(-400);
        this.ending ??= `The MCP server ended (${how}).${said && ` It last said: ${said}`}`;
        this.onclose?.();
      },
    );
  }

  #readLines(child: ChildProcess): void {
    const stop = (limit: string): void => {
      this.ending ??= `The MCP server sent a message of more than ${limit}, and was stopped.`;
      this.isOverLimit = true;
      child.stdout?.destroy();
      killGroup(child);
    };
    let pending = "";
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = pending + lines[0];
      if (lines[0].length > this.maxBytes) return stop(`${this.maxBytes} bytes`);
      pending = lines.pop() ?? "";
      try {
        for (const message of lines.map((line) => messageIn(line))) if (message) this.onmessage?.(message);
      } catch (error) {
        if (!(error instanceof TooManyValues)) throw error;
        stop(`${MAX_REPLY_VALUES} values`);
      }
    });
  }

  async during<T>({ mayBegin }: CallTerms, call: (headers: Attempt["headers"]) => Promise<T>): Promise<T> {
    if (mayBegin?.() === false) throw new WireFailure(TOO_LATE);
    return call({});
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(`${withBareBigints(JSON.stringify(message))}\n`);
  }

  async close(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    child.stdin?.end();
    const timer = setInterval(() => stopGroup(child), GOODBYE_MS);
    await this.#closed;
    clearInterval(timer);
  }
}
