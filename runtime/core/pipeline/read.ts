import type { Answer, Send } from "../../contract/transport.js";
import { spendApproval } from "../../store/approvals.js";
import { obtainApproval } from "./approval.js";
import type { Call } from "./call.js";
import { passLimits, type Report } from "./limits.js";
import { sendRequest } from "./send.js";

/** A read has nothing to claim, so it spends its approval, if it needs one, on its own. */
export async function sendRead(call: Call, send: Send): Promise<Answer> {
  const { trail, services, job } = call;
  let report: Report | undefined;
  for (;;) {
    trail.enter("approval");
    const grant = await obtainApproval(call);
    trail.enter("limits");
    report ??= await passLimits(call);
    if (grant === undefined && job === undefined) break;
    const { db, cipher } = await services.store.open();
    const isCleared = await db.transaction({ locks: grant ? [grant.binding] : [] }, async (tx) => {
      const now = await tx.now();
      if (grant && !(await spendApproval(tx, now, grant))) return false;
      await job?.save(tx, now, cipher, call, null);
      return true;
    });
    if (isCleared) break;
  }
  job?.begin();
  return sendRequest(call, send, report);
}
