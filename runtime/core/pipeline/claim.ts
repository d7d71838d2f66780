import { randomUUID } from "node:crypto";
import type { CallResult } from "../../contract/result.js";
import { type Grant, spendApproval } from "../../store/approvals.js";
import type { Statement } from "../../store/database.js";
import type { OpenStore } from "../../store/open.js";
import {
  openWrites,
  releaseWrite,
  renewLease,
  resumeWrite,
  startWrite,
  succeedWrite,
  type WriteIdentity,
} from "../../store/writes.js";
import { causeOf } from "./approval.js";
import { type Call, leaseMsOf } from "./call.js";
import { saveRunning } from "./record.js";
import { judgeWrite, type Verdict } from "./write-repeats.js";

type Go = Extract<Verdict, { action: "send" }>;

/** One call's exclusive right to send a write. It lasts while its lease is renewed. */
export class Claim {
  readonly writeId: string;
  readonly upstreamKey: string | null;
  /** Some attempt, of this call or an earlier one, may have been applied. */
  inDoubt: boolean;
  readonly #leaseMs: number;
  #heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly store: OpenStore,
    private readonly call: Call,
    readonly write: WriteIdentity,
    private readonly verdict: Go,
  ) {
    this.writeId = verdict.resume?.id ?? call.id;
    this.upstreamKey = verdict.resume?.upstream_key ?? (call.tool.idempotency ? randomUUID() : null);
    this.inDoubt = verdict.resume !== undefined;
    this.#leaseMs = leaseMsOf(call.services);
  }

  /**
   * Puts the write and its record on disk, and spends its approval, all or nothing.
   * False if another call has changed things since the verdict.
   */
  async take(grant: Grant | undefined): Promise<boolean> {
    const { call, write, verdict } = this;
    const { db, cipher } = this.store;
    const taken = await db
      .transaction({ locks: [write.caller], durable: true }, async (tx) => {
        const now = await tx.now();
        const fresh = await judgeWrite(tx, now, cipher, call, write);
        if (fresh.action !== "send" || fresh.resume?.id !== verdict.resume?.id) return false;
        if (causeOf(fresh.concern) !== causeOf(verdict.concern)) return false;
        if (grant && !(await spendApproval(tx, now, grant))) return false;
        const lease = this.#leaseFrom(now);
        if (verdict.resume === undefined) await startWrite(tx, now, lease, write, this.upstreamKey);
        else if (!(await resumeWrite(tx, now, lease, write.keyDigest))) throw new Overtaken();
        // From here even a failed commit may have reached the store, so the call's end must release the write.
        call.trail.claim = this;
        await saveRunning(tx, cipher, call);
        await call.job?.save(tx, now, cipher, call, this.writeId);
        return true;
      })
      .catch((error: unknown) => {
        if (error instanceof Overtaken) return false;
        throw error;
      });
    if (taken) this.#heartbeat = setInterval(() => this.renew(), this.#leaseMs / 4).unref();
    return taken;
  }

  /** False if the claim is lost, or cannot be shown to hold. Then nothing more may be sent. */
  async renew(): Promise<boolean> {
    const { db } = this.store;
    try {
      return await renewLease(db, this.#leaseFrom(await db.now()));
    } catch {
      return false;
    }
  }

  stopRenewing(): void {
    clearInterval(this.#heartbeat);
  }

  /** Gives the statements that end the write. */
  async finish(result: CallResult): Promise<() => Statement[]> {
    const { db, cipher } = this.store;
    const { writeId, write, call } = this;
    if (!result.ok) return () => [releaseWrite(writeId, call.id, this.inDoubt ? "unknown" : "failed")];
    // What the same write left in doubt under another key is now so in any case.
    const open = call.tool.repeatable
      ? await db
          .now()
          .then((now) => openWrites(db, now, write))
          .catch(() => [])
      : [];
    const same = open.filter(({ fingerprint, state }) => fingerprint === write.fingerprint && state === "unknown");
    return () => [writeId, ...same.map(({ id }) => id)].map((id) => succeedWrite(id, cipher.seal(id, result)));
  }

  #leaseFrom(now: number) {
    return { writeId: this.writeId, holder: this.call.id, until: now + this.#leaseMs };
  }
}

/** Undoes the transaction. */
class Overtaken extends Error {}
