// Sums of the calls by five minutes, hour and day, so that a chart reads a few rows and not every call. They are
// counted from the records afterwards, which costs a call nothing.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditFilter } from "../contract/audit-record.js";
import { REVEAL } from "../contract/console.js";
import { own, setOwn } from "../util/json.js";
import { cached } from "../util/values.js";
import { OUTCOME } from "./call-queries.js";
import { type CallRow, label, type SealedCall } from "./calls.js";
import type { Sql, Transaction } from "./database.js";
import type { OpenStore } from "./open.js";

export const SPANS = { minutes: 300_000, hour: 3_600_000, day: 86_400_000 } as const;
const KEPT_MS = { [SPANS.minutes]: 2 * SPANS.hour, [SPANS.hour]: 2 * SPANS.day, [SPANS.day]: 31 * SPANS.day };
/** A call is recorded when it ends, under the time when it began, so this much of the past is counted again. */
const LATE_MS = 15 * 60_000;
/** Durations are counted in bands, each about 10% wider than the one before. */
const BANDS_PER_E = 10;
/** A model can make up any number of names. */
const MAX_TOOLS = 100;
/** Findings are encrypted with their records, so of each five minutes only so many are opened: for a tool, and in all. */
const [OPENED_PER_TOOL, OPENED] = [20, 500];
const MAX_FINDINGS = 20;

export interface ToolTotals {
  calls: number;
  errors: number;
  sum_ms: number;
  drifted: number;
  /** For each way in which its replies strayed from the spec, by digest: the latest call that shows it. */
  findings?: Record<string, string>;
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
      if (more.findings) tool.findings = latestOf(tool.findings, more.findings);
    }
  }
  return sum;
}

/** Call ids are in the order of time. */
function latestOf(some: ToolTotals["findings"] = {}, more: Record<string, string>): Record<string, string> {
  const latest = { ...some };
  for (const [digest, id] of Object.entries(more)) if (id > (latest[digest] ?? "")) latest[digest] = id;
  const entries = Object.entries(latest);
  if (entries.length <= MAX_FINDINGS) return latest;
  return Object.fromEntries(entries.sort(([, a], [, b]) => b.localeCompare(a)).slice(0, MAX_FINDINGS));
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
export async function countCalls(store: OpenStore, goesOn: () => boolean): Promise<void> {
  const { db } = store;
  const [now, counted = 0] = await Promise.all([db.now(), countedUntil(db)]);
  const oldest = startOf(SPANS.day, now - 30 * SPANS.day);
  const sliceFrom = async (from: number): Promise<number> => {
    const first = "SELECT MIN(started_at) AS at FROM reach_calls WHERE started_at >= $1";
    const [next] = await db.all<{ at: number | null }>(first, [from]);
    return startOf(SPANS.minutes, next?.at ?? Number.POSITIVE_INFINITY);
  };
  let at = await sliceFrom(Math.max(startOf(SPANS.minutes, Math.min(counted, now) - LATE_MS), oldest));
  do {
    const hour = startOf(SPANS.hour, Math.min(at, now));
    const slices = new Map<number, Map<string, Totals>>();
    // A slice at a time, since a query of SQLite holds up the calls of its process.
    for (; at < hour + SPANS.hour && at <= now; at = await sliceFrom(at + SPANS.minutes)) {
      slices.set(at, await countSlice(store, at));
      await nextTurn();
    }
    const reached = await db.transaction({ locks: ["totals"] }, async (tx) => {
      const ahead = Math.min((await countedUntil(tx)) ?? 0, now);
      // Another replica has passed this hour, and may have dropped the parts from which its day would be summed.
      if (ahead - LATE_MS < hour + SPANS.hour) await saveHour(tx, slices, hour, Math.max(Math.min(at, now), ahead));
      return ahead;
    });
    const resumeAt = startOf(SPANS.minutes, reached - LATE_MS);
    if (resumeAt > at) at = await sliceFrom(resumeAt);
  } while (at <= now && goesOn());
}

interface Group extends Omit<ToolTotals, "findings"> {
  tenant_id: string | null;
  tool: string;
  band: number;
}

/** Waiting for a person, or being sent to a better tool, is how Reach is meant to work. */
const IS_FAILURE = `${OUTCOME} NOT IN ('ok', 'running', 'approval_required', 'auth_required', 'redirected')`;
const total = (value: string) => `CAST(SUM(${value}) AS DOUBLE PRECISION)`;
const GROUPS = `SELECT tenant_id, tool, ROUND(LN(1 + duration_ms * 100) * ${BANDS_PER_E}) AS band, ${total("1")} AS calls,
    ${total(`CASE WHEN ${IS_FAILURE} THEN 1 ELSE 0 END`)} AS errors, SUM(duration_ms) AS sum_ms,
    ${total("drifted")} AS drifted
  FROM reach_calls WHERE started_at >= $1 AND started_at < $2 AND tool <> '${REVEAL}' GROUP BY 1, 2, 3`;

const DRIFTED = `SELECT id, tenant_id, tool, sealed FROM reach_calls WHERE id IN (SELECT id FROM (
    SELECT id, ROW_NUMBER() OVER (PARTITION BY tenant_id, tool ORDER BY started_at DESC) AS place
    FROM reach_calls WHERE started_at >= $1 AND started_at < $2 AND drifted = 1
  ) AS ranked WHERE place <= ${OPENED_PER_TOOL} ORDER BY place LIMIT ${OPENED})`;

async function countSlice({ db, cipher }: OpenStore, at: number): Promise<Map<string, Totals>> {
  const byScope = new Map<string, Totals>();
  const add = (tenant_id: string | null, totals: Totals) => {
    for (const tenant of [undefined, tenant_id]) addTotals(cached(byScope, scopeOf(tenant), noTotals), totals);
  };
  const slice = [at, at + SPANS.minutes];
  const groups = await db.all<Group>(GROUPS, slice);
  for (const { tenant_id, tool, band, ...sums } of groups)
    add(tenant_id, { calls: sums.calls, errors: sums.errors, bands: { [band]: sums.calls }, tools: { [tool]: sums } });

  const strayed = groups.some(({ drifted }) => drifted > 0) ? await db.all<CallRow>(DRIFTED, slice) : [];
  for (const { id, tenant_id, tool, sealed } of strayed) {
    const { drift = [] } = cipher.open<SealedCall>(id, sealed);
    const digests = drift
      .slice(0, MAX_FINDINGS)
      .map(({ kind, path }) => cipher.digest("drift", kind, path).slice(0, 12));
    const findings = Object.fromEntries(digests.map((digest) => [digest, id]));
    add(tenant_id, { ...noTotals(), tools: { [tool]: { calls: 0, errors: 0, sum_ms: 0, drifted: 0, findings } } });
  }
  return byScope;
}

async function saveHour(tx: Transaction, slices: Map<number, Map<string, Totals>>, hour: number, until: number) {
  for (const [at, byScope] of slices) save(tx, SPANS.minutes, at, byScope);
  await sumUp(tx, SPANS.minutes, SPANS.hour, hour);
  await sumUp(tx, SPANS.hour, SPANS.day, hour);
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
