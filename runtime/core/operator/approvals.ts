import { randomUUID } from "node:crypto";
import { callerOf, isSameCaller } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { CallError } from "../../contract/result.js";
import {
  type ApprovalDecision,
  type ApprovalDetail,
  type ApprovalMatch,
  type ApprovalRow,
  findApproval,
  passOnAnswer,
  type SealedWrite,
  selectApprovals,
  updateApproval,
  withdrawAnswers,
} from "../../store/approvals.js";
import type { Cipher } from "../../store/cipher.js";
import { type Statement, StoreError } from "../../store/database.js";
import { callerDigest } from "../../store/digests.js";
import { revealHidden } from "../../util/display.js";
import { maskerFor } from "../secrets/mask.js";
import type { Services } from "../services.js";
import { type Actor, APPROVE, actorOf, OPERATE, reaches } from "./actor.js";

export const YESES_NEEDED = { confirm: 1, dual: 2 };
const PAGE_ROWS = 500;
export const MAX_TIMES = 1000;
export const MAX_REASON_LENGTH = 1000;

export interface ApprovalRequest
  extends Omit<ApprovalDetail, "sensitive" | "masked_arguments" | "user_message" | "grants" | "writes"> {
  approval_id: string;
  state: ApprovalRow["state"];
  /** What calls for it: the tool itself, the same write's earlier success, or another write in doubt. */
  cause: "tool" | "repeat" | "doubt";
  created_at: string;
  expires_at: string;
  /** A yes can come with `times`. */
  grantable: boolean;
  /** For a script: the calls that wait together. Its `arguments` has their tools and arguments too. */
  writes?: WaitingWrite[];
}

export interface WaitingWrite extends Omit<SealedWrite, "binding" | "cause" | "masked_arguments"> {
  cause: ApprovalRequest["cause"];
}

export interface ApproveOptions {
  /**
   * Also lets this many further calls of the tool through, in the same run or session, until the approval expires.
   * It has no effect unless the approval is `grantable`.
   */
  times?: number;
}

export interface RejectOptions {
  /** Why not, or what to do instead. The model is told when it makes the call again. */
  reason?: string;
}

export type Decision = { ok: true; approval: ApprovalRequest } | { ok: false; error: CallError };

export interface ApprovalOptions {
  /** Only what this person may see: their own, and those in their tenant that they may answer. */
  approver?: Context;
  /** The arguments exactly as they are: with their secrets, and with invisible characters left invisible. */
  reveal?: boolean;
}

export interface ApprovalListOptions extends ApprovalOptions {
  tenant_id?: string;
  /** Only those of the `approver`'s own calls, even for an operator. */
  own?: boolean;
  /** At most this many, and with `after` those that follow the approval with that id. */
  limit?: number;
  after?: string;
}

const causeOf = ({ cause }: Pick<ApprovalRow, "cause">) => cause.split(" ")[0] as ApprovalRequest["cause"];

export function viewOf(row: ApprovalRow, sealed: ApprovalDetail, reveal = false): ApprovalRequest {
  const { sensitive, masked_arguments, user_message: _, grants = [], writes: waiting, ...detail } = sealed;
  const shown = (whole: unknown, masked: unknown) => (reveal ? whole : revealHidden(masked ?? whole));
  const writes = waiting?.map(({ binding: _, masked_arguments: masked, ...write }) => ({
    ...write,
    cause: causeOf(write),
    arguments: shown(write.arguments, masked),
  }));
  return {
    approval_id: row.id,
    state: row.state,
    cause: causeOf(row),
    created_at: new Date(row.created_at).toISOString(),
    expires_at: new Date(row.expires_at).toISOString(),
    ...detail,
    grantable: grants.length > 0,
    // Whoever shows only the arguments still shows all that a yes lets through.
    arguments: writes
      ? { writes: writes.map(({ tool, arguments: args }) => ({ tool, arguments: args })) }
      : shown(detail.arguments, masked_arguments ?? (sensitive && maskerFor(sensitive)(detail.arguments))),
    ...(writes && { writes }),
  };
}

/** A user may answer from outside their app. Another app's user of the same name is someone else. */
const isCaller = ({ caller }: Actor, request: ApprovalDetail): boolean =>
  isSameCaller({ ...caller, app: caller.app ?? (caller.user && request.app_id) }, callerOf(request));
const isApprover = (actor: Actor, request: ApprovalDetail): boolean =>
  actor.mayApprove && actor.caller.tenant === request.tenant_id;

export const maySee = (actor: Actor, request: ApprovalDetail): boolean =>
  !actor.fault &&
  reaches(actor, request.tenant_id) &&
  (isCaller(actor, request) || actor.mayOperate || (request.kind === "dual" && isApprover(actor, request)));

/** Why this person, who reaches the request's tenant, may not give this answer, if they may not. */
export function objection(actor: Actor, request: ApprovalDetail, decision: ApprovalDecision["decision"]) {
  const actsForCaller = isCaller(actor, request) || actor.mayOperate;
  if (decision === "rejected") {
    const may = actsForCaller || isApprover(actor, request);
    return may ? undefined : `Only the caller, or someone with ${APPROVE} or ${OPERATE}, can reject it.`;
  }
  if (request.kind === "confirm") {
    return actsForCaller ? undefined : `Only the user who made the call, or someone with ${OPERATE}, can confirm it.`;
  }
  const { user } = actor.caller;
  if (user === request.user_id) return "The caller cannot approve their own call: it takes two other people.";
  if (!isApprover(actor, request)) {
    return `Approving it takes a user_id, the call's tenant_id, and a role with the permission ${APPROVE}.`;
  }
  const hasApproved = request.decisions.some(({ user_id }) => user_id === user);
  return hasApproved ? "It takes two different people, and this one has approved." : undefined;
}

const refuse = (code: CallError["code"], message: string, retryable = false): Decision => ({
  ok: false,
  error: { code, message, retryable },
});

/** Carries the answer to each of a script's writes, and to the further calls that were granted. */
function passOn(
  cipher: Cipher,
  id: string,
  { writes = [], grants = [], times, decisions }: ApprovalDetail,
): Statement[] {
  const further = times ? grants.map((binding) => ({ binding, cause: "tool", uses: times })) : [];
  const rows = [...writes.map(({ binding, cause }) => ({ binding, cause, uses: 1 })), ...further];
  return rows.map((row) => {
    const child = { ...row, id: randomUUID() };
    return passOnAnswer(id, child, cipher.seal(child.id, { decisions }));
  });
}

export async function decide(
  services: Services,
  id: string,
  approver: Context,
  decision: ApprovalDecision["decision"],
  { times = 0, reason }: ApproveOptions & RejectOptions = {},
): Promise<Decision> {
  if (!Number.isInteger(times) || times < 0 || times > MAX_TIMES)
    return refuse("invalid_arguments", `times must be a whole number from 0 to ${MAX_TIMES}.`);
  if (reason !== undefined && (typeof reason !== "string" || reason.length > MAX_REASON_LENGTH))
    return refuse("invalid_arguments", `The reason must be a text of at most ${MAX_REASON_LENGTH} characters.`);
  const actor = actorOf(services.registry.policy, approver ?? {});
  if (actor.fault) return refuse("misconfigured", actor.fault);
  // Another tenant's approval and one that never existed look the same.
  const unknown = refuse("invalid_arguments", "There is no approval with this id.");
  try {
    const { db, cipher } = await services.store.connect();
    const found = await findApproval(db, String(id));
    if (found === undefined) return unknown;
    const { writes = [], grants = [] } = cipher.open<ApprovalDetail>(found.id, found.sealed);
    const locks = [found.binding, ...writes.map(({ binding }) => binding), ...grants];
    return await db.transaction({ locks, durable: true }, async (tx) => {
      const [row, now] = await Promise.all([findApproval(tx, found.id), tx.now()]);
      const detail = row && cipher.open<ApprovalDetail>(row.id, row.sealed);
      if (!detail || !reaches(actor, detail.tenant_id)) return unknown;
      const why = objection(actor, detail, decision);
      if (why !== undefined) return refuse("denied", why);
      if (row.state === decision) return { ok: true, approval: viewOf(row, detail) };
      // A grant outlives the call that it came with, and a no still ends it.
      const endsGrant = row.state === "spent" && decision === "rejected" && detail.times;
      if (row.state !== "pending" && row.state !== "approved" && !endsGrant) {
        return refuse("denied", `This approval is ${row.state}. A new call asks for a new one.`);
      }
      detail.decisions.push({
        ...actor.name,
        decision,
        reason: reason?.trim() || undefined,
        at: new Date(now).toISOString(),
      });
      const isDecided = decision === "rejected" || detail.decisions.length >= YESES_NEEDED[detail.kind];
      const state = isDecided ? decision : "pending";
      detail.times = (state === "approved" && grants.length > 0 && times) || undefined;
      const statements = [
        updateApproval(row.id, state, cipher.seal(row.id, detail)),
        ...(row.state === "pending" ? [] : [withdrawAnswers(row.id)]),
        ...(isDecided ? passOn(cipher, row.id, detail) : []),
      ];
      for (const { sql, params } of statements) tx.queue(sql, params);
      return { ok: true, approval: viewOf({ ...row, state }, detail) };
    });
  } catch (error) {
    if (error instanceof StoreError) return refuse("misconfigured", error.message, !error.permanent);
    throw error;
  }
}

/** Where in the store an actor's approvals are. Rows of version 1 have no caller, and are told apart once opened. */
export function matchesFor(actor: Actor, caller: string): ApprovalMatch[] {
  const tenant = actor.tenant === undefined ? {} : { tenant_id: actor.tenant };
  if (actor.mayOperate) return [tenant];
  const { user: user_id, tenant: tenant_id = null } = actor.caller;
  return [
    user_id ? { tenant_id, user_id } : { caller },
    { caller: null },
    ...(actor.mayApprove ? [{ ...tenant, kind: "dual" }] : []),
  ];
}

/** The open approvals, by when they expire. With an `approver`, those that wait for that person's answer. */
export async function listApprovals(services: Services, options: ApprovalListOptions): Promise<ApprovalRequest[]> {
  const { approver, reveal, own, tenant_id, limit = Number.POSITIVE_INFINITY } = options;
  const { db, cipher } = await services.store.connect();
  const person = approver && actorOf(services.registry.policy, approver);
  const actor = person && own ? { ...person, mayOperate: false, mayApprove: false } : person;
  if (actor?.fault) throw new TypeError(actor.fault);
  const matches = actor ? matchesFor(actor, callerDigest(cipher, actor.caller)) : [tenant_id ? { tenant_id } : {}];
  const states = actor ? (["pending"] as const) : (["pending", "approved"] as const);
  const awaits = (actor: Actor, detail: ApprovalDetail) =>
    reaches(actor, detail.tenant_id) && !objection(actor, detail, "approved");

  const found: ApprovalRequest[] = [];
  const pageRows = Math.min(limit, PAGE_ROWS);
  let after = options.after === undefined ? undefined : await findApproval(db, options.after);
  do {
    const rows = await selectApprovals(db, { matches, states, after, limit: pageRows });
    for (const row of rows) {
      const detail = cipher.open<ApprovalDetail>(row.id, row.sealed);
      const isWanted = (!actor || awaits(actor, detail)) && (!tenant_id || detail.tenant_id === tenant_id);
      if (isWanted && found.length < limit) found.push(viewOf(row, detail, reveal));
    }
    after = rows[pageRows - 1];
  } while (after && found.length < limit);
  return found;
}

export async function showApproval(services: Services, id: string, { approver, reveal }: ApprovalOptions) {
  const { db, cipher } = await services.store.connect();
  const row = await findApproval(db, id);
  if (row === undefined) return undefined;
  const detail = cipher.open<ApprovalDetail>(row.id, row.sealed);
  const actor = approver && actorOf(services.registry.policy, approver);
  if (actor && !maySee(actor, detail)) return undefined;
  return viewOf(row, detail, reveal);
}
