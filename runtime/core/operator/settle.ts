import type { AuditRecord, Settlement } from "../../contract/audit-record.js";
import type { Context } from "../../contract/context.js";
import type { Succeeded } from "../../contract/result.js";
import { findCall, markSettled, settlementOf } from "../../store/calls.js";
import type { Sql } from "../../store/database.js";
import { findWrite, settleWrite, unknownWrites, type WriteRow, writeOfCall } from "../../store/writes.js";
import { Audit } from "../audit/audit.js";
import type { Services } from "../services.js";
import { operatorOf, reaches } from "./actor.js";

export interface SettleOptions {
  /** Lets `not_applied` replace an earlier `applied`, which frees the write to be sent again. */
  amend?: boolean;
}

export async function listUnsettled(services: Services, operator: Context | undefined): Promise<AuditRecord[]> {
  const actor = operator && operatorOf(services.registry.policy, operator);
  const { db } = await services.store.open();
  const audit = new Audit(services.store);
  const records: AuditRecord[] = [];
  for (const { id, tenant_id } of await unknownWrites(db)) {
    const record = !actor || reaches(actor, tenant_id) ? await audit.record(id) : undefined;
    if (record) records.push(record);
  }
  return records;
}

/** The operator's finding on which a write's state rests. There is none once its sender has reported a success. */
async function findingOn(sql: Sql, { id, holder }: WriteRow): Promise<Settlement | undefined> {
  const calls = await Promise.all([findCall(sql, id), findCall(sql, holder)]);
  return calls[0] && calls.every((call) => call?.outcome !== "ok") ? settlementOf(calls[0]) : undefined;
}

export async function settle(
  services: Services,
  callId: string,
  outcome: Settlement["as"],
  operator: Context | undefined,
  { amend = false }: SettleOptions,
): Promise<boolean> {
  // Taking a typo for `not_applied` would free the write to happen twice.
  if (outcome !== "applied" && outcome !== "not_applied")
    throw new TypeError('The outcome must be "applied" or "not_applied".');
  const actor = operator && operatorOf(services.registry.policy, operator);
  const { db, cipher } = await services.store.open();
  const found = await writeOfCall(db, callId);
  if (found === undefined || (actor && !reaches(actor, found.tenant_id))) return false;

  // The lock keeps a claim from taking the write up meanwhile.
  return db.transaction({ locks: [found.fingerprint], durable: true }, async (tx) => {
    const [write = found, now] = await Promise.all([findWrite(tx, found.id), tx.now()]);
    const earlier = await findingOn(tx, write);
    const isAmended = earlier && earlier.as !== outcome && (outcome === "applied" || amend);
    if (write.state !== "unknown" && (write.state === "running" || !isAmended)) return false;

    const errors = ["An operator found that this write was applied. Its reply was lost."];
    const result: Succeeded = { ok: true, data: null, errors, call_id: write.id };
    const change = settleWrite(write.id, write.state, outcome === "applied" ? cipher.seal(write.id, result) : null);
    if ((await tx.run(change.sql, change.params)) === 0) return false;

    const { amends = [], ...replaced } = earlier ?? { as: outcome };
    const { sql, params } = markSettled([write.id, write.holder], {
      as: outcome,
      by: actor?.name.user_id,
      via: actor?.name.via,
      amends: earlier && [...amends, { ...replaced, until: new Date(now).toISOString() }],
    });
    tx.queue(sql, params);
    return true;
  });
}
