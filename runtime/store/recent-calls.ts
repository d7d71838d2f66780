import type { CallRow } from "./calls.js";
import type { Sql } from "./database.js";
import { IS_OPEN } from "./writes.js";

export interface RecentCall
  extends Pick<CallRow, "id" | "started_at" | "ended_at" | "outcome" | "session_id" | "answer"> {
  /** Only for a failure. */
  sealed: CallRow["sealed"] | null;
  /** 1 if a write of the caller has ended since this call began, or is running. */
  written_since: number;
  /** 1 if a write of the caller has succeeded since this call ended. */
  succeeded_since: number;
}

const RECENT = `SELECT id, started_at, ended_at, outcome, session_id, answer,
    CASE WHEN outcome <> 'ok' THEN sealed END AS sealed,
    CASE WHEN EXISTS (SELECT 1 FROM reach_calls WHERE writer = $2 AND ended_at >= earlier.started_at)
      OR EXISTS (SELECT 1 FROM reach_writes WHERE ${IS_OPEN} AND caller = $2 AND state = 'running'
        AND lease_until >= earlier.started_at) THEN 1 ELSE 0 END AS written_since,
    CASE WHEN EXISTS (SELECT 1 FROM reach_calls WHERE writer = $2 AND ended_at > earlier.ended_at AND outcome = 'ok')
      THEN 1 ELSE 0 END AS succeeded_since
  FROM reach_calls AS earlier WHERE fingerprint = $1 AND started_at > $3 ORDER BY started_at DESC LIMIT $4`;

/** The calls that were remembered under this fingerprint, newest first. */
export const recentCalls = (sql: Sql, fingerprint: string, caller: string, since: number, limit: number) =>
  sql.all<RecentCall>(RECENT, [fingerprint, caller, since, limit]);
