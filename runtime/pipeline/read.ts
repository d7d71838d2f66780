import { spendApproval } from "../store/approvals.js";
import type { Answer, Send } from "../transport.js";
import { obtainApproval } from "./approval.js";
import type { Call } from "./call.js";
import { passLimits, type Report } from "./limits.js";
import { sendRequest } from "./send.js";

/** A read has nothing to claim, so it spends its approval, if it needs one, on its own. */
export async function sendRead(call: Call, send: Send): Promise<Answer> {
  const { trail, services } = call;
  let report: Report | undefined;
  for (;;) {
    trail.enter("approval");
    const grant = await obtainApproval(call);
    trail.enter("limits");
    report ??= await passLimits(call);
    if (grant === undefined) break;
    const { db } = await services.store.open();
    if (await db.transaction({ lock: grant.binding }, async (tx) => spendApproval(tx, await tx.now(), grant))) break;
  }
  return sendRequest(call, send, report);
}
