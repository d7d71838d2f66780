import { Audit } from "../../../core/audit/audit.js";
import { type ApprovalRequest, matchesFor, maySee, objection, viewOf } from "../../../core/operator/approvals.js";
import {
  type ApprovalDetail,
  type ApprovalQuery,
  type ApprovalRow,
  findApproval,
  passedOnAnswers,
  selectApprovals,
} from "../../../store/approvals.js";
import { type CallLine, callLines } from "../../../store/call-pages.js";
import { callerDigest } from "../../../store/digests.js";
import { HttpRefusal } from "../../gateway/refusal.js";
import type { Visit } from "../visit.js";

/** An approval as one visitor has it before them. */
export interface Item {
  approval: ApprovalRequest;
  mayApprove: boolean;
  /** What the user said, with no secret masked but those of this call. `saidFor` gives it to show. */
  rawMessage?: string;
  /** For its call, or for each of a script's writes: the call that was let through, if one was. */
  runs: (CallLine | undefined)[];
}

async function itemsOf({ services, actor }: Visit, rows: readonly ApprovalRow[], reveal = false): Promise<Item[]> {
  const { db, cipher } = await services.store.open();
  const visible = rows
    .map((row) => ({ row, detail: cipher.open<ApprovalDetail>(row.id, row.sealed) }))
    .filter(({ detail }) => maySee(actor, detail));
  const spenders = await Promise.all(
    visible.map(async ({ row, detail: { writes } }) => {
      if (!writes) return [row.spent_by];
      const answers = row.state === "pending" ? [] : await passedOnAnswers(db, row.id);
      return writes.map(({ binding }) => answers.find((answer) => answer.binding === binding)?.spent_by ?? null);
    }),
  );
  const ids = spenders.flat().filter((id) => id !== null);
  const calls = new Map((await callLines(db, ids)).map((call) => [call.id, call]));
  return visible.map(({ row, detail }, at) => ({
    approval: viewOf(row, detail, reveal),
    mayApprove: row.state === "pending" && !objection(actor, detail, "approved"),
    rawMessage: detail.user_message,
    runs: (spenders[at] ?? []).map((id) => calls.get(id ?? "")),
  }));
}

/** What the user said, masked as in the audit: a password that another call of the trace took is hidden too. */
export async function saidFor({ services }: Visit, { approval, rawMessage }: Item): Promise<string | undefined> {
  if (!rawMessage) return undefined;
  const mask = await new Audit(services.store, approval.tenant_id ?? null).masker(approval.trace_id);
  return mask(rawMessage);
}

/** One page of the approvals that the visitor may see, and the id that the next page follows. */
export async function listItems(visit: Visit, query: Omit<ApprovalQuery, "matches" | "after">, afterId?: string) {
  const { db, cipher } = await visit.services.store.open();
  const matches = matchesFor(visit.actor, callerDigest(cipher, visit.actor.caller));
  const after = afterId ? await findApproval(db, afterId) : undefined;
  const rows = await selectApprovals(db, { ...query, matches, after, limit: query.limit + 1 });
  const next = rows.length > query.limit ? rows[query.limit - 1]?.id : undefined;
  return { items: await itemsOf(visit, rows.slice(0, query.limit)), next };
}

export async function findItem(visit: Visit, id: string, reveal = false): Promise<Item> {
  const row = await findApproval((await visit.services.store.open()).db, id);
  const [item] = await itemsOf(visit, row ? [row] : [], reveal);
  if (item) return item;
  // Another's approval and one that never existed look the same.
  throw new HttpRefusal(404, "You have no approval with this id. It may be for somebody else, or have been deleted.");
}
