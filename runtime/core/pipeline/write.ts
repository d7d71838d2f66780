import { Stop, type Succeeded } from "../../contract/result.js";
import type { Answer, Send } from "../../contract/transport.js";
import type { Grant } from "../../store/approvals.js";
import type { OpenStore } from "../../store/open.js";
import type { WriteIdentity } from "../../store/writes.js";
import { pause, pollingPauses } from "../../util/signals.js";
import { obtainApproval } from "./approval.js";
import { type Call, cancelled, timeoutOf } from "./call.js";
import { Claim } from "./claim.js";
import { passLimits, type Report } from "./limits.js";
import { fetchSecrets, prepareRequest } from "./prepare.js";
import { retryOf, sendRequest } from "./send.js";
import { identityOf, judgeWrite } from "./write-repeats.js";

/** Enough for the lease of a dead process to run out. */
const EXTRA_WAIT_MS = 15_000;

/**
 * Sends a write at most once, or gives the result of the one that it repeats. Approval and limits take time,
 * so the claim judges again, and where another call came between, all is done afresh.
 */
export async function sendWrite(call: Call, prepared: Send): Promise<Answer | Succeeded> {
  const { trail } = call;
  const store = await call.services.store.open();
  const write = identityOf(store.cipher, call);
  let grant: Grant | undefined;
  let report: Report | undefined;
  for (;;) {
    trail.enter("repeats");
    const verdict = await awaitVerdict(store, call, write);
    if (verdict.action === "replay") {
      trail.rules.push("repeat:replayed");
      return verdict.result;
    }
    // A write that was settled while its job lay abandoned must not be sent as a new one.
    if (call.job?.resumed && call.job.resumed.writeId !== verdict.resume?.id)
      throw new Stop("cancelled", "The job's write is no longer in doubt, so it was not sent again.");
    trail.enter("approval");
    grant = await obtainApproval(call, verdict.concern, grant);
    trail.enter("limits");
    report ??= await passLimits(call);

    // Whatever can still refuse the call comes first, so that no approval is spent on nothing.
    trail.enter("claim");
    const claim = new Claim(store, call, write, verdict);
    const send = claim.upstreamKey === null ? prepared : await prepareRequest(call, claim.upstreamKey);
    const secrets = await fetchSecrets(call);
    if (call.signal?.aborted) throw cancelled();
    if (!(await claim.take(grant))) continue;
    call.job?.begin();
    return sendRequest(call, send, report, secrets);
  }
}

/** Waits while the same write is running, in this process or another. */
async function awaitVerdict({ db, cipher }: OpenStore, call: Call, write: WriteIdentity) {
  const { attempts, delayMs } = retryOf(call);
  const deadline = Date.now() + timeoutOf(call.tool) * attempts + delayMs * 3 ** (attempts - 1) + EXTRA_WAIT_MS;
  for (const pauses = pollingPauses(); ; ) {
    const verdict = await db.transaction({ locks: [write.caller] }, async (tx) =>
      judgeWrite(tx, await tx.now(), cipher, call, write),
    );
    const earlierJob = verdict.action !== "send" && (await call.job?.repeatOf(verdict.writeId));
    if (earlierJob) return { action: "replay", result: earlierJob } as const;
    if (verdict.action !== "wait") return verdict;
    if (Date.now() > deadline) {
      const message =
        "The same write is still running, so this one was not sent. Make the same call later for its result.";
      throw new Stop("timeout", message, { retryable: true }).by("repeat:running");
    }
    await pause(pauses.next().value, call.signal);
    if (call.signal?.aborted) throw new Stop("cancelled", "This call was cancelled. The same write is still running.");
  }
}
