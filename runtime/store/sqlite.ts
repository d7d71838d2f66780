import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Libsql from "libsql";
import { messageOf } from "../util/text.js";
import { cached } from "../util/values.js";
import { Batch } from "./batch.js";
import { type Database, type Param, type Sql, StoreError } from "./database.js";

/** How long to wait for another process, and how long once that has been in vain. */
const MAX_BUSY_MS = { first: 10_000, again: 200 };

/** A file that several processes may share. While another holds it, this one waits without blocking. */
export async function openSqlite(file: string): Promise<Database> {
  const failure = (error: unknown) => new StoreError(`The store ${file} cannot be used: ${messageOf(error)}.`);

  let maxBusyMs = MAX_BUSY_MS.first;
  async function attempt<T>(work: () => T): Promise<T> {
    for (let waited = 0, pause = 1; ; waited += pause, pause = Math.min(pause + 1, 8)) {
      try {
        return work();
      } catch (error) {
        const isBusy = String((error as { code?: string }).code).startsWith("SQLITE_BUSY");
        if (!isBusy) throw failure(error);
        if (waited > maxBusyMs) {
          maxBusyMs = MAX_BUSY_MS.again;
          throw failure(error);
        }
      }
      await sleep(pause);
    }
  }

  const db = await attempt(() => new Libsql(file));
  await attempt(() =>
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000"),
  );

  const identity = identityOf(file);

  const statements = new Map<string, Libsql.Statement<Param[]>>();
  const prepared = (sql: string) => cached(statements, sql, () => db.prepare<Param[]>(sql.replaceAll("$", "?")));
  const direct: Sql = {
    all: <Row>(sql: string, params: readonly Param[] = []) =>
      attempt(() => prepared(sql).all(params as never) as Row[]),
    run: (sql, params = []) => attempt(() => prepared(sql).run(params as never).changes),
    now: async () => Date.now(),
  };

  // There is one connection, so nothing may run inside someone else's transaction.
  let queue: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = queue.then(work);
    queue = result.then(ignore, ignore);
    return result;
  }

  const flush = () => transaction({}, async () => {});
  const writeHeld = () => batch.entries.map(({ sql, params }) => prepared(sql).run(params() as never)).length;
  const batch = new Batch(flush, () => {
    try {
      db.exec(`PRAGMA busy_timeout = ${MAX_BUSY_MS.again}; ${db.inTransaction ? "ROLLBACK;" : ""} BEGIN IMMEDIATE`);
      writeHeld();
      db.exec("COMMIT");
    } catch (error) {
      console.error(`${failure(error).message} Records that are lost: ${batch.entries.length}.`);
    }
  });
  async function all<Row>(sql: string, params?: readonly Param[]): Promise<Row[]> {
    if (batch.entries.length > 0) await flush();
    return inTurn(() => direct.all<Row>(sql, params));
  }

  const transaction: Database["transaction"] = ({ durable }, work) =>
    inTurn(async () => {
      try {
        if (durable) await attempt(() => db.exec("PRAGMA synchronous = FULL"));
        await attempt(() => db.exec("BEGIN IMMEDIATE"));
        maxBusyMs = MAX_BUSY_MS.first;
        // SQLite would go on writing to a file that no later process can see.
        if (durable && identityOf(file) !== identity) throw failure("its file was moved or deleted while in use");
        const held = await attempt(writeHeld);
        const result = await work(direct);
        await attempt(() => db.exec("COMMIT"));
        batch.done(held);
        return result;
      } finally {
        if (db.inTransaction) await attempt(() => db.exec("ROLLBACK"));
        if (durable) await attempt(() => db.exec("PRAGMA synchronous = NORMAL"));
      }
    });

  return {
    dialect: { bytes: "BLOB", findTable: "SELECT 1 FROM sqlite_master WHERE name = $1" },
    all,
    async lookUp(key, sql, params) {
      if (batch.entries.some((entry) => entry.key === key)) return all(sql, params);
      // Most find nothing, which `get` tells sooner.
      return inTurn(async () =>
        (await attempt(() => prepared(sql).get(params as never))) ? direct.all(sql, params) : [],
      );
    },
    async append(entry) {
      if (!batch.hold(entry)) await transaction({}, (tx) => tx.run(entry.sql, entry.params()));
    },
    // A prepared statement that finds the file busy stays active, and would hold back later commits.
    run: (sql, params) => transaction({}, (tx) => tx.run(sql, params)),
    now: direct.now,
    transaction,
    async close() {
      if (batch.entries.length > 0) await flush();
      await inTurn(async () => {
        await attempt(() => db.exec("PRAGMA wal_checkpoint(PASSIVE)")).catch(ignore);
        statements.clear();
        db.close();
      });
    },
  };
}

const identityOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.ino;

const ignore = () => {};
