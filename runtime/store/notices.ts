import type { Notice } from "../contract/console.js";
import type { Sql } from "./database.js";
import { IS_OPEN, IS_UNKNOWN } from "./writes.js";

/** A notice that is owed through one channel. Once it is sent it stays, with no `due_at`, while its item waits. */
export interface NoticeRow {
  channel: string;
  /** That of the approval or the write. */
  id: string;
  event: Notice["event"];
  tries: number;
}

const IS_WAITING = "parent_id IS NULL AND state = 'pending' AND expires_at > $now";
const BATCH = 20;

const owe = (event: Notice["event"], table: string, where: string) =>
  `INSERT INTO reach_notices SELECT $1, id, '${event}', 0, 0 FROM ${table} AS item WHERE ${where}
    AND NOT EXISTS (SELECT 1 FROM reach_notices WHERE channel = $1 AND id = item.id) ON CONFLICT DO NOTHING`;

export const oweApprovalNotice = (sql: Sql, channel: string, id: string) =>
  sql.run(owe("approval", "reach_approvals", "id = $2"), [channel, id]);

export const oweDoubtNotices = (sql: Sql, channel: string) =>
  sql.run(owe("write_in_doubt", "reach_writes", IS_UNKNOWN), [channel]);

/** Finds what another process has left untold, and drops the notices of items that no longer wait. */
export async function reviewNotices(sql: Sql, channel: string): Promise<void> {
  await sql.run(owe("approval", "reach_approvals", IS_WAITING), [channel]);
  await oweDoubtNotices(sql, channel);
  await sql.run(
    `DELETE FROM reach_notices WHERE channel = $1 AND tries > 0
      AND NOT EXISTS (SELECT 1 FROM reach_approvals WHERE id = reach_notices.id AND ${IS_WAITING})
      AND NOT EXISTS (SELECT 1 FROM reach_writes WHERE id = reach_notices.id AND ${IS_OPEN})`,
    [channel],
  );
}

export const dueNotices = (sql: Sql, channel: string) =>
  sql.all<NoticeRow>(
    `SELECT * FROM reach_notices WHERE channel = $1 AND due_at <= $now ORDER BY due_at LIMIT ${BATCH}`,
    [channel],
  );

/** Books the next try before this one is made. False if another process has taken this one. */
export async function takeNotice(sql: Sql, { channel, id, tries }: NoticeRow, pauseMs: number): Promise<boolean> {
  const update = `UPDATE reach_notices SET tries = tries + 1, due_at = $now + $4
    WHERE channel = $1 AND id = $2 AND tries = $3 AND due_at IS NOT NULL`;
  return (await sql.run(update, [channel, id, tries, pauseMs])) > 0;
}

export const endNotice = (sql: Sql, { channel, id }: NoticeRow) =>
  sql.run("UPDATE reach_notices SET due_at = NULL WHERE channel = $1 AND id = $2", [channel, id]);
