// Sums of the calls by five minutes, hour and day, so that a chart reads a few rows and not every call. They are
// counted from the records afterwards, which costs a call nothing.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditFilter } from "../contract/audit-record.js";
import { REVEAL } from "../contract/console.js";
import { own, setOwn } from "../util/json.js";
import { cached } from "../util/values.js";
import { OUTCOME } from "./call-queries.js";
import { label } from "./calls.js";
import type { Database, Sql, Transaction } from "./database.js";

export const SPANS = { minutes: 300_000, hour: 3_600_000, day: 86_400_000 } as const;
const KEPT_MS = { [SPANS.minutes]: 2 * SPANS.hour, [SPANS.hour]: 2 * SPANS.day, [SPANS.day]: 31 * SPANS.day };
/** A call is recorded when it ends, under the time when it began, so this much of the past is counted again. */
const LATE_MS = 15 * 60_000;
/** Durations are counted in bands, each about 10% wider than the one before. */
const BANDS_PER_E = 10;
/** A model can make up any number of names. */
const MAX_TOOLS = 100;

export interface ToolTotals {
  calls: number;
  errors: number;
  sum_ms: number;
  drifted: number;
  /** The latest call whose reply strayed from its spec. */
  drift_id?: string;
}

export interface Totals {
  calls: number;
  errors: number;
  /** The number of calls in each band of duration. */
  bands: Record<number, number>;
  /** The busiest tools, and those that drifted. */
  tools: Record<string, ToolTotals>;
}

export const noTotals = (): Totals => ({ calls: 0, errors: 0, bands: {}, tools: {} });

export function addTotals(sum: Totals, { calls, errors, bands, tools }: Totals): Totals {
  sum.calls += calls;
  sum.errors += errors;
  for (const band in bands) sum.bands[band] = (sum.bands[band] ?? 0) + (bands[band] ?? 0);
  for (const [name, more] of Object.entries(tools)) {
    const tool = own(sum.tools, name);
    if (!tool) setOwn(sum.tools, name, { ...more });
    else {
      for (const key of ["calls", "errors", "sum_ms", "drifted"] as const) tool[key] += more[key];
      if ((more.drift_id ?? "") > (tool.drift_id ?? "")) tool.drift_id = more.drift_id;
    }
  }
  return sum;
}

/** The duration that this share of the calls kept under, to within 5%. */
export function quantileOf({ calls, bands }: Totals, share: number): number | undefined {
  let reached = 0;
  // Whole keys come in ascending order.
  for (const band in bands) {
    reached += bands[band] ?? 0;
    if (reached >= calls * share) return Math.exp(Number(band) / BANDS_PER_E) / 100;
  }
  return undefined;
}

const scopeOf = (tenant: AuditFilter["tenant_id"]): string =>
  tenant === undefined ? "all" : tenant === null ? "none" : `tenant ${label(tenant)}`;

export const startOf = (span: number, time: number): number => Math.floor(time / span) * span;

/** By the start of each period that had calls. */
export async function readTotals(sql: Sql, tenant: AuditFilter["tenant_id"], span: number, since: number) {
  const query = "SELECT at, totals FROM reach_totals WHERE scope = $1 AND span = $2 AND at >= $3";
  const rows = await sql.all<{ at: number; totals: string }>(query, [scopeOf(tenant), span, since]);
  return new Map(rows.map(({ at, totals }) => [at, JSON.parse(totals) as Totals]));
}

/** The row with no span says how far the counting has come. It is in this table so that a restore takes it back too. */
export async function countedUntil(sql: Sql): Promise<number | undefined> {
  return (await sql.all<{ at: number }>("SELECT at FROM reach_totals WHERE span = 0"))[0]?.at;
}

/** Counts what is new, an hour of calls at a time, for as long as `goesOn`. Any number of replicas may do it at once. */
export async function countCalls(db: Database, goesOn: () => boolean): Promise<void> {
  const [now, counted = 0] = await Promise.all([db.now(), countedUntil(db)]);
  const oldest = startOf(SPANS.day, now - 30 * SPANS.day);
  for (
    let from = Math.max(startOf(SPANS.minutes, Math.min(counted, now) - LATE_MS), oldest);
    from < now && goesOn();
  ) {
    const first = "SELECT MIN(started_at) AS at FROM reach_calls WHERE started_at >= $1";
    const [next] = await db.all<{ at: number | null }>(first, [from]);
    const start = startOf(SPANS.minutes, Math.min(next?.at ?? now, now));
    from = startOf(SPANS.hour, start) + SPANS.hour;
    const slices = new Map<number, Map<string, Totals>>();
    // A slice at a time, since a query of SQLite holds up the calls of its process.
    for (let at = start; at < Math.min(from, now); at += SPANS.minutes) {
      slices.set(at, await countSlice(db, at));
      await nextTurn();
    }
    await db.transaction({ locks: ["totals"] }, (tx) => saveHour(tx, slices, start, Math.min(from, now)));
  }
}

interface Group extends Omit<ToolTotals, "drift_id"> {
  tenant_id: string | null;
  tool: string;
  band: number;
  drift_id: string | null;
}

/** Waiting for a person, or being sent to a better tool, is how Reach is meant to work. */
const IS_FAILURE = `${OUTCOME} NOT IN ('ok', 'running', 'approval_required', 'auth_required', 'redirected')`;
const total = (value: string) => `CAST(SUM(${value}) AS DOUBLE PRECISION)`;
const GROUPS = `SELECT tenant_id, tool, ROUND(LN(1 + duration_ms * 100) * ${BANDS_PER_E}) AS band, ${total("1")} AS calls,
    ${total(`CASE WHEN ${IS_FAILURE} THEN 1 ELSE 0 END`)} AS errors, SUM(duration_ms) AS sum_ms,
    ${total("drifted")} AS drifted, MAX(CASE WHEN drifted = 1 THEN id END) AS drift_id
  FROM reach_calls WHERE started_at >= $1 AND started_at < $2 AND tool <> '${REVEAL}' GROUP BY 1, 2, 3`;

async function countSlice(sql: Sql, at: number): Promise<Map<string, Totals>> {
  const byScope = new Map<string, Totals>();
  for (const { tenant_id, tool, band, drift_id, ...sums } of await sql.all<Group>(GROUPS, [at, at + SPANS.minutes])) {
    const { calls, errors } = sums;
    const tools = { [tool]: { ...sums, drift_id: drift_id ?? undefined } };
    for (const tenant of [undefined, tenant_id])
      addTotals(cached(byScope, scopeOf(tenant), noTotals), { calls, errors, bands: { [band]: calls }, tools });
  }
  return byScope;
}

async function saveHour(tx: Transaction, slices: Map<number, Map<string, Totals>>, start: number, until: number) {
  for (const [at, byScope] of slices) save(tx, SPANS.minutes, at, byScope);
  await sumUp(tx, SPANS.minutes, SPANS.hour, start);
  await sumUp(tx, SPANS.hour, SPANS.day, start);
  for (const [span, keptMs] of Object.entries(KEPT_MS))
    tx.queue("DELETE FROM reach_totals WHERE span = $1 AND at < $2", [Number(span), until - keptMs]);
  tx.queue("DELETE FROM reach_totals WHERE span = 0");
  tx.queue("INSERT INTO reach_totals VALUES ('', 0, $1, '')", [until]);
}

async function sumUp(tx: Transaction, part: number, whole: number, time: number): Promise<void> {
  const at = startOf(whole, time);
  const query = "SELECT scope, totals FROM reach_totals WHERE span = $1 AND at >= $2 AND at < $3";
  const byScope = new Map<string, Totals>();
  for (const { scope, totals } of await tx.all<{ scope: string; totals: string }>(query, [part, at, at + whole]))
    addTotals(cached(byScope, scope, noTotals), JSON.parse(totals));
  save(tx, whole, at, byScope);
}

function save(tx: Transaction, span: number, at: number, byScope: ReadonlyMap<string, Totals>): void {
  tx.queue("DELETE FROM reach_totals WHERE span = $1 AND at = $2", [span, at]);
  for (const [scope, totals] of byScope) {
    const busiest = Object.entries(totals.tools).sort(([, a], [, b]) => b.calls - a.calls);
    const tools = Object.fromEntries(busiest.filter(([, { drifted }], rank) => rank < MAX_TOOLS || drifted > 0));
    tx.queue("INSERT INTO reach_totals VALUES ($1, $2, $3, $4)", [
      scope,
      span,
      at,
      JSON.stringify({ ...totals, tools }),
    ]);
  }
}
