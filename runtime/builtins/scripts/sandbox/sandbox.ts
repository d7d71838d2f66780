import type { ScriptLimits } from "../../../core/options.js";
import { Overrun, Thread } from "../thread.js";
import type { Progress, ToSandbox } from "./messages.js";

const MAX_IDLE_THREADS = 2;
const THREAD_HEAP_MB = 512;
/** A VM's memory is freed only when its thread next collects garbage, which an idle one does not. */
const MAX_KEPT_BYTES = 16 * 2 ** 20;
/** The VM stops itself at its limit. Some of its built-in functions never look, and then the thread is ended. */
const WATCHDOG_GRACE_MS = 1000;

const idle: Thread<ToSandbox, Progress>[] = [];

function takeThread(): Thread<ToSandbox, Progress> {
  const thread = idle.pop() ?? new Thread("sandbox/worker.js", THREAD_HEAP_MB);
  return thread.isAlive ? thread : takeThread();
}

/** A thread that one run has to itself, so that ending it harms no other. */
export class Sandbox {
  readonly #thread = takeThread();
  #leftMs: number;
  #isReusable = true;

  constructor(
    private readonly limits: ScriptLimits,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.#leftMs = limits.computeMs;
  }

  start(js: string, seed: number, now: number): Promise<Progress> {
    return this.#advance({ type: "start", js, seed, now, limits: this.limits });
  }

  deliver(seq: number, json: string, now: number): Promise<Progress> {
    return this.#advance({ type: "deliver", seq, json, now });
  }

  async #advance(message: ToSandbox): Promise<Progress> {
    try {
      const progress = await this.#thread.ask(message, this.#leftMs + WATCHDOG_GRACE_MS, this.signal);
      this.#leftMs = Math.max(this.limits.computeMs - progress.computeMs, 0);
      if (progress.exceeded || progress.memoryBytes > MAX_KEPT_BYTES) this.#isReusable = false;
      return progress;
    } catch (error) {
      if (!(error instanceof Overrun)) throw error;
      const exceeded = { limit: error.limit === "time" ? "computeMs" : "memoryBytes", stack: "" } as const;
      return { calls: [], logs: [], exceeded, memoryBytes: 0, computeMs: 0 };
    }
  }

  async close(): Promise<void> {
    const thread = this.#thread;
    if (!this.#isReusable || !thread.isAlive) return thread.end();
    await thread.ask({ type: "end" }, WATCHDOG_GRACE_MS).catch(() => {});
    if (idle.length >= MAX_IDLE_THREADS) return thread.end();
    thread.rest();
    idle.push(thread);
  }
}
