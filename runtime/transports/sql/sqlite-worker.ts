import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import type { Answer, Failure } from "../../contract/transport.js";
import { stringifyJson } from "../../util/lossless.js";
import { finiteOrText, integerOrText } from "../../util/numbers.js";
import { clip } from "../../util/text.js";
import type { SqliteReport, SqliteTask } from "./sqlite.js";
import { Rows } from "./statement.js";

// The process in which one SQLite statement runs.

/** A runaway query must not outlive a parent that was killed, and only another thread can notice that. */
const WATCHDOG = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { process.kill(process.pid, "SIGKILL"); }
}, 500)`;

/** The driver binds a large number as a float, and a float compares with text as `5.0`. */
function toParameter(value: unknown): unknown {
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? value : String(value);
  return typeof value === "object" && value !== null && !Buffer.isBuffer(value) ? stringifyJson(value) : value;
}

function fromColumn(value: unknown): unknown {
  if (typeof value === "bigint") return integerOrText(value);
  if (typeof value === "number") return finiteOrText(value);
  return typeof value === "object" && value !== null
    ? { base64: Buffer.from(value as Buffer).toString("base64") }
    : value;
}

function execute(db: DatabaseSyncInstance, task: SqliteTask): Answer {
  const statement = db.prepare(task.text);
  const values = task.values.map(toParameter);
  const columns = statement.columns().map(({ name }) => name);
  const rows = new Rows(task);
  if (columns.length === 0) return rows.answer([], statement.run(...values).changes);
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  for (const row of statement.iterate(...values)) {
    if (!rows.add((row as unknown[]).map(fromColumn)) && task.readOnly) break;
  }
  return rows.answer(columns, 0);
}

const report = (message: SqliteReport): void => void process.send?.(message);

async function run(task: SqliteTask): Promise<void> {
  let isCommitting = false;
  try {
    // Without `mode`, a misspelt path would become an empty database.
    const db = new DatabaseSync(`${pathToFileURL(task.file)}?mode=rw`);
    db.exec(`PRAGMA busy_timeout = ${Math.ceil(task.timeoutMs)}; PRAGMA foreign_keys = ON`);
    db.exec(task.readOnly ? "PRAGMA query_only = ON; BEGIN" : "BEGIN IMMEDIATE");
    const answer = execute(db, task);
    if (!task.readOnly) {
      report("ready");
      await once(process, "message");
      isCommitting = true;
      db.exec("COMMIT");
    }
    report(answer);
  } catch (error) {
    report(failureOf(error as Error, isCommitting));
  }
}

function failureOf(error: Error & { sqliteCodeName?: string }, isCommitting: boolean): Failure {
  const { sqliteCodeName: status = "SQLITE_ERROR", message } = error;
  const transient = /^SQLITE_(BUSY|LOCKED)/.test(status);
  const isRefused = transient || status.startsWith("SQLITE_CONSTRAINT");
  const text = status === "SQLITE_CANTOPEN" ? "the database file does not exist, or cannot be opened" : message;
  const applied = isCommitting && !isRefused ? "maybe" : "no";
  return { ok: false, status, message: `SQLite: ${clip(text, 500)}`, applied, transient };
}

new Worker(WATCHDOG, { eval: true }).unref();
process.once("message", run);
