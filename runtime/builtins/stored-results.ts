import { type Caller, callerOf } from "../contract/caller.js";
import { forModel } from "../core/results/views.js";
import { findCall, type SealedCall, sizeOfCall } from "../store/calls.js";
import type { OpenStore } from "../store/open.js";

const MIN_KEPT_BYTES = 64 * 1024;
const MAX_KEPT_BYTES = 32 * 2 ** 20;
const KEPT_MS = 60_000;

export interface StoredResult {
  tool: string;
  caller: Caller;
  /** As a model gets it. */
  data: unknown;
  /** What its call selected. */
  select?: readonly string[];
  /** Its call's secret arguments, which a reply may quote. */
  sensitive: readonly string[];
}

/** Reads results from the store. A large one stays open for a while, so that its pages cost no more than it does. */
export class StoredResults {
  readonly #kept = new Map<string, { result: StoredResult; bytes: number; timer: NodeJS.Timeout }>();

  async find({ db, cipher }: OpenStore, id: string, signal?: AbortSignal): Promise<StoredResult | undefined> {
    const kept = this.#kept.get(id);
    // It may have been pruned or erased since.
    if (kept && kept.bytes === (await db.read((sql) => sizeOfCall(sql, id), { signal }))) {
      kept.timer.refresh();
      return kept.result;
    }
    this.#drop(id);
    const row = await db.read((sql) => findCall(sql, id), { signal });
    if (row === undefined) return undefined;
    const {
      result: whole,
      caller,
      parent_id,
      metadata_only,
      select,
      sensitive,
    } = cipher.open<SealedCall>(row.id, row.sealed);
    const shown = whole && forModel(whole);
    if (!shown?.ok || parent_id !== undefined || metadata_only) return undefined;
    // Version 1 of the store has the session only in its column.
    const session_id = caller.session ?? row.session_id ?? undefined;
    const ids = { tenant_id: caller.tenant, app_id: caller.app, user_id: caller.user, session_id };
    const result = { tool: row.tool, caller: callerOf(ids), data: shown.data, select, sensitive };
    if (row.sealed.byteLength >= MIN_KEPT_BYTES) this.#keep(id, result, row.sealed.byteLength);
    return result;
  }

  #keep(id: string, result: StoredResult, bytes: number): void {
    this.#drop(id);
    let total = [...this.#kept.values()].reduce((sum, each) => sum + each.bytes, bytes);
    for (const [oldest, each] of this.#kept) {
      if (total <= MAX_KEPT_BYTES) break;
      total -= each.bytes;
      this.#drop(oldest);
    }
    this.#kept.set(id, { result, bytes, timer: setTimeout(() => this.#drop(id), KEPT_MS).unref() });
  }

  #drop(id: string): void {
    clearTimeout(this.#kept.get(id)?.timer);
    this.#kept.delete(id);
  }
}
