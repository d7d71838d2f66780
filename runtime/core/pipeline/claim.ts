import { randomUUID } from "node:crypto";
import type { CallResult } from "../../contract/result.js";
import { spendApprovals, spendGrant } from "../../store/approvals.js";
import { saveCall } from "../../store/calls.js";
import type { Cipher } from "../../store/cipher.js";
import type { Statement } from "../../store/database.js";
import { endWrite, type HeldWrite, resumeWrite, settleWrite, startWrite } from "../../store/writes.js";
import { type Consent, type Question, questionFor, storedAnswer } from "./approval.js";
import { type Call, leaseMsOf } from "./call.js";
import { type History, historyIn } from "./history.js";
import { Lease, moment } from "./lease.js";
import { draftOf } from "./record.js";
import { judge, type Send } from "./verdict.js";

/** One call's exclusive right to send a write. */
export interface Claim {
  readonly write: HeldWrite;
  readonly lease: Lease;
  /** The same write's doubts under other keys, which its success ends if it is repeatable. */
  readonly twins: readonly string[];
  /** Some attempt, of this call or an earlier one, may have been applied. */
  inDoubt: boolean;
}

/** What a call was let through on. */
export interface Clearance {
  history: History;
  verdict: Send;
  question?: Question;
  consent?: Consent;
  upstreamKey: string | null;
}

export const upstreamKeyFor = ({ tool }: Call, { resume }: Send): string | null =>
  resume?.upstream_key ?? (tool.idempotency && tool.effect !== "read" ? randomUUID() : null);

/**
 * Judges the call once more, under the locks that only the same call or key shares. If nothing has changed, it spends
 * the approval and puts the write, its record and its job on disk, all or nothing. Otherwise it gives what it found.
 */
export async function takeClaim(call: Call, clearance: Clearance): Promise<{ claim?: Claim; changed?: History }> {
  const { history, verdict, question, consent, upstreamKey } = clearance;
  const { cipher, write: identity } = history.lookup;
  const id = verdict.resume?.id ?? call.id;
  const write = identity && { ...identity, id, holder: call.id, owner: call.caller, upstreamKey };
  if (!write && !question && !call.job) return {};
  const leaseMs = leaseMsOf(call.services);
  const grant = consent?.binding === question?.binding ? undefined : consent;
  const locks = [write?.fingerprint, write?.keyDigest, question?.binding, grant?.binding].filter(
    (lock) => typeof lock === "string",
  );

  let askedAt: ReturnType<typeof moment> | undefined;
  const taking = call.store.use(({ db }, signal) =>
    db.transaction({ locks, signal, durable: write !== undefined }, async (tx) => {
      const fresh = await historyIn(tx, call, { ...history.lookup, fingerprint: undefined });
      if (!stillHolds(call, clearance, fresh)) return { ...fresh, lookup: history.lookup };
      const statements = [
        ...(question ? [spendApprovals(question.binding, call.id)] : []),
        ...(grant?.id ? [spendGrant(grant.id)] : []),
        ...(write ? [(verdict.resume ? resumeWrite : startWrite)(write, leaseMs)] : []),
        // This record stands if the process dies.
        ...(write ? [saveCall(cipher, draftOf(call, { writer: write.caller }))] : []),
        ...(call.job?.save(cipher, call, write?.id ?? null) ?? []),
      ];
      askedAt = moment();
      for (const { sql, params } of statements) tx.queue(sql, params);
      return undefined;
    }),
  );
  const changed = await taking.catch(async (error: unknown) => {
    // The commit may have reached the store all the same, and the write must not be left in doubt.
    if (write && askedAt)
      await call.store.record(() => [endWrite(write, verdict.resume ? "unknown" : "failed", null)], 1000);
    throw error;
  });
  if (changed || !write || !askedAt) return { changed };
  const twins = history.writes.filter((row) => row.state === "unknown" && row.fingerprint === write.fingerprint);
  return {
    claim: {
      write,
      lease: new Lease(call.services.store, write, leaseMs, askedAt),
      twins: call.tool.repeatable ? twins.map((row) => row.id) : [],
      inDoubt: verdict.resume !== undefined,
    },
  };
}

function stillHolds(call: Call, { verdict, question, consent }: Clearance, history: History): boolean {
  const fresh = judge(call, history);
  if (fresh.action !== "send" || fresh.resume?.id !== verdict.resume?.id) return false;
  if (questionFor(call, history, fresh.concern)?.cause !== question?.cause) return false;
  const approved = question && storedAnswer(question, history);
  return consent?.id === undefined || approved?.id === consent.id;
}

/** What ends a claim, in the same commit as its call's record. `resultJson` is what a repeat will be given. */
export function endClaim(cipher: Cipher, claim: Claim, result: CallResult, resultJson: string): Statement[] {
  const { write, twins, inDoubt } = claim;
  if (!result.ok) return [endWrite(write, inDoubt ? "unknown" : "failed", null)];
  return [
    endWrite(write, "succeeded", cipher.sealJson(write.id, resultJson)),
    ...twins.map((id) => settleWrite(id, "unknown", cipher.sealJson(id, resultJson), write.owner.user)),
  ];
}
