import pg from "pg";
import { type Answer, type Failure, TOO_LATE } from "../../contract/transport.js";
import { cancelQuery, PostgresPool } from "../../net/postgres.js";
import { unlessAborted } from "../../util/signals.js";
import { clip } from "../../util/text.js";
import { losslessTypes, PLAIN_OUTPUT, toParameter } from "./postgres-values.js";
import { type Engine, Rows, type Statement } from "./statement.js";

/** SQLSTATEs: a lost connection, a conflict between transactions, no room, a lock that is held, a shutdown. */
const TRANSIENT = /^(08|40001|40P01|53|55P03|57P0[1-3])/;
/** Those with which a COMMIT says that it rolled back. */
const ROLLED_BACK = /^(22|23|40001|40P01|P0)/;
const STATEMENT_TIMEOUT = "57014";

export function openPostgresEngine(url: string): Engine {
  const pool = new PostgresPool(url, { fallback_application_name: "reach-tool" });

  return {
    async run(statement, { signal, timeoutMs, mayBegin }) {
      const step = <T>(work: Promise<T>): Promise<T> => unlessAborted(work, signal, () => new Error("aborted"));
      const connecting = pool.connect();
      let client: pg.PoolClient | undefined;
      let isCommitting = false;
      try {
        client = await step(connecting);
        const begin = `BEGIN ${statement.readOnly ? "READ ONLY" : ""}; SET LOCAL statement_timeout = ${Math.ceil(timeoutMs)}`;
        await step(client.query(`${begin}; ${PLAIN_OUTPUT}`));
        const types = statement.values.some(Array.isArray) ? await step(parameterTypes(client, statement.text)) : [];
        const answer = await step(execute(client, statement, types));
        // Nothing is applied before the COMMIT, so this is the last moment to hold a write back.
        if (mayBegin?.() === false) {
          client.release(true);
          return TOO_LATE;
        }
        isCommitting = !statement.readOnly;
        await step(client.query(isCommitting ? "COMMIT" : "ROLLBACK"));
        client.release();
        return answer;
      } catch (error) {
        // Closing the connection rolls back whatever was not committed.
        const cancelling = client && signal.aborted ? cancelQuery(client) : undefined;
        Promise.all([connecting, cancelling]).then(([connected]) => connected.release(true), ignore);
        return failureOf(error as Error, signal.aborted, isCommitting);
      }
    },
    close: () => pool.end(),
  };
}

function ignore(): void {}

/** Asks the server what each parameter must be, without running the statement. */
function parameterTypes(client: pg.PoolClient, text: string): Promise<number[]> {
  return new Promise((resolve, reject) => {
    let types: number[] = [];
    const describe = {
      submit(connection: pg.Connection): void {
        connection.once("parameterDescription", ({ dataTypeIDs }) => {
          types = dataTypeIDs;
        });
        connection.parse({ name: "", text, types: [] }, true);
        connection.describe({ type: "S" }, true);
        connection.sync();
      },
      handleRowDescription: ignore,
      handleError: reject,
      handleReadyForQuery: () => resolve(types),
    };
    client.query(describe);
  });
}

function execute(client: pg.PoolClient, statement: Statement, types: readonly number[]): Promise<Answer> {
  const rows = new Rows(statement);
  const config = {
    text: statement.text,
    values: statement.values.map((value, index) => toParameter(value, types[index])),
    // The extended protocol takes one statement only.
    queryMode: "extended",
    rowMode: "array",
    types: losslessTypes(rows),
    // A read stops at the limit. A write must run to its end, or only part of it would be committed.
    rows: statement.readOnly ? statement.maxRows + 1 : undefined,
  };
  const query = Object.assign(new pg.Query(config as pg.QueryConfig), {
    handlePortalSuspended: (connection: pg.Connection) => connection.sync(),
  });
  return new Promise((resolve, reject) => {
    query.on("row", (row) => void rows.add(row));
    query.on("error", reject);
    query.on("end", ({ fields, rowCount }) => {
      const columns = fields.map(({ name }) => name);
      resolve(rows.answer(columns, rowCount ?? 0));
    });
    client.query(query);
  });
}

function failureOf(error: Error & { code?: string }, isAborted: boolean, isCommitting: boolean): Failure {
  const { code = "ERROR" } = error;
  const isAnswered = error instanceof pg.DatabaseError;
  const applied = isCommitting && !(isAnswered && ROLLED_BACK.test(code)) ? "maybe" : "no";
  if (isAborted || code === STATEMENT_TIMEOUT)
    return {
      ok: false,
      status: "ABORTED",
      message: "The query was stopped.",
      applied,
      transient: true,
      kind: "timeout",
    };
  // The error's `detail` is left out: it quotes rows, which need not be the caller's. A system error names the host.
  const cause = isAnswered || error.code === undefined ? clip(error.message, 500) : code;
  const message = isAnswered ? `PostgreSQL: ${cause}` : `The connection to the database failed (${cause}).`;
  const transient = isAnswered
    ? TRANSIENT.test(code)
    : !/ENOTFOUND|ENOENT|CERT|INVALID|SSL|sslmode|SASL/.test(`${code} ${cause}`);
  return { ok: false, status: code, message, applied, transient };
}
