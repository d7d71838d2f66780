import pg from "pg";
import type { Answer, Failure } from "../../contract/transport.js";
import { unlessAborted } from "../../util/signals.js";
import { clip } from "../../util/text.js";
import { LOSSLESS_TYPES, PLAIN_OUTPUT, toParameter } from "./postgres-values.js";
import { type Engine, Rows, type Statement } from "./statement.js";

const CONNECT_TIMEOUT_MS = 10_000;
/** SQLSTATEs: a lost connection, a conflict between transactions, no room, a lock that is held, a shutdown. */
const TRANSIENT = /^(08|40001|40P01|53|55P03|57P0[1-3])/;
/** Those with which a COMMIT says that it rolled back. */
const ROLLED_BACK = /^(22|23|40001|40P01|P0)/;
const STATEMENT_TIMEOUT = "57014";

export function openPostgresEngine(url: string): Engine {
  const settings = {
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    fallback_application_name: "reach-tool",
  };
  const pool = new pg.Pool({ ...settings, keepAlive: true, allowExitOnIdle: true });
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  const cancellations = new Set<Promise<void>>();

  /** A server does not notice a closed connection while it works. The whole pool may be busy, so this has its own. */
  async function cancel(pid: unknown): Promise<void> {
    const client = new pg.Client({ ...settings, query_timeout: CONNECT_TIMEOUT_MS }).on("error", ignore);
    await client.connect();
    await client.query("SELECT pg_cancel_backend($1)", [pid]).finally(() => client.end());
  }

  return {
    async run(statement, { signal, timeoutMs }) {
      const step = <T>(work: Promise<T>): Promise<T> => unlessAborted(work, signal, () => new Error("aborted"));
      // The pool throws at once for a URL that it cannot read.
      const connecting = (async () => pool.connect())();
      let client: pg.PoolClient | undefined;
      let isCommitting = false;
      try {
        client = await step(connecting);
        const begin = `BEGIN ${statement.readOnly ? "READ ONLY" : ""}; SET LOCAL statement_timeout = ${Math.ceil(timeoutMs)}`;
        await step(client.query(`${begin}; ${PLAIN_OUTPUT}`));
        const types = statement.values.some(Array.isArray) ? await step(parameterTypes(client, statement.text)) : [];
        const answer = await step(execute(client, statement, types));
        isCommitting = !statement.readOnly;
        await step(client.query(isCommitting ? "COMMIT" : "ROLLBACK"));
        client.release();
        return answer;
      } catch (error) {
        // Closing the connection rolls back whatever was not committed.
        connecting.then((connected) => connected.release(true), ignore);
        if (client && signal.aborted) {
          const pid = (client as { processID?: number }).processID;
          const cancelling: Promise<void> = cancel(pid)
            .catch(ignore)
            .finally(() => cancellations.delete(cancelling));
          cancellations.add(cancelling);
        }
        return failureOf(error as Error, signal.aborted, isCommitting);
      }
    },
    close: async () => void (await Promise.all([pool.end(), ...cancellations])),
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
    types: LOSSLESS_TYPES,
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
  const transient = isAnswered ? TRANSIENT.test(code) : !/ENOTFOUND|CERT|INVALID|SSL|SASL/.test(`${code} ${cause}`);
  return { ok: false, status: code, message, applied, transient };
}
