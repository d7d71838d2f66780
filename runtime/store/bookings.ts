import type { Database } from "./database.js";

// A bucket has a row in reach_slots for each call of the last minute and each that waits, and counts them in
// reach_buckets. A booking reads that count, and looks at slots only where one has expired or the bucket is full.
// SQLite's statements cost no round trip, so the steps run here. PostgreSQL has the same steps as a function.

export const WINDOW_MS = 60_000;
/** Slots before the previous booking's window are gone, and PostgreSQL would still walk their dead index entries. */
const SWEPT_MS = WINDOW_MS + 1000;

export interface Application {
  /** In the order in which every process locks them. */
  limits: readonly { id: string; size: number }[];
  calls: readonly { id: string; max_wait_ms: number }[];
  /** Also drop the buckets that nobody has used for a minute. */
  sweeps: boolean;
}

/** One call's first free moment. It is booked unless the wait is too long. */
export interface Booking {
  slot_at: number;
  wait_ms: number;
  full_bucket: string | null;
}

export function book(db: Database, application: Application, signal: AbortSignal): Promise<Booking[]> {
  return (db.dialect.name === "postgres" ? bookOnServer : bookInProcess)(db, application, signal);
}

/** The whole transaction leaves at once, so a bucket is never locked while a reply is on its way. */
async function bookOnServer(db: Database, { limits, calls, sweeps }: Application, signal: AbortSignal) {
  const columns = [limits.map(({ id }) => id), limits.map(({ size }) => Math.min(size, 2 ** 31 - 1))];
  columns.push(
    calls.map(({ id }) => id),
    calls.map(({ max_wait_ms }) => max_wait_ms),
  );
  const arrays = columns.map((values) => `{${JSON.stringify(values).slice(1, -1)}}`);
  const [, bookings] = await db.read(
    (sql) =>
      Promise.all([
        sql.run("BEGIN ISOLATION LEVEL READ COMMITTED"),
        sql.all<Booking>("SELECT * FROM reach_book($1, $2, $3, $4, $5)", [...arrays, String(sweeps)]),
        sql.run("COMMIT"),
      ]),
    { signal },
  );
  return bookings;
}

/** Part of the store's version 2. To change it, add a migration. */
export const BOOKING_FUNCTION = `CREATE FUNCTION reach_book(ids TEXT[], sizes INT[], calls TEXT[], waits FLOAT8[], sweeps BOOL)
RETURNS TABLE (slot_at FLOAT8, wait_ms FLOAT8, full_bucket TEXT) LANGUAGE plpgsql
-- A plan is kept, and must still be good when the tables have grown.
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $body$
DECLARE
  moment FLOAT8; booked FLOAT8[]; counts INT[]; latest FLOAT8 := 0; blocking FLOAT8; found_bucket RECORD; expired INT;
BEGIN
  -- Others would wait for the disk too, and a crash forgets only the last moment's bookings.
  PERFORM set_config('synchronous_commit', 'off', true);
  FOR b IN 1 .. cardinality(ids) LOOP
    LOOP
      SELECT slots, booked_at INTO found_bucket FROM reach_buckets WHERE id = ids[b] FOR UPDATE;
      EXIT WHEN FOUND;
      INSERT INTO reach_buckets VALUES (ids[b], 0, 0, 0) ON CONFLICT DO NOTHING;
    END LOOP;
    counts[b] := found_bucket.slots;
    booked[b] := found_bucket.booked_at;
  END LOOP;
  moment := date_part('epoch', clock_timestamp()) * 1000;
  FOR b IN 1 .. cardinality(ids) LOOP
    IF booked[b] > moment THEN
      UPDATE reach_slots SET at = at - (booked[b] - moment) WHERE bucket = ids[b];
    ELSE
      DELETE FROM reach_slots WHERE bucket = ids[b] AND at > booked[b] - ${SWEPT_MS} AND at <= moment - ${WINDOW_MS};
      GET DIAGNOSTICS expired = ROW_COUNT;
      counts[b] := counts[b] - expired;
    END IF;
  END LOOP;
  FOR c IN 1 .. cardinality(calls) LOOP
    IF slot_at IS NULL THEN
      slot_at := moment;
      full_bucket := NULL;
      FOR b IN 1 .. cardinality(ids) LOOP
        CONTINUE WHEN counts[b] < sizes[b];
        SELECT at + ${WINDOW_MS} INTO blocking FROM reach_slots WHERE bucket = ids[b] AND at > moment - ${SWEPT_MS}
          ORDER BY at LIMIT 1 OFFSET counts[b] - sizes[b];
        IF blocking > slot_at THEN slot_at := blocking; full_bucket := ids[b]; END IF;
      END LOOP;
      wait_ms := slot_at - moment;
    END IF;
    RETURN NEXT;
    CONTINUE WHEN wait_ms > waits[c];
    FOR b IN 1 .. cardinality(ids) LOOP
      INSERT INTO reach_slots VALUES (ids[b], slot_at, calls[c]);
      counts[b] := counts[b] + 1;
    END LOOP;
    latest := slot_at;
    slot_at := NULL;
  END LOOP;
  FOR b IN 1 .. cardinality(ids) LOOP
    UPDATE reach_buckets SET slots = counts[b], booked_at = moment, last_at = GREATEST(last_at, latest) WHERE id = ids[b];
  END LOOP;
  IF sweeps THEN
    WITH idle AS (DELETE FROM reach_buckets WHERE id IN (
      SELECT id FROM reach_buckets WHERE last_at < moment - ${WINDOW_MS} FOR UPDATE SKIP LOCKED) RETURNING id)
    DELETE FROM reach_slots WHERE bucket IN (SELECT id FROM idle);
  END IF;
END $body$`;

function bookInProcess(db: Database, { limits, calls, sweeps }: Application, signal: AbortSignal) {
  return db.transaction({ signal }, async (tx) => {
    const now = await tx.now();
    const buckets = [];
    for (const { id, size } of limits) {
      const query = "SELECT slots, booked_at FROM reach_buckets WHERE id = $1";
      const [{ slots, booked_at } = { slots: 0, booked_at: 0 }] = await tx.all<Record<"slots" | "booked_at", number>>(
        query,
        [id],
      );
      // The clock was set back. The slots go back with it, or the bucket would be full for as long.
      if (booked_at > now) tx.queue("UPDATE reach_slots SET at = at - $2 WHERE bucket = $1", [id, booked_at - now]);
      const expired = await tx.run("DELETE FROM reach_slots WHERE bucket = $1 AND at <= $2", [id, now - WINDOW_MS]);
      buckets.push({ id, size, count: slots - expired });
    }

    const bookings: Booking[] = [];
    let [next, latest]: [Booking | undefined, number] = [undefined, 0];
    for (const call of calls) {
      if (next === undefined) {
        next = { slot_at: now, wait_ms: 0, full_bucket: null };
        for (const { id, size, count } of buckets.filter((bucket) => bucket.count >= bucket.size)) {
          const query = `SELECT at + ${WINDOW_MS} AS at FROM reach_slots WHERE bucket = $1 ORDER BY at LIMIT 1 OFFSET $2`;
          const [{ at } = { at: now }] = await tx.all<{ at: number }>(query, [id, count - size]);
          if (at > next.slot_at) next = { slot_at: at, wait_ms: at - now, full_bucket: id };
        }
      }
      bookings.push(next);
      if (next.wait_ms > call.max_wait_ms) continue;
      for (const bucket of buckets) {
        tx.queue("INSERT INTO reach_slots VALUES ($1, $2, $3)", [bucket.id, next.slot_at, call.id]);
        bucket.count++;
      }
      [next, latest] = [undefined, next.slot_at];
    }

    const save = `INSERT INTO reach_buckets VALUES ($1, $2, $3, $4)
      ON CONFLICT (id) DO UPDATE SET slots = $2, booked_at = $3, last_at = max(last_at, $4)`;
    for (const { id, count } of buckets) tx.queue(save, [id, count, now, latest]);
    if (sweeps) {
      const idle = `FROM reach_buckets WHERE last_at < $1`;
      tx.queue(`DELETE FROM reach_slots WHERE bucket IN (SELECT id ${idle})`, [now - WINDOW_MS]);
      tx.queue(`DELETE ${idle}`, [now - WINDOW_MS]);
    }
    return bookings;
  });
}
