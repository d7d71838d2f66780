import { unlessAborted } from "../util/signals.js";
import { StoreError, tooLate } from "./database.js";
import type { OpenStore, StoreSettings } from "./open.js";
import { Recorder, type RecordOptions, type Statements } from "./recorder.js";

/** For `catch`, in a step that can do without the store while it is down. */
export function unlessOutage(error: unknown): void {
  if (!(error instanceof StoreError) || error.permanent) throw error;
}

/** Opens the store when it is first needed, and again after a failure. Keeps what it could not yet record. */
export class Store {
  #opening?: Promise<OpenStore>;
  #opened?: OpenStore;
  readonly #recorder: Recorder;
  #closed = false;

  constructor(
    private readonly settings: StoreSettings,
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

  async close(): Promise<void> {
    if (this.#closed) return;
    await this.#recorder.catchUp();
    this.#closed = true;
    const lost = this.#recorder.stop();
    if (lost > 0) this.onError(new StoreError(`The store did not come back. Records that are lost: ${lost}.`));
    await this.#opening?.then(
      ({ db }) => db.close().catch(this.onError),
      () => {},
    );
  }
}
