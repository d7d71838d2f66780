import { randomUUID } from "node:crypto";
import { idOf } from "../../contract/context.js";
import { Stop } from "../../contract/result.js";
import {
  type ApprovalDetail,
  type ApprovalRow,
  insertApproval,
  liveApprovals,
  updateApproval,
} from "../../store/approvals.js";
import { callerDigest } from "../../store/digests.js";
import { unlessAborted } from "../../util/signals.js";
import { clip } from "../../util/text.js";
import { canonical, toJson } from "../../util/values.js";
import { approvalOf } from "../policy/access.js";
import { forModel } from "../results/views.js";
import { maskerFor } from "../secrets/mask.js";
import { approvalTtlOf, type Call, cancelled, requestOf } from "./call.js";
import type { History } from "./history.js";
import { denied } from "./permissions.js";
import type { Concern } from "./verdict.js";

/** Why a call needs a yes. */
export interface Question {
  kind: ApprovalDetail["kind"];
  binding: string;
  /** As in the approval's row. */
  cause: string;
  rule: string;
  concern?: Concern;
  /** The binding of the grant of further calls that a yes may come with. */
  grant?: string;
}

/** A yes to one call: a stored approval or grant, or with neither field the answer of the host's `confirm` hook. */
export type Consent = Partial<Pick<ApprovalRow, "id" | "binding">>;

/** Undefined for a call that needs no yes. */
export function questionFor(call: Call, { lookup }: History, concern?: Concern): Question | undefined {
  const { binding, grants } = lookup;
  const { tool, caller, job } = call;
  if (job?.resumed) {
    if (job.resumed.binding === binding) return undefined;
    throw denied(`${tool.name} has changed since this job was let through.`, "job:changed");
  }
  const level = approvalOf(tool);
  if (binding === undefined || (level === "none" && concern === undefined)) return undefined;
  const kind = level === "dual" ? "dual" : "confirm";
  const rule = concern ? `repeat:${concern.cause === "repeat" ? "write" : "doubt"}` : `approval:${kind}`;
  if (kind === "dual" && caller.user === undefined) {
    throw denied(`${tool.name} needs two people other than the caller, and context.user_id is missing.`, rule);
  }
  const cause = concern?.cause === "repeat" ? `repeat ${concern.writeId}` : (concern?.cause ?? "tool");
  return { kind, binding, cause, rule, concern, grant: concern ? undefined : grants[0] };
}

/** The error after a no, with the reason that came with it. */
export function rejected(sentence: string, { decisions }: Pick<ApprovalDetail, "decisions">): Stop {
  const reason = decisions.at(-1)?.reason;
  return denied(reason ? `${sentence} The reason given: ${JSON.stringify(reason)}` : sentence, "approval:rejected");
}

/** The stored yes that answers the question. Throws after a no. */
export function storedAnswer({ cause, binding }: Question, { approvals, lookup }: History): ApprovalRow | undefined {
  const no = approvals.find((row) => row.state === "rejected" && (row.cause === cause || row.cause === "tool"));
  if (no) throw rejected("This call was put up for approval, and was rejected.", lookup.cipher.open(no.id, no.sealed));
  const yeses = approvals.filter((row) => row.state === "approved" && (row.cause === cause || cause === "tool"));
  // The call's own yes is spent before a grant, whose cause is always `tool`.
  return yeses.find((row) => row.binding === binding) ?? yeses[0];
}

/** Gives the yes, or throws. `held` is what an earlier round gave, so that nobody is asked twice. */
export async function obtainApproval(
  call: Call,
  question: Question,
  history: History,
  held?: Consent,
): Promise<Consent> {
  const { trail, caller } = call;
  const approved = storedAnswer(question, history);
  // A hook may say yes to everything, and knows nothing of the earlier write. Only the approval's own id will do then.
  const mayAsk = question.kind === "confirm" && question.concern === undefined;
  const isGranted = approved || (mayAsk && ((held && held.id === undefined) || (await askCaller(call))));
  if (!isGranted) throw await requestApproval(call, question);
  const decisions = approved && history.lookup.cipher.open<ApprovalDetail>(approved.id, approved.sealed).decisions;
  trail.approval = {
    id: approved?.parent_id ?? approved?.id,
    by: decisions?.map(({ user_id }) => user_id) ?? [caller.user],
  };
  if (!trail.rules.includes(question.rule)) trail.rules.push(question.rule);
  return { id: approved?.id, binding: approved?.binding };
}

async function askCaller(call: Call): Promise<boolean> {
  const confirm = call.confirm ?? call.services.options.confirm;
  if (confirm === undefined) return false;
  const answer = await unlessAborted((async () => confirm(requestOf(call)))(), call.signal, cancelled).catch(
    (error) => {
      if (call.signal?.aborted) throw cancelled();
      call.services.report(error);
    },
  );
  if (answer === false) throw denied("The user declined this call.", "approval:declined");
  return answer === true;
}

/** Opens a request for this call unless one is open, and gives the error that tells the caller of it. */
export async function requestApproval(call: Call, question: Question, toolCallId?: string): Promise<Stop> {
  const { kind, binding, cause, rule, concern, grant } = question;
  const reason = reasonOf(call, concern);
  if (call.script) {
    call.script.hold({ binding, cause, grant, detail: detailOf(call, kind, reason) });
    return new Stop(concern?.cause === "repeat" ? "repeated_call" : "approval_required", reason).by(rule);
  }
  const tool_call_id = toolCallId && clip(toolCallId, 256);
  const approval_id = await call.store.use(({ db, cipher }, signal) =>
    db.transaction({ locks: [binding], signal }, async (tx) => {
      const open = (await liveApprovals(tx, [binding])).find((row) => row.cause === cause && !row.parent_id);
      const id = open?.id ?? randomUUID();
      const earlier = open && cipher.open<ApprovalDetail>(id, open.sealed);
      // A grant is one session's, and a yes to what two have asked would not say whose.
      const grants = grant && (!earlier || earlier.grants?.includes(grant)) ? [grant] : [];
      if (earlier && !tool_call_id && grants.length === earlier.grants?.length) return id;
      const detail = {
        ...(earlier ?? detailOf(call, kind, reason)),
        grants,
        ...(tool_call_id && { tool_call_id }),
      };
      const ttlMs = approvalTtlOf(call.services);
      const row = { id, binding, cause, caller: callerDigest(cipher, call.caller), ttlMs };
      const sealed = cipher.seal(id, detail);
      const { sql, params } = open ? updateApproval(id, open.state, sealed) : insertApproval(row, detail, sealed);
      tx.queue(sql, params);
      return id;
    }),
  );
  call.trail.approval = { id: approval_id, by: [] };

  const who = kind === "dual" ? "two other people" : "the user";
  if (concern?.cause !== "repeat") {
    const message = `${reason} Nothing was sent. Ask ${who} to approve it, then make the same call again.`;
    return new Stop("approval_required", message, { approval_id }).by(rule);
  }
  const previous = concern.previous && { previous: forModel(concern.previous) };
  const message = `${reason} It was not sent again${previous ? "; its result is in previous" : ""}. Only if a second one is really wanted, or a later write has undone the first, ask ${who} to approve it, then make the same call again.`;
  return new Stop("repeated_call", message, { ...previous, approval_id }).by(rule);
}

function reasonOf({ tool }: Call, concern: Concern | undefined): string {
  if (concern === undefined) return `${tool.name} needs approval.`;
  if (concern.previous) return `This same write already succeeded, as call ${concern.previous.call_id}.`;
  if (concern.cause === "repeat") return "This same write succeeded a moment ago, perhaps for another caller.";
  return `An earlier call to ${tool.name} (${concern.writeId}) may or may not have been applied, so this one needs approval.`;
}

function detailOf(call: Call, kind: Question["kind"], reason: string): ApprovalDetail {
  const { tool, caller, context, trail, maskedArgs } = call;
  const args = toJson(call.args);
  const said = typeof context.user_message === "string" ? clip(context.user_message, 4000) : undefined;
  return {
    kind,
    reason,
    tool: tool.name,
    api: tool.api,
    operation: tool.operation,
    description: tool.description,
    arguments: trail.withoutCredentials(args),
    masked_arguments: canonical(maskedArgs) === canonical(args) ? undefined : trail.withoutCredentials(maskedArgs),
    user_message: maskerFor(trail.sensitive)(trail.withoutCredentials(said)),
    tenant_id: caller.tenant,
    app_id: caller.app,
    user_id: caller.user,
    session_id: idOf(context.session_id),
    trace_id: String(context.trace_id),
    call_id: call.id,
    decisions: [],
  };
}
