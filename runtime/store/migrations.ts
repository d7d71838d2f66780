import { BOOKING_FUNCTION } from "./bookings.js";
import { type Database, type Sql, StoreError } from "./database.js";

/**
 * The store's version is the number of these that it has had. One that was released never changes: add another.
 * Times are milliseconds since 1970. A `sealed` column holds encrypted JSON; `caller`, `fingerprint`,
 * `key_digest`, `resource`, `answer`, `binding` and `bucket` hold keyed digests.
 */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE reach_calls (
    id TEXT PRIMARY KEY, started_at DOUBLE PRECISION NOT NULL, ended_at DOUBLE PRECISION NOT NULL,
    trace_id TEXT, session_id TEXT, app_id TEXT, user_id TEXT, tool TEXT NOT NULL, outcome TEXT NOT NULL,
    duration_ms DOUBLE PRECISION NOT NULL, tokens INTEGER NOT NULL, drifted INTEGER NOT NULL,
    fingerprint TEXT, writer TEXT, settled TEXT, settled_by TEXT, sealed BYTES NOT NULL
  );
  CREATE INDEX reach_calls_time ON reach_calls (started_at);
  CREATE INDEX reach_calls_trace ON reach_calls (trace_id) WHERE trace_id IS NOT NULL;
  CREATE INDEX reach_calls_repeat ON reach_calls (fingerprint, started_at) WHERE fingerprint IS NOT NULL;
  CREATE INDEX reach_calls_writer ON reach_calls (writer, ended_at) WHERE writer IS NOT NULL;

  CREATE TABLE reach_writes (
    id TEXT PRIMARY KEY, holder TEXT NOT NULL, caller TEXT NOT NULL, tool TEXT NOT NULL, fingerprint TEXT NOT NULL,
    key_digest TEXT, upstream_key TEXT, state TEXT NOT NULL, started_at DOUBLE PRECISION NOT NULL,
    lease_until DOUBLE PRECISION NOT NULL, ended_at DOUBLE PRECISION, sealed BYTES
  );
  CREATE INDEX reach_writes_repeat ON reach_writes (fingerprint, ended_at);
  CREATE INDEX reach_writes_key ON reach_writes (key_digest) WHERE key_digest IS NOT NULL;
  CREATE INDEX reach_writes_open ON reach_writes (caller, tool) WHERE state IN ('running', 'unknown');

  CREATE TABLE reach_approvals (
    id TEXT PRIMARY KEY, binding TEXT NOT NULL, cause TEXT NOT NULL, state TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL, expires_at DOUBLE PRECISION NOT NULL, sealed BYTES NOT NULL
  );
  CREATE INDEX reach_approvals_binding ON reach_approvals (binding, expires_at);
  CREATE INDEX reach_approvals_expiry ON reach_approvals (expires_at);

  CREATE TABLE reach_turns (bucket TEXT NOT NULL, at DOUBLE PRECISION NOT NULL, call_id TEXT NOT NULL);
  CREATE INDEX reach_turns_bucket ON reach_turns (bucket, at);
  CREATE INDEX reach_turns_time ON reach_turns (at);

  CREATE TABLE reach_usage (
    id TEXT PRIMARY KEY, trace_id TEXT NOT NULL, at DOUBLE PRECISION NOT NULL, model TEXT,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL
  );
  CREATE INDEX reach_usage_trace ON reach_usage (trace_id);

  CREATE TABLE reach_jobs (
    id TEXT PRIMARY KEY, call_id TEXT NOT NULL, write_id TEXT, caller TEXT NOT NULL, tool TEXT NOT NULL,
    state TEXT NOT NULL, created_at DOUBLE PRECISION NOT NULL, lease_until DOUBLE PRECISION NOT NULL,
    tries INTEGER NOT NULL, cancelled INTEGER NOT NULL, sealed BYTES
  );
  CREATE INDEX reach_jobs_write ON reach_jobs (write_id) WHERE write_id IS NOT NULL;
  CREATE INDEX reach_jobs_due ON reach_jobs (lease_until) WHERE state <> 'ended'`,

  `ALTER TABLE reach_calls ADD COLUMN tenant_id TEXT;
  ALTER TABLE reach_calls ADD COLUMN answer TEXT;
  ALTER TABLE reach_calls ADD COLUMN settlement TEXT;
  CREATE INDEX reach_calls_tenant ON reach_calls (tenant_id, started_at) WHERE tenant_id IS NOT NULL;
  CREATE INDEX reach_calls_session ON reach_calls (session_id, started_at) WHERE session_id IS NOT NULL;
  CREATE INDEX reach_calls_user ON reach_calls (user_id, started_at, tool) WHERE user_id IS NOT NULL;
  CREATE INDEX reach_calls_tool ON reach_calls (tool, started_at);
  CREATE INDEX reach_calls_failed ON reach_calls (started_at, tenant_id, user_id, tool) WHERE outcome <> 'ok';
  CREATE INDEX reach_calls_outcome ON reach_calls (outcome, started_at, tenant_id, user_id, tool) WHERE outcome <> 'ok';
  CREATE INDEX reach_calls_settled ON reach_calls (started_at) WHERE settled IS NOT NULL;

  ALTER TABLE reach_writes ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE reach_writes ADD COLUMN tenant_id TEXT;
  ALTER TABLE reach_writes ADD COLUMN user_id TEXT;
  ALTER TABLE reach_writes ADD COLUMN resource TEXT;
  CREATE INDEX reach_writes_resource ON reach_writes (resource, ended_at) WHERE resource IS NOT NULL;

  ALTER TABLE reach_approvals ADD COLUMN tenant_id TEXT;
  ALTER TABLE reach_approvals ADD COLUMN user_id TEXT;
  ALTER TABLE reach_approvals ADD COLUMN caller TEXT;
  ALTER TABLE reach_approvals ADD COLUMN kind TEXT;
  ALTER TABLE reach_approvals ADD COLUMN parent_id TEXT;
  ALTER TABLE reach_approvals ADD COLUMN spent_by TEXT;
  ALTER TABLE reach_approvals ADD COLUMN uses INTEGER NOT NULL DEFAULT 1;
  CREATE INDEX reach_approvals_parent ON reach_approvals (parent_id) WHERE parent_id IS NOT NULL;
  CREATE INDEX reach_approvals_state ON reach_approvals (state, expires_at) WHERE parent_id IS NULL;
  CREATE INDEX reach_approvals_caller ON reach_approvals (caller, state, expires_at) WHERE parent_id IS NULL;
  CREATE INDEX reach_approvals_tenant ON reach_approvals (tenant_id, state, expires_at) WHERE parent_id IS NULL;
  CREATE INDEX reach_approvals_user ON reach_approvals (tenant_id, user_id, state, expires_at) WHERE parent_id IS NULL;
  CREATE INDEX reach_approvals_kind ON reach_approvals (tenant_id, kind, state, expires_at) WHERE parent_id IS NULL;

  ALTER TABLE reach_jobs ADD COLUMN tenant_id TEXT;
  ALTER TABLE reach_jobs ADD COLUMN user_id TEXT;

  CREATE TABLE reach_buckets (
    id TEXT PRIMARY KEY, slots INTEGER NOT NULL, booked_at DOUBLE PRECISION NOT NULL, last_at DOUBLE PRECISION NOT NULL
  );
  CREATE TABLE reach_slots (bucket TEXT NOT NULL, at DOUBLE PRECISION NOT NULL, call_id TEXT NOT NULL);
  CREATE INDEX reach_slots_bucket ON reach_slots (bucket, at);
  INSERT INTO reach_slots SELECT bucket, at, call_id FROM reach_turns;
  INSERT INTO reach_buckets SELECT bucket, COUNT(*), 0, MAX(at) FROM reach_slots GROUP BY bucket;
  DROP TABLE reach_turns;

  INSERT INTO reach_meta SELECT 'untenanted_until', CAST(CAST(MAX(at) + 1 AS BIGINT) AS TEXT) FROM (
    SELECT MAX(started_at) AS at FROM reach_calls UNION ALL SELECT MAX(started_at) FROM reach_writes
    UNION ALL SELECT MAX(created_at) FROM reach_approvals UNION ALL SELECT MAX(created_at) FROM reach_jobs UNION ALL SELECT -1
  ) AS latest;

  CREATE TABLE reach_connections (
    id TEXT PRIMARY KEY, caller TEXT NOT NULL, tenant_id TEXT, user_id TEXT, api TEXT NOT NULL, version TEXT NOT NULL,
    state TEXT NOT NULL, holder TEXT NOT NULL, lease_until DOUBLE PRECISION NOT NULL,
    connected_at DOUBLE PRECISION NOT NULL, sealed BYTES NOT NULL
  );
  CREATE INDEX reach_connections_caller ON reach_connections (caller);
  CREATE TABLE reach_consents (
    id TEXT PRIMARY KEY, caller TEXT NOT NULL, tenant_id TEXT, user_id TEXT, expires_at DOUBLE PRECISION NOT NULL,
    sealed BYTES NOT NULL
  );
  CREATE INDEX reach_consents_expiry ON reach_consents (expires_at);

  CREATE TABLE reach_runs (
    id TEXT PRIMARY KEY, holder TEXT NOT NULL, caller TEXT NOT NULL, tenant_id TEXT, user_id TEXT, fingerprint TEXT,
    updated_at DOUBLE PRECISION NOT NULL, sealed BYTES NOT NULL
  );
  CREATE INDEX reach_runs_open ON reach_runs (fingerprint, updated_at) WHERE fingerprint IS NOT NULL;
  CREATE TABLE reach_journal (
    id TEXT PRIMARY KEY, run_id TEXT NOT NULL, ordinal INTEGER NOT NULL, tenant_id TEXT, user_id TEXT, sealed BYTES NOT NULL
  );
  CREATE INDEX reach_journal_run ON reach_journal (run_id, ordinal);

  CREATE TABLE reach_notices (
    channel TEXT NOT NULL, id TEXT NOT NULL, event TEXT NOT NULL, tries INTEGER NOT NULL, due_at DOUBLE PRECISION,
    PRIMARY KEY (channel, id)
  );
  CREATE INDEX reach_notices_due ON reach_notices (channel, due_at) WHERE due_at IS NOT NULL;
  CREATE TABLE reach_totals (
    scope TEXT NOT NULL, span INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL, totals TEXT NOT NULL,
    PRIMARY KEY (scope, span, at)
  );
  CREATE INDEX reach_totals_time ON reach_totals (span, at);

  ALTER TABLE reach_usage ADD COLUMN tenant_id TEXT`,
];

export const STORE_VERSION = MIGRATIONS.length;

/** Brings the store to this release's version, unless `check` throws. Gives what `check` gave. */
export async function migrate<T>(db: Database, check: (tx: Sql) => Promise<T>, slow = false): Promise<T> {
  const done = await db.transaction({ locks: ["migrate"], durable: true, slow }, async (tx) => {
    // A role that may not create tables can still use a store that has them.
    const [found] = await tx.all(db.dialect.findTable, ["reach_meta"]);
    if (!found) await tx.run("CREATE TABLE reach_meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)");
    const version = Number((await readMeta(tx, "version")) ?? 0);
    if (!(version <= STORE_VERSION)) {
      throw new StoreError(
        `The store has version ${version}, and this release reads up to ${STORE_VERSION}. Upgrade reach-gen.`,
        true,
      );
    }
    // Only an upgrade may take long. Otherwise a connection that fell silent would keep the store shut for as long.
    if (version > 0 && version < STORE_VERSION && !slow) return undefined;
    const checked = await check(tx);
    for (const migration of MIGRATIONS.slice(version)) {
      for (const statement of migration.split(";")) await tx.run(statement.replaceAll("BYTES", db.dialect.bytes));
    }
    if (version < 2 && db.dialect.name === "postgres") await tx.run(BOOKING_FUNCTION);
    if (version < STORE_VERSION) await writeMeta(tx, "version", String(STORE_VERSION));
    return { checked };
  });
  return done ? done.checked : migrate(db, check, true);
}

export async function readMeta(tx: Sql, name: string): Promise<string | undefined> {
  const [row] = await tx.all<{ value: string }>("SELECT value FROM reach_meta WHERE name = $1", [name]);
  return row?.value;
}

export async function writeMeta(tx: Sql, name: string, value: string): Promise<void> {
  await tx.run("INSERT INTO reach_meta VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", [name, value]);
}
