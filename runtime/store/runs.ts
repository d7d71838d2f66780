import type { Caller } from "../contract/caller.js";
import { label, labelOrNull } from "./calls.js";
import type { Sealed } from "./cipher.js";
import type { Sql, Statement } from "./database.js";

/** A script that has written or has had to wait. One that only reads leaves no row. */
export interface RunRow {
  id: string;
  caller: string;
  /** A digest of the caller, the code, and whether the run has ended. Null if it ended without a write. */
  fingerprint: string | null;
  sealed: Sealed;
}

/** One entry of a run's journal. */
export interface JournalRow {
  id: string;
  sealed: Sealed;
}

/** A run as the call that executes it knows it. */
export interface HeldRun {
  id: string;
  /** That call. Only it may add to the journal. */
  holder: string;
  owner: Caller;
}

const ownerColumns = ({ tenant, user }: Caller) => [labelOrNull(tenant), labelOrNull(user)];

export const findRun = async (sql: Sql, id: string): Promise<RunRow | undefined> =>
  (await sql.all<RunRow>("SELECT * FROM reach_runs WHERE id = $1", [label(id)]))[0];

/** The latest run with this fingerprint, unless it has stood still for `maxIdleMs`. */
export async function latestRun(sql: Sql, fingerprint: string, maxIdleMs: number): Promise<RunRow | undefined> {
  const query = "SELECT * FROM reach_runs WHERE fingerprint = $1 AND updated_at > $now - $2 ORDER BY updated_at DESC";
  return (await sql.all<RunRow>(`${query} LIMIT 1`, [fingerprint, maxIdleMs]))[0];
}

export const journalOf = (sql: Sql, runId: string) =>
  sql.all<JournalRow>("SELECT id, sealed FROM reach_journal WHERE run_id = $1 ORDER BY ordinal", [runId]);

// A run changes only under its own lock.

/** Changes no row if the run exists. */
export const insertRun = ({ id, holder, owner }: HeldRun, { caller, fingerprint, sealed }: Omit<RunRow, "id">) => ({
  sql: `INSERT INTO reach_runs (id, holder, caller, fingerprint, sealed, tenant_id, user_id, updated_at)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $now) ON CONFLICT (id) DO NOTHING`,
  params: [id, holder, caller, fingerprint, sealed, ...ownerColumns(owner)],
});

export const takeRun = ({ id, holder }: HeldRun): Statement => ({
  sql: "UPDATE reach_runs SET holder = $2 WHERE id = $1",
  params: [id, holder],
});

/** Changes no row if another call has taken the run, or it was erased. */
export const touchRun = ({ id, holder }: HeldRun): Statement => ({
  sql: "UPDATE reach_runs SET updated_at = $now WHERE id = $1 AND holder = $2",
  params: [id, holder],
});

export const updateRun = (id: string, fingerprint: string | null, sealed: Sealed): Statement => ({
  sql: "UPDATE reach_runs SET fingerprint = $2, sealed = $3 WHERE id = $1",
  params: [id, fingerprint, sealed],
});

export const appendToJournal = (run: HeldRun, ordinal: number, { id, sealed }: JournalRow): Statement => ({
  sql: "INSERT INTO reach_journal (id, run_id, ordinal, sealed, tenant_id, user_id) VALUES ($1, $2, $3, $4, $5, $6)",
  params: [id, run.id, ordinal, sealed, ...ownerColumns(run.owner)],
});

export const dropJournal = (runId: string): Statement => ({
  sql: "DELETE FROM reach_journal WHERE run_id = $1",
  params: [runId],
});

/** The runs go first: one that had lost its journal would start afresh, under the keys of its earlier writes. */
export async function pruneRuns(sql: Sql, before: number): Promise<void> {
  await sql.run("DELETE FROM reach_runs WHERE updated_at < $1", [before]);
  await sql.run(
    "DELETE FROM reach_journal WHERE NOT EXISTS (SELECT 1 FROM reach_runs WHERE id = reach_journal.run_id)",
  );
}
