import { randomUUID } from "node:crypto";
import { RUN_SCRIPT } from "../../contract/names.js";
import { Stop } from "../../contract/result.js";
import { approvalTtlOf, type Call } from "../../core/pipeline/call.js";
import {
  type ApprovalDetail,
  type AskedWrite,
  findApproval,
  insertApproval,
  type SealedWrite,
  spendApprovals,
  updateApproval,
} from "../../store/approvals.js";
import { callerDigest } from "../../store/digests.js";
import { clip, listOf } from "../../util/text.js";
import { RERUN } from "./calls.js";
import { type Journal, runLock, type StoredRun, useStore } from "./journal.js";

/** More than a person reads. The rest wait for the next approval, or for a grant. */
const MAX_WRITES_AT_ONCE = 100;

const isRepeat = ({ cause }: AskedWrite): boolean => cause.startsWith("repeat");

/** One approval has one kind of answerer, and a yes to new writes must not slip a repeat through. The first go first. */
const rankOf = (write: AskedWrite): number => (isRepeat(write) ? 0 : 2) + (write.detail.kind === "dual" ? 1 : 0);

function nextGroup(waiting: readonly AskedWrite[]): AskedWrite[] {
  const rank = Math.min(...waiting.map(rankOf));
  // One yes lets one call through, so the same call twice is asked about again after its first.
  const distinct = new Map(waiting.filter((write) => rankOf(write) === rank).map((write) => [write.binding, write]));
  return [...distinct.values()].slice(0, MAX_WRITES_AT_ONCE);
}

function sealedWrite({ binding, cause, detail }: AskedWrite): SealedWrite {
  const { reason, tool, api, operation, arguments: args, masked_arguments, call_id } = detail;
  return { binding, cause, reason, tool, api, operation, arguments: args, masked_arguments, call_id };
}

function reasonFor(group: readonly AskedWrite[], isRerun: boolean): string {
  const tools = listOf([...new Set(group.map(({ detail }) => detail.tool))], "and", 5);
  const calls = `${group.length} ${group.length === 1 ? "call" : "calls"} of ${tools}`;
  if (group.some(isRepeat) && isRerun) return `${RERUN} It would now make ${calls} again.`;
  if (group.some(isRepeat)) return `A script would repeat ${calls} that already succeeded.`;
  const doubt = group.find(({ cause }) => cause === "doubt");
  return `A script needs approval for ${calls}.${doubt ? ` ${doubt.detail.reason}` : ""}`;
}

/** Saves the run with one approval for the calls that wait, and gives the error that tells the caller of it. */
export async function askFor(
  call: Call,
  journal: Journal,
  waiting: readonly AskedWrite[],
  toolCallId?: string,
): Promise<Stop> {
  const group = nextGroup(waiting);
  const [first] = group as [AskedWrite];
  const { state, approval: earlier } = journal;
  const reason = reasonFor(group, state.repeats !== undefined);
  const digest = group.map(({ binding, cause }) => binding + cause).join();
  const standing = earlier?.state === "pending" && state.asked?.digest === digest ? earlier.id : undefined;
  const approval_id = standing ?? randomUUID();

  const detail: ApprovalDetail = {
    ...first.detail,
    reason,
    tool: RUN_SCRIPT,
    api: call.tool.api,
    operation: call.tool.operation,
    description: "The calls that a script waits to make. A yes lets each of them through once.",
    arguments: null,
    masked_arguments: undefined,
    call_id: call.id,
    tool_call_id: toolCallId && clip(toolCallId, 256),
    run_id: journal.id,
    writes: group.map(sealedWrite),
    grants: [...new Set(group.flatMap(({ grant }) => grant ?? []))],
  };
  await journal.save(
    standing
      ? undefined
      : (cipher) => {
          state.asked = { approval_id, digest };
          const cause = isRepeat(first) ? "repeat" : group.some((write) => write.cause === "doubt") ? "doubt" : "tool";
          const binding = runLock(cipher, journal.id);
          const row = { id: approval_id, binding, cause, caller: callerDigest(cipher, call.caller) };
          const ttlMs = approvalTtlOf(call.services);
          return [spendApprovals(binding), insertApproval({ ...row, ttlMs }, detail, cipher.seal(approval_id, detail))];
        },
  );
  call.trail.approval = { id: approval_id, by: [] };

  const who = detail.kind === "dual" ? "two other people" : "the user";
  const resume = `then call ${RUN_SCRIPT} with this run_id`;
  const skip = state.repeats
    ? ""
    : ` To go on with the earlier results, call ${RUN_SCRIPT} with this run_id and skip_repeats.`;
  const message = isRepeat(first)
    ? `${reason} Nothing was sent again.${skip} Only if a second time is really wanted, ask ${who} to approve it, ${resume}.`
    : `${reason} What waits was not sent. Ask ${who} to approve it, ${resume}.`;
  const code = isRepeat(first) ? "repeated_call" : "approval_required";
  return new Stop(code, message, { approval_id }).by(isRepeat(first) ? "repeat:write" : `approval:${detail.kind}`);
}

/** The approval for which a stored run waits, if it is the caller's own to give. It is noted under a framework's call. */
export function standingApproval(call: Call, run: StoredRun): Promise<string | undefined> {
  return useStore(call, async ({ db, cipher }, signal) => {
    const id = run.state.asked?.approval_id;
    if (id === undefined) return undefined;
    return db.transaction({ locks: [runLock(cipher, run.id)], signal }, async (tx) => {
      const row = await findApproval(tx, id);
      const detail = row?.state === "pending" ? cipher.open<ApprovalDetail>(id, row.sealed) : undefined;
      if (detail?.kind !== "confirm") return undefined;
      const tool_call_id = call.toolCallId && clip(call.toolCallId, 256);
      const { sql, params } = updateApproval(id, "pending", cipher.seal(id, { ...detail, tool_call_id }));
      tx.queue(sql, params);
      return id;
    });
  });
}
