import type { AuditRecord } from "../../contract/audit-record.js";
import { type Context, idOf } from "../../contract/context.js";
import type { Succeeded } from "../../contract/result.js";
import { markSettled } from "../../store/calls.js";
import type { Store } from "../../store/store.js";
import { settleWrite, unknownWrites } from "../../store/writes.js";
import { Audit } from "../audit/audit.js";

export async function listUnsettled(store: Store): Promise<AuditRecord[]> {
  const { db } = await store.open();
  const audit = new Audit(store);
  const records: AuditRecord[] = [];
  for (const { id } of await unknownWrites(db, await db.now())) {
    const record = await audit.record(id);
    if (record) records.push(record);
  }
  return records;
}

export async function settle(
  store: Store,
  callId: string,
  outcome: "applied" | "not_applied",
  operator: Context,
): Promise<boolean> {
  // Taking a typo for `not_applied` would free the write to happen twice.
  if (outcome !== "applied" && outcome !== "not_applied")
    throw new TypeError('The outcome must be "applied" or "not_applied".');
  const { db, cipher } = await store.open();
  return db.transaction({ durable: true }, async (tx) => {
    const now = await tx.now();
    const write = (await unknownWrites(tx, now)).find(({ id, holder }) => id === callId || holder === callId);
    if (write === undefined) return false;
    const errors = ["An operator found that this write was applied. Its reply was lost."];
    const result: Succeeded = { ok: true, data: null, errors, call_id: write.id };
    if (!(await settleWrite(tx, now, write.id, outcome === "applied" ? cipher.seal(write.id, result) : null)))
      return false;
    await markSettled(tx, [write.id, write.holder], outcome, idOf(operator.user_id));
    return true;
  });
}
