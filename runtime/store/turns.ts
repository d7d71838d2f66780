import type { Database } from "./database.js";

const WINDOW_MS = 60_000;

export interface Bucket {
  /** A digest of what is counted. */
  id: string;
  perMinute: number;
  rule: string;
}

export interface Turn {
  waitMs: number;
  /** When the turn is, on the store's clock. Absent if it was too far off to book. */
  at?: number;
  /** The bucket that causes the wait. */
  full?: Bucket;
}

/** Books the first moment at which no bucket has had its fill in the minute before, counting earlier bookings. */
export function bookTurn(db: Database, buckets: readonly Bucket[], callId: string, maxWaitMs: number): Promise<Turn> {
  return db.transaction({ locks: ["turns"] }, async (tx) => {
    const now = await tx.now();
    let at = now;
    let full: Bucket | undefined;
    for (const bucket of buckets) {
      if (bucket.perMinute < 1) return { waitMs: WINDOW_MS, full: bucket };
      const [blocking] = await tx.all<{ at: number }>(
        "SELECT at FROM reach_turns WHERE bucket = $1 AND at > $2 ORDER BY at DESC LIMIT 1 OFFSET $3",
        [bucket.id, now - WINDOW_MS, Math.floor(bucket.perMinute) - 1],
      );
      if (blocking && blocking.at + WINDOW_MS > at) [at, full] = [blocking.at + WINDOW_MS, bucket];
    }
    const waitMs = Math.ceil(at - now);
    if (waitMs > maxWaitMs) return { waitMs, full };
    await tx.run("DELETE FROM reach_turns WHERE at < $1", [now - WINDOW_MS]);
    for (const { id } of buckets) await tx.run("INSERT INTO reach_turns VALUES ($1, $2, $3)", [id, at, callId]);
    return { waitMs, at, full };
  });
}

export async function giveUpTurn(db: Database, callId: string, at: number): Promise<void> {
  await db.run("DELETE FROM reach_turns WHERE at = $1 AND call_id = $2", [at, callId]);
}
