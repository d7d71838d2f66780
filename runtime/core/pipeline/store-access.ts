import type { OpenStore } from "../../store/open.js";
import type { Statements } from "../../store/recorder.js";
import type { Store } from "../../store/store.js";
import { withDeadline } from "../../util/signals.js";

/** A tool's time-out is chosen for its upstream, and may be shorter than it takes to connect to a healthy store. */
const MIN_TOTAL_MS = 2000;
/** A timer may fire a little early, and a call that has used its time up must not wait again. */
const SPENT_MS = 5;

/** One call's use of the store. All its waits together last no longer than its time-out. */
export class StoreAccess {
  #leftMs: number;

  constructor(
    private readonly store: Store,
    private readonly timeoutMs: number,
  ) {
    this.#leftMs = Math.max(timeoutMs, MIN_TOTAL_MS);
  }

  /** `work` must hand the signal to whatever it waits for. */
  use<T>(work: (store: OpenStore, signal: AbortSignal) => T | Promise<T>, cancel?: AbortSignal): Promise<T> {
    return this.#wait(async (signal) => work(await this.store.connect(signal), signal), cancel);
  }

  /** Waits for the records that this process has kept while the store was down. */
  async catchUp(cancel?: AbortSignal): Promise<void> {
    await this.#wait((signal) => this.store.open(signal), cancel);
  }

  async requireRoom(cancel?: AbortSignal): Promise<void> {
    if (!this.store.isReady) await this.#wait((signal) => this.store.requireRoom(signal), cancel);
  }

  /** `bytes` is the memory that the statements take while they wait for a store that is down. */
  record(statements: Statements, bytes: number, isExcess = false): Promise<void> {
    return this.#wait((signal) => this.store.record(statements, { bytes, signal, isExcess }));
  }

  /** For a call that waits on purpose, and looks at the store again and again meanwhile. */
  restart(): void {
    this.#leftMs = Math.max(this.timeoutMs, MIN_TOTAL_MS);
  }

  async #wait<T>(work: (signal: AbortSignal) => Promise<T>, cancel?: AbortSignal): Promise<T> {
    const began = performance.now();
    try {
      return await (this.#leftMs < SPENT_MS ? work(AbortSignal.abort()) : withDeadline(this.#leftMs, cancel, work));
    } finally {
      this.#leftMs -= performance.now() - began;
    }
  }
}
