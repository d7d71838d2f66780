import type { Outcome } from "../../contract/audit-record.js";
import { idOf } from "../../contract/context.js";
import { type CallResult, Stop } from "../../contract/result.js";
import { type CallDraft, type SealedCall, saveCall } from "../../store/calls.js";
import type { OpenStore } from "../../store/open.js";
import { clip } from "../../util/text.js";
import { canonical, jsonBytes, toJson } from "../../util/values.js";
import { selectIn } from "../results/select.js";
import { forCode, forModel } from "../results/views.js";
import { possibleSecrets } from "../secrets/arguments.js";
import { leavesOf } from "../secrets/mask.js";
import { type Arrival, meantEntry } from "./call.js";
import { capResult, maxReturnBytes } from "./cap.js";
import { type Claim, endClaim } from "./claim.js";
import { stamp } from "./trail.js";

export const BYTES_PER_TOKEN = 4;
const ROW_BYTES = 1000;
const WORDS = /^[A-Za-z_.]{1,64}\d?$/;

/** How a call ended. */
export interface Ending {
  result: CallResult;
  /** The rule that decided it, where that is not the trail's last. */
  rule?: string;
  /** Only for a write that was claimed. */
  claim?: Claim;
}

/** Records a call and ends its claim, in one commit. Gives the result as its caller gets it. */
export async function record(arrival: Arrival, { result, rule, claim }: Ending): Promise<CallResult> {
  const { services, registry, trail, fromModel, parent } = arrival;
  try {
    const tool = registry.get(arrival.toolName)?.tool;
    const stored = trail.metadataOnly ? withoutContent(result) : result;
    // As text at once: if the record has to wait, the caller may change the result meanwhile.
    const resultJson = JSON.stringify(stored);
    // A call that Reach makes for another hands over both views, for that one to choose.
    const whole = fromModel ? selectIn(forModel(result), arrival.select) : parent ? result : forCode(result);
    const wholeBytes =
      !fromModel || arrival.script ? 0 : whole === stored ? Buffer.byteLength(resultJson) : jsonBytes(whole);
    const given = wholeBytes > maxReturnBytes(tool) ? capResult(whole, maxReturnBytes(tool)) : whole;
    const resultBytes = given === whole ? wholeBytes : jsonBytes(given);

    trail.enter("record");
    const draft = draftOf(arrival, { result: stored, resultJson, resultBytes, rule, writer: claim?.write.caller });
    const statements = ({ cipher }: OpenStore) => [
      ...(claim ? endClaim(cipher, claim, result, resultJson) : []),
      saveCall(cipher, draft),
    ];
    const isExcess = !claim && !result.ok && result.error.code === "rate_limited";
    await arrival.store
      .record(statements, draft.json.length + (claim ? resultJson.length : 0) + ROW_BYTES, isExcess)
      .catch((error: unknown) => services.report(error));
    return given;
  } finally {
    claim?.lease.end();
  }
}

/** For a tool with `audit: metadata`. */
function withoutContent(result: CallResult): CallResult {
  const { call_id } = result;
  if (result.ok) return { ok: true, data: null, errors: ["The call succeeded. Its result is not kept."], call_id };
  const { code, retryable, status, approval_id } = result.error;
  return {
    ok: false,
    error: { code, message: "The call failed. Its error is not kept.", retryable, status, approval_id },
    call_id,
  };
}

interface Progress {
  result?: CallResult;
  resultJson?: string;
  resultBytes?: number;
  rule?: string;
  writer?: string;
}

/** A call's record. Without a result, it is that of a write that is about to be sent. */
export function draftOf(arrival: Arrival, progress: Progress): CallDraft {
  const { id, trail, caller, context, taken, fromModel, toolName } = arrival;
  const { result, resultJson, resultBytes = 0, rule, writer } = progress;
  const tool = arrival.registry.get(toolName)?.tool;
  const given = taken instanceof Stop ? arrival.unread : toJson(taken);
  const { roles, own_ids, team_ids } = context;
  const tokensIn = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
  const detail: SealedCall = {
    caller,
    tool_call_id: arrival.toolCallId && clip(String(arrival.toolCallId), 256),
    parent_id: arrival.parent?.id,
    run_id: arrival.script?.runId,
    select: arrival.select,
    api: tool?.api,
    operation: tool?.operation,
    effect: tool?.effect,
    from_model: fromModel,
    ...(trail.metadataOnly
      ? { context: toJson({ roles, own_ids, team_ids }), sensitive: [], metadata_only: true }
      : contentOf(arrival, given, result)),
    rule: rule ?? trail.rules.at(-1),
    rules: rule === undefined || trail.rules.includes(rule) ? trail.rules : [...trail.rules, rule],
    approval: trail.approval,
    attempts: trail.attempts,
    steps: trail.steps,
    tokens: { arguments: fromModel && !arrival.script ? tokensIn(jsonBytes(given)) : 0, result: tokensIn(resultBytes) },
  };
  const outcome: Outcome = result === undefined ? "running" : result.ok ? "ok" : result.error.code;
  const row = {
    id,
    started_at: trail.startedAt,
    ended_at: stamp(),
    trace_id: context.trace_id === id ? null : (idOf(context.trace_id) ?? null),
    session_id: idOf(context.session_id) ?? null,
    tenant_id: caller.tenant ?? null,
    app_id: caller.app ?? null,
    user_id: caller.user ?? null,
    // This column is not encrypted, and a model can put anything where a name belongs.
    tool: tool || WORDS.test(toolName) ? toolName : "?",
    outcome,
    duration_ms: trail.elapsedMs,
    tokens: detail.tokens.arguments + detail.tokens.result,
    drifted: detail.drift?.length ? 1 : 0,
    fingerprint: (trail.attempts.length > 0 || outcome === "redirected" ? trail.rememberAs : undefined) ?? null,
    answer: trail.answer ?? null,
    writer: writer ?? null,
  };
  // The result is most of a record, and has been written out once already.
  const json = JSON.stringify(detail);
  return { row, json: resultJson === undefined ? json : `${json.slice(0, -1)},"result":${resultJson}}` };
}

/** What the caller and the upstream said. */
function contentOf(arrival: Arrival, given: unknown, result: CallResult | undefined) {
  const { trail, taken, context } = arrival;
  const { reply, visibleReply, drift } = trail;
  const { roles, own_ids, team_ids, user_message } = context;
  const final = toJson(trail.finalArguments);
  const entry = meantEntry(arrival);
  const isChecked = final && entry?.tool.name === arrival.toolName;
  const said = typeof user_message === "string" ? clip(user_message, 4000) : undefined;
  const isResult = (data: unknown) => result?.ok && data === result.data;
  return {
    ...trail.withoutCredentials({
      context: toJson({ roles, own_ids, team_ids, user_message: said }),
      arguments: given,
      final_arguments: !final || final === given || canonical(final) === canonical(given) ? undefined : final,
      sensitive: isChecked ? trail.sensitive : taken instanceof Stop ? leavesOf(given) : possibleSecrets(entry, taken),
    }),
    reply: reply?.ok && isResult(reply.data) ? { ...reply, data: undefined } : reply,
    visible_reply:
      isResult(visibleReply) || (result?.ok && visibleReply === result.masked_data) ? undefined : visibleReply,
    drift,
  };
}
