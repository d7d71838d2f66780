import { unlessAborted } from "../util/signals.js";
import { cached } from "../util/values.js";
import { type Application, type Booking, book, WINDOW_MS } from "./bookings.js";
import { type Database, tooLate } from "./database.js";

const MAX_BATCH = 250;

/** What one rate limit counts. */
export interface Bucket {
  /** A digest of what is counted. */
  id: string;
  perMinute: number;
  rule: string;
}

export interface Slot {
  waitMs: number;
  /** When it is, on the store's clock. Absent if it was too far off to book. */
  at?: number;
  /** The bucket that causes the wait. */
  full?: Bucket;
}

interface Waiter {
  call: Application["calls"][number];
  signal: AbortSignal | undefined;
  resolve(booking: Booking): void;
  reject(error: unknown): void;
}

/** Calls for the same buckets share a round trip and a connection, so a flood of them keeps no other call waiting. */
export class Slots {
  readonly #waiting = new Map<string, Waiter[]>();
  #sweptAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly db: Database) {}

  /** Books the first moment at which no bucket has had its fill in the minute before, counting earlier bookings. */
  async book(buckets: readonly Bucket[], callId: string, maxWaitMs: number, signal?: AbortSignal): Promise<Slot> {
    const closed = buckets.find(({ perMinute }) => perMinute < 1);
    if (closed) return { waitMs: WINDOW_MS, full: closed };
    const limits = inLockOrder(buckets).map(({ id, perMinute }) => ({ id, size: Math.floor(perMinute) }));
    const key = JSON.stringify(limits);
    const answered = new Promise<Booking>((resolve, reject) => {
      const waiters: Waiter[] = cached(this.#waiting, key, () => {
        queueMicrotask(() => this.#serve(key, limits, waiters));
        return [];
      });
      waiters.push({ call: { id: callId, max_wait_ms: maxWaitMs }, signal, resolve, reject });
    });
    const { slot_at, wait_ms, full_bucket } = await unlessAborted(answered, signal, tooLate);
    const full = buckets.find(({ id }) => id === full_bucket);
    return { waitMs: Math.ceil(wait_ms), at: wait_ms > maxWaitMs ? undefined : slot_at, full };
  }

  async giveUp(buckets: readonly Bucket[], callId: string, at: number, signal?: AbortSignal): Promise<void> {
    const slot = "FROM reach_slots WHERE bucket = $1 AND at = $2 AND call_id = $3";
    await this.db.transaction({ signal }, (tx) => {
      for (const { id } of inLockOrder(buckets)) {
        // This takes the bucket's lock, before its slots are counted.
        tx.queue("UPDATE reach_buckets SET slots = slots WHERE id = $1", [id]);
        tx.queue(`UPDATE reach_buckets SET slots = slots - (SELECT COUNT(*) ${slot}) WHERE id = $1`, [id, at, callId]);
        tx.queue(`DELETE ${slot}`, [id, at, callId]);
      }
    });
  }

  async #serve(key: string, limits: Application["limits"], waiters: Waiter[]): Promise<void> {
    while (waiters.length > 0) {
      const batch = waiters.splice(0, MAX_BATCH).filter(({ signal }) => !signal?.aborted);
      if (batch.length === 0) continue;
      const sweeps = performance.now() - this.#sweptAt > WINDOW_MS;
      if (sweeps) this.#sweptAt = performance.now();
      // A silent connection is given up once nobody waits for it, so that the next calls get another.
      const abandoned = new AbortController();
      const signals = new Set(batch.map(({ signal }) => signal));
      const leave = () => [...signals].every((signal) => signal?.aborted) && abandoned.abort();
      for (const signal of signals) signal?.addEventListener("abort", leave);
      try {
        const bookings = await book(
          this.db,
          { limits, calls: batch.map(({ call }) => call), sweeps },
          abandoned.signal,
        );
        for (const [at, { resolve }] of batch.entries()) resolve(bookings[at] as Booking);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
      for (const signal of signals) signal?.removeEventListener("abort", leave);
    }
    this.#waiting.delete(key);
  }
}

const inLockOrder = (buckets: readonly Bucket[]): Bucket[] => buckets.toSorted((a, b) => (a.id < b.id ? -1 : 1));
