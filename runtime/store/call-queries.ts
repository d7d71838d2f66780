import { setTimeout as sleep } from "node:timers/promises";
import type { AuditFilter } from "../contract/audit-record.js";
import { type CallRow, COLUMNS, label } from "./calls.js";
import type { Param, Sql } from "./database.js";
import { IS_OPEN } from "./writes.js";

/** A call that is still `running` when nobody holds its write has died with its process. */
export const OUTCOME = `CASE WHEN outcome <> 'running' THEN outcome
  WHEN id IN (SELECT holder FROM reach_writes WHERE ${IS_OPEN} AND state = 'running' AND lease_until >= $now) THEN outcome
  ELSE 'outcome_unknown' END`;
export const IS_ERROR = `${OUTCOME} NOT IN ('ok', 'running')`;

/** The column's value, by which no index is searched. Without statistics, SQLite may pick one that narrows nothing. */
export const unindexed = (column: string): string => `(${column} || '')`;

function whereOf(filter: AuditFilter, params: Param[]): string {
  const bind = (value: Param) => `$${params.push(typeof value === "string" ? label(value) : value)}`;
  const { call_id: id, trace_id, session_id, app_id, user_id, tool, outcome, since, until } = filter;
  // A trace or a session narrows the search most.
  const broad = (column: string) =>
    (trace_id ?? session_id) === undefined || column === "id" || column === "session_id" ? column : unindexed(column);
  const conditions = Object.entries({ id, session_id, app_id, user_id, tool }).flatMap(([column, value]) =>
    value === undefined ? [] : `${broad(column)} = ${bind(value)}`,
  );
  const { tenant_id } = filter;
  if (tenant_id !== undefined)
    conditions.push(`${broad("tenant_id")} ${tenant_id === null ? "IS NULL" : `= ${bind(tenant_id)}`}`);
  if (trace_id !== undefined) conditions.push(`(trace_id = ${bind(trace_id)} OR id = ${bind(trace_id)})`);
  if (outcome) conditions.push(outcome === "error" ? IS_ERROR : `${OUTCOME} = ${bind(outcome)}`);
  if (since) conditions.push(`started_at >= ${bind(since.getTime())}`);
  if (until) conditions.push(`started_at < ${bind(until.getTime())}`);
  if (filter.drifted) conditions.push("drifted = 1");
  return conditions.join(" AND ") || "1 = 1";
}

const PAGE_ROWS = 100;
const SHOWN = [...COLUMNS.filter((column) => column !== "outcome"), "settled", "settled_by", "settlement"].join(", ");

/** Oldest first, a page at a time. With `last`, only that many of the newest. */
export async function* selectCalls(sql: Sql, filter: AuditFilter, last?: number): AsyncGenerator<CallRow> {
  const params: Param[] = [];
  const from = `${OUTCOME} AS outcome FROM reach_calls WHERE ${whereOf(filter, params)}`;
  const [first, second] = [params.length + 1, params.length + 2];
  let after: Pick<CallRow, "started_at" | "id"> | undefined;
  if (last !== undefined) {
    const newest = `SELECT started_at, id, ${from} ORDER BY started_at DESC, id DESC LIMIT 1 OFFSET $${first}`;
    [after] = await sql.all<CallRow>(newest, [...params, last]);
  }
  // A trace is found by its own index, and then sorted. Going by the time would read every call.
  const time = filter.trace_id === undefined ? "started_at" : "started_at + 0";
  const page = `SELECT ${SHOWN}, ${from} AND ${time} >= $${first} AND (${time} > $${first} OR id > $${second})
    ORDER BY ${time}, id LIMIT ${PAGE_ROWS}`;
  do {
    const rows = await sql.all<CallRow>(page, [...params, after?.started_at ?? -1, after?.id ?? ""]);
    yield* rows;
    after = rows[PAGE_ROWS - 1];
  } while (after);
}

export interface ToolSummary {
  tool: string;
  calls: number;
  errors: number;
  mean_ms: number;
  p95_ms: number;
  max_ms: number;
  tokens: number;
}

/** One pass counts the calls in bands of duration that are 1% wide, so only the bands are ranked to find the p95. */
export async function sumCalls(sql: Sql, filter: AuditFilter): Promise<ToolSummary[]> {
  const params: Param[] = [];
  const total = (column: string) => `CAST(SUM(${column}) AS DOUBLE PRECISION)`;
  const query = `SELECT tool, ${total("calls")} AS calls, ${total("errors")} AS errors,
      SUM(sum_ms) / ${total("calls")} AS mean_ms, MIN(CASE WHEN reached * 20 >= all_calls * 19 THEN max_ms END) AS p95_ms,
      MAX(max_ms) AS max_ms, ${total("tokens")} AS tokens
    FROM (
      SELECT *, SUM(calls) OVER (PARTITION BY tool ORDER BY max_ms) AS reached, SUM(calls) OVER (PARTITION BY tool) AS all_calls
      FROM (
        SELECT tool, COUNT(*) AS calls, SUM(CASE WHEN ${IS_ERROR} THEN 1 ELSE 0 END) AS errors,
          SUM(duration_ms) AS sum_ms, MAX(duration_ms) AS max_ms, SUM(tokens) AS tokens
        FROM reach_calls WHERE ${whereOf(filter, params)} GROUP BY CAST(LN(duration_ms + 0.001) * 100 AS INTEGER), tool
      ) AS bands
    ) AS ranked GROUP BY tool ORDER BY calls DESC, tool`;
  return sql.all<ToolSummary>(query, params);
}

const PRUNE_BATCH = 2000;

/** In batches, so that calls can go on. The record of a write in doubt stays until it is settled. */
export async function pruneCalls(sql: Sql, before: number): Promise<number> {
  // A job's result is in its record, so the two go together.
  await sql.run("DELETE FROM reach_jobs WHERE state = 'ended' AND created_at < $1", [before]);
  await sql.run("DELETE FROM reach_totals WHERE span > 0 AND at + span <= $1", [before]);
  const inDoubt = `SELECT call_id FROM reach_jobs UNION SELECT id FROM reach_writes WHERE ${IS_OPEN} UNION SELECT holder FROM reach_writes WHERE ${IS_OPEN}`;
  const old = `SELECT id FROM reach_calls WHERE started_at < $1 AND id NOT IN (${inDoubt}) LIMIT ${PRUNE_BATCH}`;
  for (let total = 0; ; await sleep(10)) {
    const count = await sql.run(`DELETE FROM reach_calls WHERE id IN (${old})`, [before]);
    total += count;
    if (count < PRUNE_BATCH) return total;
  }
}
