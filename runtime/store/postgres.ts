import { hash } from "node:crypto";
import type pg from "pg";
import { PostgresPool } from "../net/postgres.js";
import { unlessAborted, withDeadline } from "../util/signals.js";
import {
  type Database,
  type Param,
  type Sql,
  type Statement,
  StatementError,
  StoreError,
  type TransactionOptions,
  tooLate,
} from "./database.js";
import { FairQueue } from "./fair-queue.js";
import { Locks } from "./locks.js";

/** How long a replica that hangs may keep its locks. */
const WAIT_MS = 10_000;
const MAX_USE_MS = { usual: 30_000, slow: 3_600_000 };
/** Unlike clock_timestamp(), this is fixed within a statement, so an index can be searched with it. */
const NOW = "(date_part('epoch', statement_timestamp()) * 1000)";
const DURABLE =
  "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
/** The lock that every transaction shares, unless it is exclusive. It spells "reach". */
const WHOLE_STORE = 0x7265616368;
/** The SQLSTATEs that blame the statement or its values. A missing right or table is the store's fault. */
const REFUSED = /^(21|22|23|42(?!501|P01)|54)/;

// Neither pg's messages nor these hold the URL, which may have a password.
function failure(error: unknown): never {
  const { message, code = "" } = error as { message?: string; code?: string };
  const Kind = REFUSED.test(code) ? StatementError : StoreError;
  throw new Kind(`The PostgreSQL store cannot be used: ${message || code}.`);
}

type Send = (sql: string, params?: readonly Param[]) => Promise<pg.QueryResult>;

/** Nothing outlives a transaction, neither a setting nor a lock nor a prepared statement, so PgBouncer can pool it. */
export function openPostgres(url: string, poolSize: number): Database {
  const pool = new PostgresPool(url, { max: poolSize, pipeline: true, fallback_application_name: "reach" });
  const locks = new Locks();

  const connections = new FairQueue(poolSize);

  function withConnection<T>(
    { signal, slow, caller }: TransactionOptions,
    work: (send: Send) => Promise<T>,
  ): Promise<T> {
    return withDeadline(MAX_USE_MS[slow ? "slow" : "usual"], signal, (deadline) =>
      connections.hold(caller ? JSON.stringify(caller) : Symbol(), deadline, () => lend(deadline, work)),
    );
  }

  async function lend<T>(signal: AbortSignal, work: (send: Send) => Promise<T>): Promise<T> {
    if (signal.aborted) throw tooLate();
    const connecting = pool.connect().catch(failure);
    const client = await unlessAborted(connecting, signal, tooLate).catch((error: unknown) => {
      connecting.then((late) => late.release(), ignore);
      throw error;
    });
    const { stream } = client.connection;
    let [isLent, unanswered] = [true, 0];
    const send: Send = async (sql, params = []) => {
      if (!isLent) throw tooLate();
      // All that is issued in this turn of the event loop leaves in one packet.
      if (!stream.writableCorked) {
        stream.cork();
        process.nextTick(() => stream.uncork());
      }
      unanswered++;
      const reply = client.query(sql.replaceAll("$now", NOW), [...params]);
      return reply.catch(failure).finally(() => unanswered--);
    };
    let isBroken = false;
    try {
      return await unlessAborted(work(send), signal, tooLate);
    } catch (error) {
      isBroken = error instanceof StoreError && !(error instanceof StatementError);
      throw error;
    } finally {
      isLent = false;
      isBroken ||= unanswered > 0 || client.getTransactionStatus() !== "I";
      // Closing the connection rolls back what it has begun. A polite goodbye would wait for the replies.
      if (isBroken) stream.destroy();
      client.release(isBroken);
    }
  }

  const read: Database["read"] = (work, options = {}) => withConnection(options, (send) => work(sqlOver(send)));
  return {
    ...sqlOver((sql, params) => withConnection({}, (send) => send(sql, params))),
    dialect: {
      name: "postgres",
      bytes: "BYTEA",
      findTable: "SELECT 1 FROM pg_tables WHERE tablename = $1 AND schemaname = current_schema()",
    },
    read,
    transaction: (options, work) =>
      locks.hold(options.locks ?? [], options.signal, () =>
        withConnection(options, async (send) => {
          const queued: Statement[] = [{ sql: beginning(options), params: [] }];
          let hasBegun = false;
          const sendQueued: Send = async (sql, params = []) => {
            hasBegun = true;
            const replies = [...queued.splice(0), { sql, params }].map((each) => send(each.sql, each.params));
            // The first failure is the cause. Later statements only say that the transaction is aborted.
            await Promise.allSettled(replies);
            return (await Promise.all(replies)).at(-1) as pg.QueryResult;
          };
          try {
            const queue = (sql: string, params: readonly Param[] = []) => void queued.push({ sql, params });
            const result = await work({ ...sqlOver(sendQueued), queue });
            if (!hasBegun && queued.length === 1) return result;
            const { command } = await sendQueued("COMMIT").finally(() => (hasBegun = false));
            if (command !== "COMMIT") failure(new Error("the transaction was rolled back"));
            return result;
          } catch (error) {
            if (hasBegun) await send("ROLLBACK").catch(ignore);
            throw error;
          }
        }),
      ),
    scrub: async () => {},
    close: () => pool.end(),
  };
}

const sqlOver = (send: Send): Sql => ({
  all: async (sql, params) => (await send(sql, params)).rows,
  run: async (sql, params) => (await send(sql, params)).rowCount ?? 0,
  now: async () => (await send("SELECT $now AS now")).rows[0].now,
});

function beginning({ locks = [], exclusive, durable, slow }: TransactionOptions): string {
  // Every process takes locks in the same order.
  const keys = locks.map((name) => hash("sha256", name, "buffer").readIntBE(0, 6)).sort((a, b) => a - b);
  return [
    "BEGIN ISOLATION LEVEL READ COMMITTED",
    `SET LOCAL idle_in_transaction_session_timeout = ${WAIT_MS}`,
    // The server does not notice that a waiter has hung up.
    ...(slow ? [] : [`SET LOCAL lock_timeout = ${WAIT_MS * 1.5}`]),
    ...(durable ? [DURABLE] : []),
    `SELECT pg_advisory_xact_lock${exclusive ? "" : "_shared"}(${WHOLE_STORE})`,
    ...keys.map((key) => `SELECT pg_advisory_xact_lock(${key})`),
  ].join("; ");
}

function ignore(): void {}
