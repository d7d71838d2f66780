import type { AuditFilter, AuditRecord } from "../contract/audit-record.js";
import { ERROR_CODES } from "../contract/result.js";
import type { Audit } from "../core/audit/audit.js";
import type { Reach } from "../reach.js";
import { UsageError } from "../util/command.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { type Cell, callerName, formatTable, print, printJson, printJsonArray } from "./print.js";
import { operatorFor, withReach } from "./session.js";
import { formatTimeline, milliseconds } from "./timeline.js";

const DEFAULT_ROWS = 50;
const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

interface Query {
  audit: Audit;
  filter: AuditFilter;
  id?: string;
  format: string;
  reveal?: boolean;
  limit?: number;
  olderThan?: Date;
}

const VIEWS = { list, show, trace, summary, drift, export: exportLines, prune };

export const audit = defineCommand({
  name: "audit",
  summary: "Read, sum, export or prune the record of calls",
  operands: {
    view: { choices: Object.keys(VIEWS), default: "list" },
    id: { describe: "A call_id for show, a trace_id for trace" },
  },
  flags: {
    trace: { describe: "Only this trace" },
    tenant: REPORT_FLAGS.tenant,
    session: { describe: "Only this session" },
    app: { describe: "Only this app" },
    user: { describe: "Only this user" },
    tool: { describe: "Only this tool" },
    outcome: { choices: ["ok", "error", "running", ...ERROR_CODES], describe: "Only this outcome" },
    since: { describe: "From a time, or from an age such as 2h" },
    until: { describe: "Up to a time or an age" },
    limit: { type: "number", describe: `Only the newest. Default for text: ${DEFAULT_ROWS}` },
    "older-than": { describe: "What prune deletes, such as 30d" },
    reveal: REPORT_FLAGS.reveal,
    format: { choices: ["text", "json", "jsonl"], default: "text" },
  },
  async run(flags) {
    const { view, id, format, reveal, limit } = flags;
    if (limit !== undefined && !(Number.isInteger(limit) && limit > 0))
      throw new UsageError("--limit must be 1 or more.");
    if (id !== undefined && view !== "show" && view !== "trace")
      throw new UsageError(`reach audit ${view} takes no id.`);
    const filter: AuditFilter = {
      trace_id: flags.trace,
      session_id: flags.session,
      tenant_id: flags.tenant,
      app_id: flags.app,
      user_id: flags.user,
      tool: flags.tool,
      outcome: flags.outcome,
      since: timeOf("since", flags.since),
      until: timeOf("until", flags.until),
    };
    const query = { filter, id, format, reveal, limit, olderThan: timeOf("older-than", flags.olderThan) };
    await withReach(
      flags,
      (reach) => VIEWS[view as keyof typeof VIEWS]({ ...query, audit: auditOf(reach, flags.tenant) }),
      {
        needsTools: false,
      },
    );
    return 0;
  },
});

/** Held to the tenant, since a call's id and a trace's usage are found without the filter. */
const auditOf = (reach: Reach, tenant_id: string | undefined): Audit =>
  tenant_id === undefined ? reach.audit : reach.auditFor(operatorFor({ tenant_id }));

function timeOf(flag: string, given: string | undefined): Date | undefined {
  if (given === undefined) return undefined;
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(given) ?? [];
  const time = /^\d{4}-\d\d-\d\d/.test(given)
    ? new Date(given)
    : new Date(Date.now() - Number(count) * (UNIT_MS[unit] ?? 0));
  if (!Number.isNaN(time.getTime())) return time;
  throw new UsageError(`--${flag} must be a time such as 2025-07-08T09:30:00Z, or an age such as 30m, 12h or 7d.`);
}

/** Prints items as a table under `head`, or as JSON. */
async function printItems<T>(
  items: Iterable<T> | AsyncIterable<T>,
  format: string,
  head: string[],
  rowOf: (item: T) => Cell[],
) {
  if (format === "json") return printJsonArray(items);
  const rows: Cell[][] = [];
  for await (const item of items) {
    if (format === "jsonl") await print(JSON.stringify(item));
    else rows.push(rowOf(item));
  }
  if (format === "text")
    await print(rows.length > 0 ? formatTable([head, ...rows]) : "Nothing is recorded that matches.");
}

function list({ audit, filter, format, reveal, limit }: Query): Promise<void> {
  const records = audit.records(filter, { reveal, last: limit ?? (format === "text" ? DEFAULT_ROWS : undefined) });
  return printItems(records, format, ["TIME", "CALL", "CALLER", "TOOL", "OUTCOME", "TOOK", "RULE"], (record) => {
    const { time, call_id, tool, outcome, settled, duration_ms, rule } = record;
    const ending = settled ? `${outcome} (${settled.as})` : outcome;
    return [time, call_id, callerName(record), tool, ending, milliseconds(duration_ms), rule];
  });
}

function exportLines(query: Query): Promise<void> {
  return list({ ...query, format: query.format === "text" ? "jsonl" : query.format });
}

async function show({ audit, id, reveal }: Query): Promise<void> {
  const record = id === undefined ? undefined : await audit.record(id, { reveal });
  if (record === undefined) throw new UsageError("Name a recorded call: reach audit show CALL_ID");
  await printJson(record);
}

async function trace(query: Query): Promise<void> {
  const { audit, reveal, id = query.filter.trace_id } = query;
  if (id === undefined) throw new UsageError("Name the trace: reach audit trace TRACE_ID");
  // A result shows only its call's id, and a script that was resumed has the trace of its first call.
  const trace_id = (await audit.record(id))?.trace_id ?? id;
  const calls: AuditRecord[] = [];
  for await (const record of audit.records({ ...query.filter, trace_id }, { reveal })) calls.push(record);
  const usage = await audit.usage(trace_id);
  if (calls.length + usage.length === 0) throw new UsageError("Nothing is recorded for this trace.");
  await (query.format === "text"
    ? print(formatTimeline(calls, usage))
    : print(JSON.stringify({ trace_id, calls, usage })));
}

async function summary({ audit, filter, format }: Query): Promise<void> {
  const head = ["TOOL", "CALLS", "ERRORS", "MEAN", "P95", "MAX", "TOKENS"];
  await printItems(await audit.summary(filter), format, head, (sum) => {
    const times = [sum.mean_ms, sum.p95_ms, sum.max_ms].map(milliseconds);
    return [sum.tool, sum.calls, sum.errors, ...times, sum.tokens];
  });
}

async function drift({ audit, filter, format }: Query): Promise<void> {
  const head = ["TOOL", "FIELD", "CALLS", "LAST SEEN", "WHAT"];
  await printItems(await audit.drift(filter), format, head, ({ tool, path, calls, last_seen, message }) => {
    return [tool, path || "(the reply)", calls, last_seen, message];
  });
}

async function prune({ audit, filter, olderThan, format, limit }: Query): Promise<void> {
  if (olderThan === undefined) throw new UsageError("Say what to delete: reach audit prune --older-than 30d");
  // Ignoring a filter would delete more than was meant.
  if (limit || Object.values(filter).some((value) => value !== undefined))
    throw new UsageError("prune goes by age alone.");
  const pruned = await audit.prune(olderThan);
  await print(format === "text" ? `Calls pruned: ${pruned}.` : JSON.stringify({ pruned }));
}
