import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { messageOf } from "../util/text.js";
import { cached } from "../util/values.js";
import {
  type Database,
  type Param,
  type Sql,
  StatementError,
  StoreError,
  type Transaction,
  type TransactionOptions,
  tooLate,
} from "./database.js";
import { Locks } from "./locks.js";

/** How long to wait for another process, and how long once that has been in vain. */
const MAX_BUSY_MS = { first: 10_000, again: 200, slow: 3_600_000 };
const BUSY = 5;
/** The result codes that blame the statement or its values: ERROR, TOOBIG, CONSTRAINT, MISMATCH and RANGE. */
const REFUSED = [1, 18, 19, 20, 25];
const WRITER = ["writer"];

const codeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

/** A file that several processes may share. While another holds it, this one waits without blocking. */
export async function openSqlite(file: string): Promise<Database> {
  function failure(error: unknown): StoreError {
    const Kind = REFUSED.includes(codeOf(error)) ? StatementError : StoreError;
    return new Kind(`The store ${file} cannot be used: ${messageOf(error)}.`);
  }
  function orFail<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw failure(error);
    }
  }

  let maxBusyMs = MAX_BUSY_MS.first;
  /** There is one connection, so nothing else may run while a transaction is open on it. */
  let openTransaction: Promise<void> | undefined;
  async function whenFree<T>(work: () => T, { signal, slow }: TransactionOptions = {}): Promise<T> {
    for (let waited = 0, pause = 1; ; waited += pause, pause = Math.min(pause + 1, 8)) {
      while (openTransaction) await openTransaction;
      if (signal?.aborted) throw tooLate();
      try {
        return work();
      } catch (error) {
        if (codeOf(error) !== BUSY) throw failure(error);
        if (waited > (slow ? MAX_BUSY_MS.slow : maxBusyMs)) {
          maxBusyMs = MAX_BUSY_MS.again;
          throw failure(error);
        }
      }
      await sleep(pause);
    }
  }

  const db = orFail(() => new DatabaseSync(file, { timeout: 0 }));
  await whenFree(() =>
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000"),
  ).catch((error: unknown) => {
    db.close();
    throw error;
  });
  const identity = identityOf(file);

  const statements = new Map<string, { statement: ReturnType<typeof db.prepare>; usesClock: boolean }>();
  function execute<Method extends "all" | "run">(method: Method, sql: string, params: readonly Param[] = []) {
    const { statement, usesClock } = cached(statements, sql, () => ({
      statement: db.prepare(inDialect(sql, params.length)),
      usesClock: sql.includes("$now"),
    }));
    const values = usesClock ? [...params, Date.now()] : params;
    return statement[method](...values) as Method extends "all" ? never[] : { changes: number };
  }

  const now = async () => Date.now();
  const tx: Transaction = {
    all: async (sql, params) => orFail(() => execute("all", sql, params)),
    run: async (sql, params) => orFail(() => execute("run", sql, params).changes),
    queue: (sql, params) => void orFail(() => execute("run", sql, params)),
    now,
  };

  const locks = new Locks();
  const transaction: Database["transaction"] = (options, work) =>
    locks.hold(WRITER, options.signal, async () => {
      const { durable } = options;
      let end = () => {};
      try {
        await whenFree(() => {
          if (durable) db.exec("PRAGMA synchronous = FULL");
          execute("run", "BEGIN IMMEDIATE");
          openTransaction = new Promise((resolve) => {
            end = resolve;
          });
        }, options);
        maxBusyMs = MAX_BUSY_MS.first;
        // SQLite would go on writing to a file that no later process can see.
        if (durable && identityOf(file) !== identity) throw failure("its file was moved or deleted while in use");
        const result = await work(tx);
        tx.queue("COMMIT");
        return result;
      } finally {
        openTransaction = undefined;
        end();
        if (db.isOpen && db.isTransaction) tx.queue("ROLLBACK");
        if (db.isOpen && durable) orFail(() => db.exec("PRAGMA synchronous = NORMAL"));
      }
    });

  const alone = (options: TransactionOptions = {}): Sql => ({
    all: (sql, params) => whenFree(() => execute("all", sql, params), options),
    run: (sql, params) => transaction(options, () => tx.run(sql, params)),
    now,
  });

  return {
    ...alone(),
    dialect: { name: "sqlite", bytes: "BLOB", findTable: "SELECT 1 FROM sqlite_master WHERE name = $1" },
    read: (work, options) => work(alone(options)),
    transaction,
    scrub: () =>
      locks.hold(WRITER, undefined, async () => {
        // This writes every page anew and drops the free ones. The log keeps old pages until it is cut to nothing.
        await whenFree(() => db.exec("VACUUM"));
        await whenFree(() => {
          if (!db.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get().busy) return;
          throw Object.assign(new Error("a reader keeps its log from being wiped. Run this again"), { errcode: BUSY });
        });
      }),
    close: () =>
      locks.hold(WRITER, undefined, async () => {
        // The driver closes the file only when its statements are collected, so the log is moved into it now.
        await whenFree(() => db.exec("PRAGMA wal_checkpoint(TRUNCATE)")).catch(() => {});
        statements.clear();
        orFail(() => db.close());
      }),
  };
}

/** The clock is one more parameter. SQLite compiles a statement anew at each run if its LIMIT is a bare parameter. */
const inDialect = (sql: string, paramCount: number): string =>
  sql
    .replaceAll("$now", () => `$${paramCount + 1}`)
    .replace(/(?<=LIMIT )\$\d+/g, "$& + 0")
    .replace(/\$(?=\d)/g, "?");

const identityOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.ino;
