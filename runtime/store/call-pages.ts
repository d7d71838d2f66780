// Pages of calls for a person to leaf through. What each reads is bounded, however many calls the store has.
import type { AuditFilter } from "../contract/audit-record.js";
import { IS_ERROR, OUTCOME, unindexed } from "./call-queries.js";
import { type CallRow, label } from "./calls.js";
import type { Param, Sql } from "./database.js";
import { IS_UNKNOWN } from "./writes.js";

/** The most calls that one page looks through, where its filters are more than one index can serve. */
const MAX_SEARCHED = 1500;
const FIELDS = [
  "id",
  "started_at",
  "tenant_id",
  "app_id",
  "user_id",
  "tool",
  "duration_ms",
  "drifted",
  "settled",
] as const;
const SELECT = `SELECT ${FIELDS.join(", ")}, ${OUTCOME} AS outcome FROM reach_calls`;

export type CallLine = Pick<CallRow, (typeof FIELDS)[number] | "outcome">;
export type PageFilter = Pick<AuditFilter, "tenant_id" | "user_id" | "session_id" | "tool" | "outcome">;
/** A page has the calls before this one. */
export type Position = Pick<CallRow, "started_at" | "id">;

export interface CallPage {
  calls: CallLine[];
  next?: Position;
  /** The page is not full because the search stopped at `next`. */
  isPartial?: boolean;
}

type Bind = (value: Param) => string;

interface Condition {
  /** Fits an index that ends in `started_at`. */
  indexed?: (bind: Bind) => string;
  exact: (bind: Bind) => string;
  /** Every row of the index fits. */
  isServed?: boolean;
}

function conditionsOf({ outcome, tenant_id, user_id, session_id, tool }: PageFilter): Condition[] {
  const conditions = Object.entries({ tenant_id, user_id, session_id, tool }).flatMap(
    ([column, value]): Condition[] => {
      if (value === undefined) return [];
      if (value === null) return [{ exact: () => `${unindexed(column)} IS NULL` }];
      const equals = (left: string) => (bind: Bind) => `${left} = ${bind(label(value))}`;
      return [{ indexed: equals(column), exact: equals(unindexed(column)), isServed: true }];
    },
  );
  if (!outcome) return conditions;
  const exact = (bind: Bind) => (outcome === "error" ? IS_ERROR : `${OUTCOME} = ${bind(outcome)}`);
  if (outcome === "ok") return [...conditions, { exact }];
  // A call that died with its process is stored as running, so these three have no index of their own.
  const isServed = outcome !== "error" && outcome !== "running" && outcome !== "outcome_unknown";
  const indexed = (bind: Bind) => `outcome <> 'ok'${isServed ? ` AND outcome = ${bind(outcome)}` : ""}`;
  return [...conditions, { exact, indexed, isServed }];
}

function query<Row>(sql: Sql, write: (bind: Bind) => string): Promise<Row[]> {
  const params: Param[] = [];
  return sql.all<Row>(
    write((value) => `$${params.push(value)}`),
    params,
  );
}

/** Newest first. It goes by the index in which `MAX_SEARCHED` calls reach back furthest, and no further than that. */
export async function pageOfCalls(sql: Sql, filter: PageFilter, before: Position | undefined, size: number) {
  const conditions = conditionsOf(filter);
  const { started_at: until = Number.MAX_SAFE_INTEGER, id = "" } = before ?? {};
  const indexes = conditions.flatMap(({ indexed }) => indexed ?? []);
  const needsBound = conditions.length > 1 || conditions.some(({ isServed }) => !isServed);
  const reachOf = async (index: (bind: Bind) => string) => {
    const [last] = needsBound
      ? await query<Position>(
          sql,
          (bind) => `SELECT started_at FROM reach_calls WHERE ${index(bind)} AND started_at < ${bind(until)}
            ORDER BY started_at DESC LIMIT 1 OFFSET ${MAX_SEARCHED}`,
        )
      : [];
    return { index, since: last?.started_at ?? -1 };
  };
  const reaches = await Promise.all((indexes.length > 0 ? indexes : [() => "1 = 1"]).map(reachOf));
  const { index, since } = reaches.reduce((best, other) => (other.since < best.since ? other : best));

  const rows = await query<CallLine>(sql, (bind) => {
    const time = bind(until);
    const range = `started_at >= ${bind(since)} AND started_at <= ${time} AND (started_at < ${time} OR id < ${bind(id)})`;
    // A condition that is said twice would mislead PostgreSQL's estimate.
    const others = conditions.filter(({ indexed, isServed }) => indexed !== index || !isServed);
    const where = [index(bind), range, ...others.map(({ exact }) => exact(bind))].join(" AND ");
    return `${SELECT} WHERE ${where} ORDER BY started_at DESC, id DESC LIMIT ${size + 1}`;
  });
  const calls = rows.slice(0, size);
  const page: CallPage = { calls, next: rows.length > size ? calls.at(-1) : undefined };
  return page.next || since < 0 ? page : { calls, next: { started_at: since, id: "" }, isPartial: true };
}

export function callLines(sql: Sql, ids: readonly string[]): Promise<CallLine[]> {
  if (ids.length === 0) return Promise.resolve([]);
  return query(sql, (bind) => `${SELECT} WHERE id IN (${ids.map(bind).join(", ")})`);
}

const within = (tenant: AuditFilter["tenant_id"], bind: Bind): string =>
  tenant === undefined
    ? "1 = 1"
    : `${unindexed("tenant_id")} ${tenant === null ? "IS NULL" : `= ${bind(label(tenant))}`}`;

/** The ids of the writes in doubt, oldest first. They are sorted without an index, which has only the open writes. */
export async function doubtIds(sql: Sql, tenant: AuditFilter["tenant_id"], offset: number, size: number) {
  const rows = await query<{ id: string }>(
    sql,
    (bind) => `SELECT id FROM reach_writes WHERE ${IS_UNKNOWN} AND ${within(tenant, bind)}
      ORDER BY started_at, id LIMIT ${size} OFFSET ${bind(offset)}`,
  );
  return rows.map(({ id }) => id);
}

export const settledCalls = (sql: Sql, tenant: AuditFilter["tenant_id"], size: number) =>
  query<CallLine>(
    sql,
    (bind) => `${SELECT} WHERE settled IS NOT NULL AND ${within(tenant, bind)} ORDER BY started_at DESC LIMIT ${size}`,
  );
