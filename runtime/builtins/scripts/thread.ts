import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { packageFile } from "../../util/package.js";
import { withDeadline } from "../../util/signals.js";

const IDLE_MS = 300_000;
const START_MS = 120_000;

/** The worker did not answer in time, or ran out of memory, and has been ended. */
export class Overrun extends Error {
  constructor(readonly limit: "time" | "memory") {
    super(`The worker passed its limit on ${limit}.`);
  }
}

/** A worker that answers one message at a time, under a watchdog. While it is idle it keeps no process alive. */
export class Thread<Message, Answer> {
  isAlive = true;
  readonly #worker: Worker;
  readonly ready: Promise<unknown>;
  #idle?: NodeJS.Timeout;

  /** The worker sends one message when it is ready, so that its start counts against nobody's time. */
  constructor(file: string, heapMb: number) {
    this.#worker = new Worker(packageFile("dist/runtime/builtins/scripts", file), {
      env: {},
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: heapMb },
    });
    this.#worker.on("error", () => this.end()).on("exit", () => this.end());
    this.ready = this.#next(START_MS);
    this.ready.catch(() => {});
  }

  async ask(message: Message, timeoutMs: number, signal?: AbortSignal): Promise<Answer> {
    clearTimeout(this.#idle);
    await this.ready;
    this.#worker.postMessage(message);
    return (await this.#next(timeoutMs, signal)) as Answer;
  }

  /** Ends it unless it is asked again soon. */
  rest(): void {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.end(), IDLE_MS).unref();
  }

  end(): void {
    this.isAlive = false;
    clearTimeout(this.#idle);
    void this.#worker.terminate();
  }

  async #next(timeoutMs: number, cancel?: AbortSignal): Promise<unknown> {
    this.#worker.ref();
    try {
      return (await withDeadline(timeoutMs, cancel, (signal) => once(this.#worker, "message", { signal })))[0];
    } catch (error) {
      this.end();
      const { code } = error as NodeJS.ErrnoException;
      throw code === "ABORT_ERR"
        ? new Overrun("time")
        : code === "ERR_WORKER_OUT_OF_MEMORY"
          ? new Overrun("memory")
          : error;
    } finally {
      this.#worker.unref();
    }
  }
}
