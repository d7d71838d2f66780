import type { Caller } from "../contract/caller.js";
import { label, labelOrNull } from "./calls.js";
import type { Sealed } from "./cipher.js";
import type { Sql, Statement } from "./database.js";

/** A call that went on after its caller got an id. What came of it is in its write, or else in its call's record. */
export interface JobRow {
  /** That of the call that began it. */
  id: string;
  /** The call that runs it, which is another once it has been resumed. */
  call_id: string;
  write_id: string | null;
  caller: string;
  tenant_id: string | null;
  user_id: string | null;
  tool: string;
  /** `notifying` has ended, and its callback is still owed. */
  state: "running" | "notifying" | "ended";
  /** When another process may take it up. */
  lease_until: number;
  /** How often it has been taken up in this state. */
  tries: number;
  cancelled: number;
  /** What it takes to resume it. Only while it runs, and only if that can be safe. */
  sealed: Sealed | null;
}

export type NewJob = Pick<JobRow, "id" | "write_id" | "caller" | "tool"> & { owner: Caller; sealed: Uint8Array | null };

export const insertJob = ({ id, write_id, caller, tool, owner, sealed }: NewJob, leaseMs: number): Statement => ({
  sql: `INSERT INTO reach_jobs (id, call_id, write_id, caller, tool, tenant_id, user_id, sealed, lease_until, created_at,
    state, tries, cancelled) VALUES ($1, $1, $2, $3, $4, $5, $6, $7, $now + $8, $now, 'running', 0, 0)`,
  params: [id, write_id, caller, tool, labelOrNull(owner.tenant), labelOrNull(owner.user), sealed, leaseMs],
});

export const findJob = async (sql: Sql, id: string): Promise<JobRow | undefined> =>
  (await sql.all<JobRow>("SELECT * FROM reach_jobs WHERE id = $1", [label(id)]))[0];

export const jobOfWrite = async (sql: Sql, writeId: string): Promise<JobRow | undefined> =>
  (
    await sql.all<JobRow>("SELECT * FROM reach_jobs WHERE write_id = $1 ORDER BY created_at DESC LIMIT 1", [writeId])
  )[0];

/** The jobs that nobody is seeing to. */
export const dueJobs = (sql: Sql, now: number) =>
  sql.all<JobRow>("SELECT * FROM reach_jobs WHERE state <> 'ended' AND lease_until < $1 ORDER BY lease_until", [now]);

export async function renewJob(sql: Sql, id: string, callId: string, until: number): Promise<void> {
  await sql.run("UPDATE reach_jobs SET lease_until = $3 WHERE id = $1 AND call_id = $2 AND state = 'running'", [
    id,
    callId,
    until,
  ]);
}

/** Takes up a job as it was read. False if another process was first, or its holder came back. */
export async function takeJob(sql: Sql, job: JobRow, callId: string, now: number, until: number): Promise<boolean> {
  const changed = await sql.run(
    `UPDATE reach_jobs SET call_id = $4, lease_until = $6, tries = tries + 1
    WHERE id = $1 AND state = $2 AND tries = $3 AND lease_until <= $5`,
    [job.id, job.state, job.tries, callId, now, until],
  );
  return changed > 0;
}

/** Changes nothing if another call runs it now, or it had ended. */
export const endJob = (id: string, callId: string, owesCallback: boolean): Statement => ({
  sql: `UPDATE reach_jobs SET state = $3, lease_until = 0, tries = 0, sealed = NULL
    WHERE id = $1 AND call_id = $2 AND state = 'running'`,
  params: [id, callId, owesCallback ? "notifying" : "ended"],
});

export async function endCallback(sql: Sql, id: string): Promise<void> {
  await sql.run("UPDATE reach_jobs SET state = 'ended' WHERE id = $1 AND state = 'notifying'", [id]);
}

export async function askToCancel(sql: Sql, id: string): Promise<void> {
  await sql.run("UPDATE reach_jobs SET cancelled = 1 WHERE id = $1 AND state = 'running'", [id]);
}
