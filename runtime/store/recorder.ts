import { setImmediate as nextTurn } from "node:timers/promises";
import { withDeadline } from "../util/signals.js";
import { type Statement, StatementError, StoreError } from "./database.js";
import type { OpenStore } from "./open.js";

/** Committed all or nothing. They may be built and run more than once, and after later ones, which must do no harm. */
export type Statements = (store: OpenStore) => readonly Statement[];

export interface RecordOptions {
  /** The memory that the record takes while it waits. */
  bytes: number;
  /** Once it fires, a silent store is no longer waited for. */
  signal?: AbortSignal;
  /** The record of a call over its rate limit. A commit takes only a few, so that a flood of them slows no other. */
  isExcess?: boolean;
}

interface Entry {
  statements: Statements;
  bytes: number;
  isExcess?: boolean;
  /** Lets the caller go on. */
  release(): void;
  /** The store refused a commit that held it, so it is tried by itself. */
  isSuspect?: boolean;
}

const RETRY_MS = 500;
/** A store that is up gets this long to commit, even for a call whose time has run out. */
const MIN_WAIT_MS = 1000;
const PATIENCE_MS = { first: 4000, most: 30_000 };
const SLOWEST_BYTES_PER_MS = 1000;
const MAX_BATCH = { entries: 250, excess: 5, bytes: 4 * 2 ** 20 };
const MAX_BACKLOG_BYTES = 64 * 2 ** 20;

/** Commits records, those that arrive together in one transaction, and keeps them while the store is down. */
export class Recorder {
  /** Records whose callers wait for them. */
  readonly #awaited = new Set<Entry>();
  /** Records whose callers have gone on, oldest first. */
  readonly #backlog = new Set<Entry>();
  #backlogBytes = 0;
  #dropped = 0;
  /** Why records are put off, until the next commit succeeds. */
  #outage?: Error;
  #patienceMs = PATIENCE_MS.first;
  #hasConnected = false;
  readonly #catchingUp = new Set<{ last: Entry; since: number; resolve(): void }>();
  /** How many commits have begun. */
  #commits = 0;
  /** After a failure the backlog rests until then, and only the records of running calls are tried. */
  #retryAt = 0;
  #isCommitting = false;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly connect: () => Promise<OpenStore>,
    private readonly onError: (error: Error) => void,
  ) {}

  get isFull(): boolean {
    return this.#backlogBytes > MAX_BACKLOG_BYTES;
  }

  get outage(): Error | undefined {
    return this.hasBacklog ? this.#outage : undefined;
  }

  get hasBacklog(): boolean {
    return this.#backlog.size > 0;
  }

  record(statements: Statements, { bytes, signal, isExcess }: RecordOptions): Promise<void> {
    return new Promise((resolve) => {
      const since = performance.now();
      let timer: NodeJS.Timeout | undefined;
      const giveUp = () => {
        const rest = this.#outage ? 0 : MIN_WAIT_MS - (performance.now() - since);
        timer = setTimeout(() => this.#putOff([entry], new StoreError("The store is silent.")), Math.max(rest, 0));
      };
      const release = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
        resolve();
      };
      const entry: Entry = { statements, bytes, isExcess, release };
      this.#awaited.add(entry);
      if (signal?.aborted) giveUp();
      else signal?.addEventListener("abort", giveUp);
      this.#start();
    });
  }

  /** Resolves when what is in the backlog now has been committed, or the store has failed to take it. */
  catchUp(): Promise<void> {
    const last = [...this.#backlog].at(-1);
    if (last === undefined) return Promise.resolve();
    return new Promise((resolve) => {
      this.#catchingUp.add({ last, since: this.#commits, resolve });
      this.#retryAt = 0;
      this.#start();
    });
  }

  /** Stops trying, and gives the number of records that are lost. */
  stop(): number {
    clearTimeout(this.#timer);
    const lost = [...this.#awaited, ...this.#backlog];
    for (const entry of lost) this.#remove(entry);
    for (const { resolve } of this.#catchingUp) resolve();
    this.#catchingUp.clear();
    return lost.length + this.#dropped;
  }

  async #start(): Promise<void> {
    if (this.#isCommitting) return;
    this.#isCommitting = true;
    // Calls whose replies arrived together get to share the commit.
    await nextTurn();
    for (let batch = this.#nextBatch(); batch.length > 0; batch = this.#nextBatch()) {
      const number = ++this.#commits;
      // A connection can break while the store is up, so the first failure gets a second try.
      const error = await this.#commit(batch)
        .catch((first: Error) => (this.#outage || isRefusal(first) ? Promise.reject(first) : this.#commit(batch)))
        .catch((last: Error) => last);
      if (error === undefined) {
        for (const entry of batch) this.#remove(entry);
        if (this.#outage) this.#retryAt = 0;
        this.#outage = undefined;
      } else if (isRefusal(error) && batch.length > 1) for (const entry of batch) entry.isSuspect = true;
      else this.#fail(batch, error);
      // A commit that began before somebody asked says nothing of whether the store is back.
      for (const each of this.#catchingUp) {
        const isInVain = this.#retryAt > performance.now();
        if (!this.#backlog.has(each.last) || (isInVain && number > each.since)) {
          this.#catchingUp.delete(each);
          each.resolve();
        }
      }
    }
    this.#isCommitting = false;
    clearTimeout(this.#timer);
    if (this.hasBacklog) this.#timer = setTimeout(() => this.#start(), RETRY_MS).unref();
  }

  #fail(batch: readonly Entry[], error: Error): void {
    if (error instanceof StoreError && error.permanent && !this.#hasConnected) {
      // A store that will never open has refused every call, and there is nowhere to record that.
      this.onError(error);
      for (const entry of batch) if (this.#awaited.has(entry)) this.#remove(entry);
    }
    for (const entry of isRefusal(error) ? batch : []) {
      entry.isSuspect = true;
      // It goes to the back, so that the others get their turn.
      if (this.#backlog.delete(entry)) this.#backlog.add(entry);
    }
    this.#putOff(batch, error);
    this.#retryAt = performance.now() + RETRY_MS;
  }

  #nextBatch(): Entry[] {
    const candidates = [...this.#awaited];
    const isResting = this.#retryAt > performance.now() && this.#catchingUp.size === 0;
    for (const entry of isResting ? [] : this.#backlog) if (candidates.push(entry) >= MAX_BATCH.entries) break;
    // A suspect in the backlog waits until those before it are done.
    const [oldest] = isResting ? [] : this.#backlog;
    const suspect = candidates.find((entry) => entry.isSuspect && (entry === oldest || this.#awaited.has(entry)));
    if (suspect) return [suspect];
    const maxExcess = Math.max(MAX_BATCH.excess, this.#awaited.size / 20);
    let [bytes, excess] = [0, 0];
    return candidates
      .filter(({ isSuspect }) => !isSuspect)
      .filter((entry) => !(entry.isExcess && this.#awaited.has(entry)) || ++excess <= maxExcess)
      .filter((entry, at) => {
        bytes += entry.bytes;
        return at === 0 || (at < MAX_BATCH.entries && bytes <= MAX_BATCH.bytes);
      });
  }

  async #commit(batch: readonly Entry[]): Promise<undefined> {
    const store = await this.connect();
    this.#hasConnected = true;
    // A silent connection is given up for another. A store that is only slow gets longer each time.
    const bytes = batch.reduce((sum, entry) => sum + entry.bytes, 0);
    await withDeadline(this.#patienceMs + bytes / SLOWEST_BYTES_PER_MS, undefined, (signal) =>
      store.db
        .transaction({ signal }, (tx) => {
          for (const { statements } of batch) for (const { sql, params } of statements(store)) tx.queue(sql, params);
        })
        .finally(() => {
          this.#patienceMs = signal.aborted ? Math.min(this.#patienceMs * 2, PATIENCE_MS.most) : PATIENCE_MS.first;
        }),
    );
  }

  /** Lets their callers go on, and keeps them for later. */
  #putOff(entries: readonly Entry[], cause: Error): void {
    const awaited = entries.filter((entry) => this.#awaited.delete(entry));
    if (awaited.length > 0 && !this.hasBacklog) this.onError(cause);
    if (!isRefusal(cause)) this.#outage = cause;
    for (const entry of awaited) {
      entry.release();
      // Once calls are refused for want of room, the refusals may fill as much again. Later ones are not recorded.
      if (this.#backlogBytes > MAX_BACKLOG_BYTES * 2) this.#dropped++;
      else {
        this.#backlog.add(entry);
        this.#backlogBytes += entry.bytes;
      }
    }
  }

  #remove(entry: Entry): void {
    if (this.#backlog.delete(entry)) this.#backlogBytes -= entry.bytes;
    this.#awaited.delete(entry);
    entry.release();
  }
}

/** The fault lies with a record, and not with the store. */
const isRefusal = (error: Error): boolean => error instanceof StatementError || !(error instanceof StoreError);
