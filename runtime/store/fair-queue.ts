import { unlessAborted } from "../util/signals.js";
import { cached } from "../util/values.js";
import { tooLate } from "./database.js";

/** Lets a number of holders in at a time. Waiting callers are served in rotation, however many calls each has. */
export class FairQueue {
  /** The caller that is served next comes first. */
  readonly #waiting = new Map<string | symbol, Set<() => void>>();

  constructor(private free: number) {}

  async hold<T>(caller: string | symbol, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await this.#wait(caller, signal);
    try {
      return await work();
    } finally {
      this.#passOn();
    }
  }

  #wait(caller: string | symbol, signal: AbortSignal): Promise<void> {
    const waiters = cached(this.#waiting, caller, () => new Set());
    let admit = () => {};
    const admitted = new Promise<void>((resolve) => {
      admit = resolve;
    });
    waiters.add(admit);
    return unlessAborted(admitted, signal, tooLate).catch((error: unknown) => {
      if (!waiters.delete(admit)) this.#passOn();
      else if (waiters.size === 0) this.#waiting.delete(caller);
      throw error;
    });
  }

  #passOn(): void {
    for (const [caller, waiters] of this.#waiting) {
      const [admit] = waiters;
      this.#waiting.delete(caller);
      if (admit === undefined) continue;
      waiters.delete(admit);
      if (waiters.size > 0) this.#waiting.set(caller, waiters);
      admit();
      return;
    }
    this.free++;
  }
}
