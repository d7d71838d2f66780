import { randomInt, randomUUID } from "node:crypto";
import { idOf } from "../../contract/context.js";
import { type CallResult, type ScriptWrite, Stop } from "../../contract/result.js";
import { approvalTtlOf, type Call } from "../../core/pipeline/call.js";
import { type ApprovalDetail, type ApprovalRow, findApproval } from "../../store/approvals.js";
import type { Cipher } from "../../store/cipher.js";
import type { Sql, Statement } from "../../store/database.js";
import { callerDigest, keyDigest } from "../../store/digests.js";
import type { OpenStore } from "../../store/open.js";
import {
  appendToJournal,
  dropJournal,
  findRun,
  type HeldRun,
  insertRun,
  journalOf,
  latestRun,
  takeRun,
  touchRun,
  updateRun,
} from "../../store/runs.js";
import { unlessOutage } from "../../store/store.js";
import { REPEAT_WINDOW_MS } from "../../store/writes.js";
import type { Compiled } from "./types/messages.js";

/** What a run's `sealed` holds. */
export interface RunState extends Compiled {
  code: string;
  seed: number;
  started_at: number;
  trace_id: string;
  /** The run of the same code that had just written when this one began. */
  repeats?: string;
  /** The latest approval that it asked for, and a digest of the calls in it. */
  asked?: { approval_id: string; digest: string };
  ended?: RunEnd;
}

export interface RunEnd {
  result: CallResult;
  /** The rights under which each tool was called. */
  rights: Record<string, string>;
}

/** A write that is about to be sent, under a key that its `seq` gives. */
export interface Intent {
  kind: "intent";
  seq: number;
  write: Pick<ScriptWrite, "tool" | "arguments">;
}

/** A call's result. These stand in the order in which the script was given them. */
export interface Completion {
  kind: "result";
  seq: number;
  /** Of the tool and the arguments. */
  digest: string;
  /** What the script's clock says from here on. */
  at: number;
  rights: string;
  result: CallResult;
  /** It is the result of an earlier write, which this call would have repeated. */
  skipped?: true;
}

export type JournalEntry = Intent | Completion;

/** QuickJS takes its seed as a time, in nanoseconds that must fit 64 bits. */
const MAX_SEED = 2 ** 42;

const takenOver = (): Stop =>
  new Stop("cancelled", "Another call has taken this run up, and goes on with it.").by("script:taken");

/** A script's store waits are many, and each has the whole of a call's allowance. */
export function useStore<T>(call: Call, work: (store: OpenStore, signal: AbortSignal) => Promise<T>): Promise<T> {
  call.store.restart();
  return call.store.use(work);
}

type Phase = "open" | "ended";

/** It leaves a user's session out, since a process that died has taken its session with it. */
const fingerprintOf = (cipher: Cipher, { caller }: Call, code: string, phase: Phase): string =>
  cipher.digest("script", caller, code, phase);

/** With the host's key, the run's id follows from it. */
function keyedId(cipher: Cipher, { caller, context }: Call): string | undefined {
  const key = idOf(context.idempotency_key);
  return key === undefined ? undefined : `k${cipher.digest("run", keyDigest(cipher, caller, key))}`;
}

export interface StoredRun {
  id: string;
  state: RunState;
}

/**
 * `meant` is the stored run that a call means: the one that it names, the one under its key, or an unfinished one of
 * the same code. So the same call again goes on where it stopped, as it does for any tool after an approval.
 * `repeated` is a run of the same code that has just ended, and had written.
 */
export function findRuns(
  call: Call,
  runId: string | undefined,
  code: string,
): Promise<{ meant?: StoredRun; repeated?: StoredRun }> {
  const isNamed = runId !== undefined || idOf(call.context.idempotency_key) !== undefined;
  const finding = useStore(call, async ({ db, cipher }, signal) => {
    const id = runId ?? keyedId(cipher, call);
    const latest = (sql: Sql, phase: Phase, ms: number) => latestRun(sql, fingerprintOf(cipher, call, code, phase), ms);
    const lookUp = (sql: Sql) =>
      id === undefined
        ? [latest(sql, "open", approvalTtlOf(call.services)), latest(sql, "ended", REPEAT_WINDOW_MS)]
        : [findRun(sql, id)];
    const rows = await db.read((sql) => Promise.all(lookUp(sql)), { signal });
    // Another's run and one that never existed look the same.
    if (runId !== undefined && rows[0]?.caller !== callerDigest(cipher, call.caller))
      throw new Stop("denied", "You have no run with this run_id.").by("script:owner");
    const [meant, repeated] = rows.map(
      (row) => row && { id: row.id, state: cipher.open<RunState>(row.id, row.sealed) },
    );
    return { meant, repeated };
  });
  // Reads go on while the store is down, and a write of a new run still meets the repeat guard.
  return isNamed ? finding : finding.catch((error) => unlessOutage(error) ?? {});
}

/**
 * A run's way into the store. No write is sent before everything that led to it is saved, so whoever replays the
 * journal comes to the same write under the same key. That makes it safe to take a run from a call that still executes
 * it: that call can save nothing more, and so can start no further write.
 */
export class Journal {
  readonly #run: HeldRun;
  #saved: number;
  #lastSave: Promise<void> = Promise.resolve();

  private constructor(
    private readonly call: Call,
    readonly id: string,
    readonly state: RunState,
    readonly entries: JournalEntry[],
    public isStored: boolean,
    /** As it was when this call took the run. */
    readonly approval?: ApprovalRow & { isLive: boolean; detail: ApprovalDetail },
  ) {
    this.#run = { id, holder: call.id, owner: call.caller };
    this.#saved = entries.length;
  }

  /** Nothing is stored until the run writes or waits. */
  static async begin(call: Call, code: string, compiled: Compiled, repeats?: string): Promise<Journal> {
    const isKeyed = idOf(call.context.idempotency_key) !== undefined;
    const id = (isKeyed && (await useStore(call, async ({ cipher }) => keyedId(cipher, call)))) || randomUUID();
    const start = { seed: randomInt(1, MAX_SEED), started_at: Date.now(), trace_id: String(call.context.trace_id) };
    return new Journal(call, id, { code, ...compiled, ...start, repeats }, [], false);
  }

  static take(call: Call, id: string): Promise<Journal> {
    return useStore(call, ({ db, cipher }, signal) =>
      db.transaction({ locks: [runLock(cipher, id)], signal }, async (tx) => {
        const { sql, params } = takeRun({ id, holder: call.id, owner: call.caller });
        tx.queue(sql, params);
        const [row, rows, now] = await Promise.all([findRun(tx, id), journalOf(tx, id), tx.now()]);
        if (row === undefined) throw takenOver();
        const state = cipher.open<RunState>(id, row.sealed);
        const approval = state.asked && (await findApproval(tx, state.asked.approval_id));
        const entries = rows.map((entry) => cipher.open<JournalEntry>(entry.id, entry.sealed));
        return new Journal(
          call,
          id,
          state,
          entries,
          true,
          approval && {
            ...approval,
            isLive: approval.expires_at > now,
            detail: cipher.open(approval.id, approval.sealed),
          },
        );
      }),
    );
  }

  /** Saves the entries so far. With `change`, also its statements and the state. After one failure, every save fails. */
  save(change?: (cipher: Cipher) => Statement[]): Promise<void> {
    this.#lastSave = this.#lastSave.then(async () => {
      if (!change && this.#saved === this.entries.length) return;
      const length = this.entries.length;
      await useStore(this.call, (store, signal) => this.#commit(store, signal, length, change));
      [this.#saved, this.isStored] = [length, true];
    });
    return this.#lastSave;
  }

  // It need not be durable: a write's claim is, and takes all earlier commits to the disk with it.
  #commit({ db, cipher }: OpenStore, signal: AbortSignal, length: number, change?: (cipher: Cipher) => Statement[]) {
    const { id, state, call } = this;
    const changes = change?.(cipher) ?? [];
    const phase = state.ended ? "ended" : "open";
    const isMoot = state.ended && !state.ended.result.writes?.length;
    const fingerprint = isMoot ? null : fingerprintOf(cipher, call, state.code, phase);
    const seal = () => cipher.seal(id, state);
    const hold = this.isStored
      ? touchRun(this.#run)
      : insertRun(this.#run, { caller: callerDigest(cipher, call.caller), fingerprint, sealed: seal() });
    const append = (entry: JournalEntry, at: number) => {
      const [ordinal, rowId] = [this.#saved + at, `${id}:${this.#saved + at}`];
      return appendToJournal(this.#run, ordinal, { id: rowId, sealed: cipher.seal(rowId, entry) });
    };
    const statements = [
      ...(state.ended ? [dropJournal(id)] : this.entries.slice(this.#saved, length).map(append)),
      ...(change ? [...changes, updateRun(id, fingerprint, seal())] : []),
    ];
    return db.transaction({ locks: [runLock(cipher, id)], signal }, async (tx) => {
      if ((await tx.run(hold.sql, hold.params)) === 0) throw takenOver();
      for (const { sql, params } of statements) tx.queue(sql, params);
    });
  }
}

/** Also the binding of the run's approvals. */
export const runLock = (cipher: Cipher, id: string): string => cipher.digest("run lock", id);
