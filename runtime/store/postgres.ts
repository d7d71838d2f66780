import { createHash } from "node:crypto";
import pg from "pg";
import { type Database, type Param, type Sql, StoreError } from "./database.js";

const TIMEOUT_MS = 10_000;
const NOW = "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS DOUBLE PRECISION) AS now";
const DURABLE =
  "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';";

// Neither pg's messages nor these hold the URL, which may have a password.
const failure = (error: unknown): never => {
  const { message, code } = error as { message?: string; code?: string };
  throw new StoreError(`The PostgreSQL store cannot be used: ${message || code}.`);
};

export function openPostgres(url: string): Database {
  const pool = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS * 3,
    keepAlive: true,
    allowExitOnIdle: true,
    fallback_application_name: "reach",
  });
  // A connection that breaks fails its own query, or leaves the pool if it is idle.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  const over = (client: pg.Pool | pg.PoolClient): Sql => {
    const query = async (sql: string, params: readonly Param[] = []) => client.query(sql, [...params]);
    return {
      all: (sql, params) => query(sql, params).then(({ rows }) => rows, failure),
      run: (sql, params) => query(sql, params).then(({ rowCount }) => rowCount ?? 0, failure),
      now: () => query(NOW).then(({ rows }) => rows[0].now, failure),
    };
  };

  const pooled = over(pool);
  return {
    ...pooled,
    append: async ({ sql, params }) => void (await pooled.run(sql, params())),
    lookUp: (_key, sql, params) => pooled.all(sql, params),
    dialect: {
      bytes: "BYTEA",
      findTable: "SELECT 1 FROM pg_tables WHERE tablename = $1 AND schemaname = current_schema()",
    },
    async transaction({ lock, durable }, work) {
      const client = await (async () => pool.connect())().catch(failure);
      const tx = over(client);
      try {
        const key = lock === undefined ? undefined : createHash("sha256").update(lock).digest().readIntBE(0, 6);
        // A replica that hangs with the lock must not stop the others for long.
        await tx.run(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = ${TIMEOUT_MS};
          ${durable ? DURABLE : ""} ${key === undefined ? "" : `SELECT pg_advisory_xact_lock(${key});`}`);
        const result = await work(tx);
        await tx.run("COMMIT");
        client.release();
        return result;
      } catch (error) {
        const isSound = !(error instanceof StoreError) && (await client.query("ROLLBACK").catch(() => undefined));
        client.release(!isSound);
        throw error;
      }
    },
    close: () => pool.end(),
  };
}
