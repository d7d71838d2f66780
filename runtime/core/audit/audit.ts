import { randomUUID } from "node:crypto";
import type { AuditFilter, AuditRecord, Drift, Trace, Usage } from "../../contract/audit-record.js";
import { pruneApprovals } from "../../store/approvals.js";
import { pruneCalls, selectCalls, sumCalls, type ToolSummary } from "../../store/call-queries.js";
import type { SealedCall } from "../../store/calls.js";
import { pruneRuns } from "../../store/runs.js";
import type { Store } from "../../store/store.js";
import { pruneUsage, usageOf, usageStatement } from "../../store/usage.js";
import { pruneWrites, REPEAT_WINDOW_MS } from "../../store/writes.js";
import { cached } from "../../util/values.js";
import { maskerFor } from "../secrets/mask.js";
import { outsideParts, recordOf } from "./view.js";

/** How many traces a listing remembers the sensitive values of. */
const MAX_OPEN_TRACES = 5000;

export interface ReadOptions {
  /** Show sensitive values, which are otherwise masked. */
  reveal?: boolean;
  /** Only this many of the newest. */
  last?: number;
}

export interface DriftSummary extends Drift {
  tool: string;
  calls: number;
  first_seen: string;
  last_seen: string;
  /** The latest call that shows it. */
  call_id: string;
}

/** The operator's view of the calls. Its methods reject with a StoreError when the store is down. */
export class Audit {
  constructor(
    private readonly store: Store,
    /** The only tenant that it shows, or null for the calls that have none. Default: all. */
    private readonly tenant?: string | null,
  ) {}

  #within(filter: AuditFilter): AuditFilter {
    if (this.tenant === undefined) return filter;
    // No call has an empty tenant.
    return {
      ...filter,
      tenant_id: filter.tenant_id === undefined || filter.tenant_id === this.tenant ? this.tenant : "",
    };
  }

  /** Oldest first. A value that is sensitive in one call of a trace is masked in all of them. */
  async *records(filter: AuditFilter = {}, { reveal, last }: ReadOptions = {}): AsyncGenerator<AuditRecord> {
    const { db, cipher } = await this.store.open();
    const maskers = new Map<string, Promise<(record: AuditRecord) => AuditRecord>>();
    for await (const row of selectCalls(db, this.#within(filter), last)) {
      const [record, trace] = [recordOf(row, cipher, reveal), row.trace_id];
      if (maskers.size > MAX_OPEN_TRACES) maskers.clear();
      if (reveal || trace === null) yield record;
      else {
        const family = { trace_id: trace, tenant_id: row.tenant_id };
        yield (await cached(maskers, JSON.stringify(family), () => this.#maskerAcross(family)))(record);
      }
    }
  }

  async #maskerAcross(trace: AuditFilter): Promise<(record: AuditRecord) => AuditRecord> {
    const { certain, possible } = await this.#sensitiveIn(trace);
    const [mask, maskSaid] = [maskerFor(certain), maskerFor(possible)];
    return (record) => {
      if (possible.length === 0) return record;
      const masked = { ...record, ...mask(outsideParts(record)) };
      return { ...masked, context: { ...masked.context, user_message: maskSaid(masked.context.user_message) } };
    };
  }

  async record(call_id: string, options?: ReadOptions): Promise<AuditRecord | undefined> {
    for await (const record of this.records({ call_id }, options)) return record;
    return undefined;
  }

  async trace(trace_id: string, { reveal = false }: Pick<ReadOptions, "reveal"> = {}): Promise<Trace> {
    const calls: AuditRecord[] = [];
    for await (const record of this.records({ trace_id }, { reveal })) calls.push(record);
    return { format_version: 1, trace_id, masked: !reveal, calls, usage: await this.usage(trace_id) };
  }

  /** Gives a function that masks a trace's sensitive values in any JSON. */
  async masker(trace_id: string): Promise<<T>(value: T) => T> {
    return maskerFor((await this.#sensitiveIn({ trace_id })).possible);
  }

  /** Of a call that was never found valid, every argument is possibly sensitive. */
  async #sensitiveIn(trace: AuditFilter): Promise<{ certain: string[]; possible: string[] }> {
    const { db, cipher } = await this.store.open();
    const calls: Pick<SealedCall, "sensitive" | "steps">[] = [];
    for await (const row of selectCalls(db, this.#within(trace))) {
      const { sensitive, steps } = cipher.open<SealedCall>(row.id, row.sealed);
      calls.push({ sensitive, steps });
    }
    const valuesOf = (some: typeof calls) => some.flatMap(({ sensitive }) => sensitive);
    return { certain: valuesOf(calls.filter(({ steps }) => "ownership" in steps)), possible: valuesOf(calls) };
  }

  async summary(filter: AuditFilter = {}): Promise<ToolSummary[]> {
    return sumCalls((await this.store.open()).db, this.#within(filter));
  }

  async drift(filter: AuditFilter = {}): Promise<DriftSummary[]> {
    const found = new Map<string, DriftSummary>();
    for await (const { tool, time, call_id, drift = [] } of this.records({ ...filter, drifted: true })) {
      for (const finding of drift) {
        const fresh = { tool, ...finding, calls: 0, first_seen: time, last_seen: time, call_id };
        const summary = cached(found, `${tool} ${finding.kind} ${finding.path}`, () => fresh);
        Object.assign(summary, { calls: summary.calls + 1, last_seen: time, call_id });
      }
    }
    return [...found.values()].sort((a, b) => a.tool.localeCompare(b.tool) || b.calls - a.calls);
  }

  /** Adds a model's token use to a trace. While the store is down it is kept for later. */
  addUsage(usage: Usage): Promise<void> {
    const [id, at] = [randomUUID(), Date.now()];
    return this.store.record(() => [usageStatement(id, at, usage)], { bytes: 1000 });
  }

  async usage(traceId: string): Promise<(Usage & { time: string })[]> {
    const all = await usageOf((await this.store.open()).db, traceId);
    return all.filter(({ tenant_id = null }) => this.tenant === undefined || tenant_id === this.tenant);
  }

  /** Deletes what is older than `before`, except what still keeps a write from doubling. Gives the number of calls. */
  async prune(before: Date): Promise<number> {
    if (this.tenant !== undefined)
      throw new TypeError("prune deletes every tenant's records, so it is only for reach.audit.");
    const { db } = await this.store.open();
    const [time, now] = [before.getTime(), await db.now()];
    if (Number.isNaN(time)) throw new TypeError("prune needs a valid date.");
    await pruneWrites(db, Math.min(time, now - REPEAT_WINDOW_MS));
    await pruneApprovals(db, Math.min(time, now));
    await pruneRuns(db, time);
    await pruneUsage(db, time);
    return pruneCalls(db, time);
  }
}
