import { pause, unlessAborted, withDeadline } from "../util/signals.js";
import { StoreError, tooLate } from "./database.js";
import type { StoreSettings } from "./location.js";
import type { OpenStore } from "./open.js";
import { Recorder, type RecordOptions, type Statements } from "./recorder.js";

const PING_MS = 5000;
/** Closing gives the last try this long, whatever its grace time. */
const MIN_CLOSE_MS = 3000;
const CLOSE_RETRY_MS = 200;
const PROBE = "INSERT INTO reach_meta VALUES ('pinged_at', $1) ON CONFLICT (name) DO UPDATE SET value = $1";

/** For `catch`, in a step that can do without the store while it is down. */
export function unlessOutage(error: unknown): void {
  if (!(error instanceof StoreError) || error.permanent) throw error;
}

/** Opens the store when it is first needed, and again after a failure. Keeps what it could not yet record. */
export class Store {
  #opening?: Promise<OpenStore>;
  #opened?: OpenStore;
  readonly #recorder: Recorder;
  #pinging?: Promise<void>;
  #closed = false;
  #lost = 0;

  constructor(
    readonly settings: StoreSettings,
    private readonly onError: (error: Error) => void,
  ) {
    this.#recorder = new Recorder(() => this.connect(), onError);
  }

  /** The store, once the backlog as it is now has been committed, if it can be. For those who read records. */
  async open(signal?: AbortSignal): Promise<OpenStore> {
    const store = await this.connect(signal);
    if (this.#recorder.hasBacklog) await unlessAborted(this.#recorder.catchUp(), signal, tooLate);
    return store;
  }

  /** The store as it is, for those who need not wait for the backlog. */
  async connect(signal?: AbortSignal): Promise<OpenStore> {
    if (this.#closed) throw new StoreError("This Reach is closed.", true);
    if (this.#opened?.isLockedOut) await this.#opened.reloadKey(signal);
    if (this.#opened) return this.#opened;
    this.#opening ??= import("./open.js")
      .then(async ({ openStore }) => {
        this.#opened = await openStore(this.settings);
        return this.#opened;
      })
      .catch((error: unknown) => {
        this.#opening = undefined;
        throw error;
      });
    return unlessAborted(this.#opening, signal, tooLate);
  }

  /** `requireRoom` would have nothing to wait for. */
  get isReady(): boolean {
    return this.#opened?.isLockedOut === false && !this.#closed && !this.#recorder.isFull;
  }

  /** Throws unless one more call can be recorded, now or when the store is back. */
  async requireRoom(signal?: AbortSignal): Promise<void> {
    await (this.#recorder.isFull ? this.open(signal) : this.connect(signal)).catch(unlessOutage);
    if (this.#recorder.isFull) throw new StoreError("The store is down, and no more records can wait for it.");
  }

  /**
   * Resolves once the statements are committed, and never rejects. Only while the store is down, or silent past
   * `signal`, does it resolve sooner: then they wait in memory for the store to come back.
   */
  record(statements: Statements, options: RecordOptions): Promise<void> {
    return this.#recorder.record(statements, options);
  }

  /** Throws unless the store takes records. One that is full or read-only still answers queries, so this writes. */
  ping(): Promise<void> {
    this.#pinging ??= withDeadline(PING_MS, undefined, async (signal) => {
      const { db, reloadKey } = await this.connect(signal);
      await reloadKey(signal);
      await db.transaction({ signal }, (tx) => tx.queue(PROBE, [String(Date.now())]));
      if (!this.#recorder.outage) return;
      // The probe's row may fit where a record does not.
      await unlessAborted(this.#recorder.catchUp(), signal, tooLate).catch(() => {});
      if (this.#recorder.outage) throw this.#recorder.outage;
    }).finally(() => {
      this.#pinging = undefined;
    });
    return this.#pinging;
  }

  /** Tries for `graceMs` to commit the backlog, and at least once. Gives the number of records that are lost. */
  async close(graceMs = 0): Promise<number> {
    if (this.#closed) return this.#lost;
    const until = performance.now() + graceMs;
    await withDeadline(Math.max(graceMs, MIN_CLOSE_MS), undefined, async (signal) => {
      for (; ; await pause(CLOSE_RETRY_MS, signal)) {
        await unlessAborted(this.#recorder.catchUp(), signal, tooLate).catch(() => {});
        if (!this.#recorder.outage || signal.aborted || performance.now() >= until) return;
      }
    });
    if (this.#closed) return this.#lost;
    this.#closed = true;
    this.#lost = this.#recorder.stop();
    if (this.#lost > 0)
      this.onError(new StoreError(`The store did not come back. Records that are lost: ${this.#lost}.`));
    const closing = this.#opening?.then(
      ({ db }) => db.close().catch(this.onError),
      () => {},
    );
    // A store that is silent has not even opened.
    if (this.#opened || this.#lost === 0) await closing;
    return this.#lost;
  }
}
