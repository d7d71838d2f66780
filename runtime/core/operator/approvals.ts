import { type Context, idOf } from "../../contract/context.js";
import type { CallError } from "../../contract/result.js";
import {
  type ApprovalDetail,
  type ApprovalRow,
  type ApprovalState,
  findApproval,
  openApprovals,
  updateApproval,
} from "../../store/approvals.js";
import { label } from "../../store/calls.js";
import { StoreError } from "../../store/database.js";
import { maskerFor } from "../audit/mask.js";
import { holds } from "../policy/access.js";
import type { Services } from "../services.js";

const APPROVE = "reach:approve";
const YESES_NEEDED = { confirm: 1, dual: 2 };

export interface ApprovalRequest extends Omit<ApprovalDetail, "sensitive"> {
  approval_id: string;
  state: ApprovalState | "expired";
  created_at: string;
  expires_at: string;
}

export type Decision = { ok: true; approval: ApprovalRequest } | { ok: false; error: CallError };

function viewOf(
  row: Omit<ApprovalRow, "sealed">,
  { sensitive, ...detail }: ApprovalDetail,
  now: number,
  reveal = false,
): ApprovalRequest {
  const isOpen = row.state === "pending" || row.state === "approved";
  return {
    approval_id: row.id,
    state: isOpen && row.expires_at <= now ? "expired" : row.state,
    created_at: new Date(row.created_at).toISOString(),
    expires_at: new Date(row.expires_at).toISOString(),
    ...detail,
    arguments: reveal ? detail.arguments : maskerFor(sensitive)(detail.arguments),
  };
}

/** Why this person may not give this answer, if they may not. */
function objection(
  { policy }: Services,
  request: ApprovalDetail,
  approver: Context,
  decision: "approved" | "rejected",
) {
  const [user, app] = [idOf(approver.user_id), idOf(approver.app_id)];
  // An operator's context names no app. Another app's user of the same name is someone else.
  const isCaller = user === request.user_id && (app === request.app_id || (app === undefined && user !== undefined));
  const isApprover = user !== undefined && holds(policy, approver, APPROVE);
  if (decision === "rejected")
    return isCaller || isApprover ? undefined : `Only the caller, or someone with ${APPROVE}, can reject it.`;
  if (request.kind === "confirm") return isCaller ? undefined : "Only the user who made the call can confirm it.";
  if (user === request.user_id) return "The caller cannot approve their own call: it takes two other people.";
  if (!isApprover) return `Approving it takes a user_id, and a role with the permission ${APPROVE}.`;
  return request.decisions.some(({ user_id }) => user_id === user)
    ? "It takes two different people, and this one has approved."
    : undefined;
}

export async function decide(
  services: Services,
  id: string,
  approver: Context,
  decision: "approved" | "rejected",
): Promise<Decision> {
  const refuse = (code: CallError["code"], message: string, retryable = false): Decision => ({
    ok: false,
    error: { code, message, retryable },
  });
  try {
    const { db, cipher } = await services.store.open();
    return await db.transaction({ locks: [`approval ${id}`], durable: true }, async (tx) => {
      const row = await findApproval(tx, label(String(id)));
      if (row === undefined) return refuse("invalid_arguments", "There is no approval with this id.");
      const now = await tx.now();
      const detail = cipher.open<ApprovalDetail>(row.id, row.sealed);
      const why = objection(services, detail, approver ?? {}, decision);
      if (why !== undefined) return refuse("denied", why);
      const current = viewOf(row, detail, now);
      if (current.state === decision) return { ok: true, approval: current };
      if (current.state !== "pending" && current.state !== "approved") {
        return refuse("denied", `This approval is ${current.state}. A new call asks for a new one.`);
      }
      detail.decisions.push({ user_id: idOf(approver?.user_id), decision, at: new Date(now).toISOString() });
      const state =
        decision === "rejected" || detail.decisions.length >= YESES_NEEDED[detail.kind] ? decision : "pending";
      const changed = await updateApproval(tx, row, state, cipher.seal(row.id, detail));
      return changed
        ? { ok: true, approval: viewOf({ ...row, state }, detail, now) }
        : refuse("denied", "This approval is spent.");
    });
  } catch (error) {
    if (error instanceof StoreError) return refuse("misconfigured", error.message, !error.permanent);
    throw error;
  }
}

export async function listApprovals(
  services: Services,
  approver?: Context,
  reveal?: boolean,
): Promise<ApprovalRequest[]> {
  const { db, cipher } = await services.store.open();
  const now = await db.now();
  return (await openApprovals(db, now)).flatMap((row) => {
    const detail = cipher.open<ApprovalDetail>(row.id, row.sealed);
    const isTheirs = !approver || (row.state === "pending" && !objection(services, detail, approver, "approved"));
    return isTheirs ? viewOf(row, detail, now, reveal) : [];
  });
}

export async function showApproval(
  services: Services,
  id: string,
  reveal?: boolean,
): Promise<ApprovalRequest | undefined> {
  const { db, cipher } = await services.store.open();
  const row = await findApproval(db, label(id));
  return row && viewOf(row, cipher.open<ApprovalDetail>(row.id, row.sealed), await db.now(), reveal);
}
