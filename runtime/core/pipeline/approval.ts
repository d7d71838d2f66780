import { randomUUID } from "node:crypto";
import { Stop } from "../../contract/result.js";
import { reachableNames } from "../../contract/schema/schema.js";
import {
  type ApprovalDetail,
  type ApprovalRow,
  type Grant,
  insertApproval,
  liveApprovals,
} from "../../store/approvals.js";
import type { Cipher } from "../../store/cipher.js";
import type { OpenStore } from "../../store/open.js";
import { unlessAborted } from "../../util/signals.js";
import { cached, toJson } from "../../util/values.js";
import { approvalOf } from "../policy/access.js";
import { type Call, callerDigest, cancelled, fingerprintOf, requestOf } from "./call.js";
import { denied } from "./permissions.js";
import { withoutCredentials } from "./record.js";
import type { Concern } from "./write-repeats.js";

const DEFAULT_TTL_MS = 3_600_000;

export const causeOf = (concern: Concern | undefined): string =>
  concern?.cause === "repeat" ? `repeat ${concern.writeId}` : (concern?.cause ?? "tool");

/**
 * Gives the yes that the call needs, if it needs one, or throws. `held` is what an earlier round gave,
 * so that nobody is asked twice.
 */
export async function obtainApproval(call: Call, concern?: Concern, held?: Grant): Promise<Grant | undefined> {
  const { tool, services, trail, caller } = call;
  const resumed = call.job?.resumed;
  if (resumed) {
    if (resumed.binding === bindingOf((await services.store.open()).cipher, call)) return undefined;
    throw denied(`${tool.name} has changed since this job was let through.`, "job:changed");
  }
  const level = approvalOf(tool);
  if (level === "none" && concern === undefined) return undefined;
  const kind = level === "dual" ? "dual" : "confirm";
  const rule = concern ? `repeat:${concern.cause === "repeat" ? "write" : "doubt"}` : `approval:${kind}`;
  if (kind === "dual" && caller.user === undefined) {
    throw denied(`${tool.name} needs two people other than the caller, and context.user_id is missing.`, rule);
  }
  const store = await services.store.open();
  const binding = bindingOf(store.cipher, call);
  const cause = causeOf(concern);
  const rows = await liveApprovals(store.db, await store.db.now(), binding);

  const rejected = rows.find((row) => row.state === "rejected" && (row.cause === cause || row.cause === "tool"));
  if (rejected) throw denied("This call was put up for approval, and was rejected.", "approval:rejected");
  const approved = rows.find((row) => row.state === "approved" && (row.cause === cause || cause === "tool"));
  // A hook may say yes to everything, and knows nothing of the earlier write. Only the approval's own id will do then.
  const mayAsk = !approved && kind === "confirm" && concern === undefined;
  if (approved || (mayAsk && ((held && held.id === undefined) || (await askCaller(call))))) {
    const deciders = approved && store.cipher.open<ApprovalDetail>(approved.id, approved.sealed).decisions;
    trail.approval = { id: approved?.id, by: deciders?.map(({ user_id }) => user_id) ?? [caller.user] };
    if (!trail.rules.includes(rule)) trail.rules.push(rule);
    return { binding, id: approved?.id };
  }

  const reason = reasonOf(call, concern);
  const approval_id = await requestApproval(store, call, { binding, cause }, { kind, reason });
  trail.approval = { id: approval_id, by: [] };
  const who = kind === "dual" ? "two other people" : "the user";
  if (concern?.cause === "repeat") {
    const message = `${reason} It was not sent again; its result is in previous. Only if a second one is really wanted, or a later write has undone the first, ask ${who} to approve it, then make the same call again.`;
    throw new Stop("repeated_call", message, { previous: concern.previous, approval_id }).by(rule);
  }
  const message = `${reason} Nothing was sent. Ask ${who} to approve it, then make the same call again.`;
  throw new Stop("approval_required", message, { approval_id }).by(rule);
}

function reasonOf({ tool }: Call, concern: Concern | undefined): string {
  if (concern === undefined) return `${tool.name} needs approval.`;
  if (concern.cause === "repeat") return `This same write already succeeded, as call ${concern.previous.call_id}.`;
  return `An earlier call to ${tool.name} (${concern.writeId}) may or may not have been applied, so this one needs approval.`;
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

/** The id of the open request for this call, which is made if there is none. */
function requestApproval(
  { db, cipher }: OpenStore,
  call: Call,
  { binding, cause }: Pick<ApprovalRow, "binding" | "cause">,
  why: Pick<ApprovalDetail, "kind" | "reason">,
): Promise<string> {
  const { tool, caller, context } = call;
  return db.transaction({ locks: [callerDigest(cipher, caller)] }, async (tx) => {
    const now = await tx.now();
    const open = (await liveApprovals(tx, now, binding)).find((row) => row.cause === cause);
    if (open) return open.id;
    const id = randomUUID();
    const expires_at = now + (call.services.options.approvalTtlMs ?? DEFAULT_TTL_MS);
    const detail: ApprovalDetail = {
      ...why,
      tool: tool.name,
      api: tool.api,
      operation: tool.operation,
      description: tool.description,
      arguments: withoutCredentials(call, toJson(call.args)),
      app_id: caller.app,
      user_id: caller.user,
      session_id: caller.session,
      trace_id: String(context.trace_id),
      call_id: call.id,
      decisions: [],
      sensitive: withoutCredentials(call, call.trail.sensitive),
    };
    await insertApproval(tx, cipher, { id, binding, cause, state: "pending", created_at: now, expires_at }, detail);
    return id;
  });
}

const definitions = new WeakMap<Cipher, Map<string, string>>();

/** Changes with the caller, the final arguments, and anything about the tool or where it sends. */
export function bindingOf(cipher: Cipher, call: Call): string {
  const { tool, services } = call;
  const { schemas, ...api } = call.api;
  const definition = cached(
    cached(definitions, cipher, () => new Map<string, string>()),
    tool.name,
    () =>
      cipher.digest(
        tool,
        api,
        [...reachableNames([tool.input], schemas)].sort().map((name) => schemas[name]),
      ),
  );
  return cipher.digest("approval", fingerprintOf(cipher, call), definition, services.urlOf(call.api));
}
