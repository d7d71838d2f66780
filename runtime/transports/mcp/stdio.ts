import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { notApplied } from "../../contract/failures.js";
import { killGroup, type Surroundings, startGroup, stopGroup, whyNotStarted } from "../../net/process/group.js";
import { isRecord } from "../../util/json.js";
import { parseJson } from "../../util/lossless.js";
import { scrubError } from "../../util/scrub.js";
import { withBareBigints } from "./bigints.js";
import { type Wire, WireFailure } from "./wire.js";

/** Time for a server to end by itself once its stdin is closed. */
const GOODBYE_MS = 2000;
const DRAIN_MS = 200;
const KEPT_STDERR = 8192;

/** The SDK's own would round large integers, and leave the server's children running. */
export class StdioWire implements Wire {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  ending?: string;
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
    let pending = "";
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = pending + lines[0];
      if (lines[0].length > this.maxBytes) {
        this.ending ??= `The MCP server sent a message of more than ${this.maxBytes} bytes, and was stopped.`;
        child.stdout?.destroy();
        return killGroup(child);
      }
      pending = lines.pop() ?? "";
      for (const message of lines.map(messageIn)) if (message) this.onmessage?.(message);
    });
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

/** Servers also print banners and logs to stdout. */
function messageIn(line: string): JSONRPCMessage | undefined {
  try {
    const value = parseJson(line, "string");
    return isRecord(value) && value.jsonrpc === "2.0" ? (value as JSONRPCMessage) : undefined;
  } catch {
    return undefined;
  }
}
