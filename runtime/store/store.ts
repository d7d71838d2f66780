import { StoreError } from "./database.js";
import type { Location } from "./location.js";
import type { OpenStore } from "./open.js";

const RETRY_MS = 1000;
const MAX_BACKLOG_BYTES = 64 * 2 ** 20;

/** Something to record, which does no harm if it is recorded twice. */
interface Job {
  run(store: OpenStore): Promise<unknown>;
  bytes: number;
}

const isOutage = (error: unknown): boolean => error instanceof StoreError && !error.permanent;

/** For `catch`, in a step that can do without the store while it is down. */
export function unlessOutage(error: unknown): void {
  if (!isOutage(error)) throw error;
}

/** Opens the store when it is first needed, and again after a failure. Keeps what it could not yet record. */
export class Store {
  #opening?: Promise<OpenStore>;
  readonly #backlog: Job[] = [];
  #backlogBytes = 0;
  #flushing?: Promise<void>;
  #timer?: NodeJS.Timeout;
  #closed = false;

  constructor(
    private readonly location: Location,
    private readonly secret: string | undefined,
    private readonly onError: (error: Error) => void,
  ) {}

  /** The store, with all that waited recorded first if it can be. */
  async open(): Promise<OpenStore> {
    const store = await this.connect();
    if (this.#backlog.length > 0) await this.#flush(store);
    return store;
  }

  /** The store as it is, for those who need not wait for it to catch up. */
  async connect(): Promise<OpenStore> {
    if (this.#closed) throw new StoreError("This Reach is closed.", true);
    this.#opening ??= import("./open.js")
      .then(({ openStore }) => openStore(this.location, this.secret))
      .catch((error: unknown) => {
        this.#opening = undefined;
        throw error;
      });
    return this.#opening;
  }

  /** Throws unless one more call can be recorded, now or when the store is back. */
  async requireRoom(): Promise<void> {
    await (this.#isFull ? this.open() : this.connect()).catch(unlessOutage);
    if (this.#isFull) throw new StoreError("The store is down, and no more records can wait for it.");
  }

  get #isFull(): boolean {
    return this.#backlogBytes > MAX_BACKLOG_BYTES;
  }

  /** Records now if it can, and else as soon as the store is back. `bytes` is the memory that waiting takes. */
  async save(run: Job["run"], bytes: number): Promise<void> {
    if (this.#backlog.length === 0) {
      try {
        return void (await run(await this.connect()));
      } catch (error) {
        if (this.#backlog.length === 0) this.onError(error as Error);
        if (!isOutage(error)) return;
      }
    }
    // Once calls are refused for want of room, the refusals may fill as much again. Later ones are not recorded.
    if (this.#backlogBytes > MAX_BACKLOG_BYTES * 2) return;
    this.#backlog.push({ run, bytes });
    this.#backlogBytes += bytes;
    this.#timer ??= setInterval(() => this.open().catch(() => {}), RETRY_MS).unref();
  }

  #flush(store: OpenStore): Promise<void> {
    this.#flushing ??= this.#runBacklog(store).finally(() => {
      this.#flushing = undefined;
    });
    return this.#flushing;
  }

  async #runBacklog(store: OpenStore): Promise<void> {
    for (let job = this.#backlog[0]; job !== undefined; job = this.#backlog[0]) {
      const saved = await job.run(store).then(
        () => true,
        () => false,
      );
      this.#backlog.shift();
      // It goes to the back, in case it is this one record that the store refuses.
      if (!saved) return void this.#backlog.push(job);
      this.#backlogBytes -= job.bytes;
    }
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    if (this.#backlog.length > 0) await this.open().catch(() => {});
    this.#closed = true;
    clearInterval(this.#timer);
    const lost = this.#backlog.length;
    if (lost > 0) this.onError(new StoreError(`The store did not come back. Records that are lost: ${lost}.`));
    await this.#opening?.then(
      ({ db }) => db.close().catch(this.onError),
      () => {},
    );
  }
}
