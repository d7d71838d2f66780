import { maskerFor } from "../audit/mask.js";
import type { Outcome } from "../audit/record.js";
import { inSpan } from "../audit/telemetry.js";
import { scrub } from "../auth/index.js";
import { idOf } from "../context.js";
import { type CallError, type CallResult, Stop, type Succeeded } from "../result.js";
import { type SealedCall, saveCall } from "../store/calls.js";
import type { Cipher } from "../store/cipher.js";
import type { Sql } from "../store/database.js";
import type { OpenStore } from "../store/open.js";
import { clip } from "../text.js";
import { canonical, jsonBytes, toJson } from "../values.js";
import { type Arrival, callerDigest } from "./call.js";
import { capResult, maxReturnBytes } from "./cap.js";
import { stopFor } from "./failure.js";
import { valuesToMask } from "./sensitive.js";
import { stamp } from "./trail.js";

const BYTES_PER_TOKEN = 4;
const TOOL_NAME = /^[\w.-]{1,128}$/;

/** Runs a call's steps inside its span, records it whatever happens, and gives the result that the caller gets. */
export function recorded(arrival: Arrival, steps: () => Promise<Succeeded>): Promise<CallResult> {
  const { services, trail, context, id } = arrival;
  const entry = services.registry.get(arrival.toolName);
  if (entry) trail.credentials.push(...services.storedSecrets(entry.api));

  return inSpan(arrival, entry?.tool, async (activeTrace) => {
    context.trace_id ||= activeTrace ?? id;
    let result: CallResult;
    let rule: string | undefined;
    try {
      result = await steps();
    } catch (thrown) {
      const stop = stopFor(arrival, thrown);
      rule = stop.rule;
      result = { ok: false, error: safeError(arrival, stop.error), call_id: id };
    }
    try {
      const given = arrival.fromModel ? capResult(result, maxReturnBytes(entry?.tool)) : result;
      const resultBytes = arrival.fromModel ? jsonBytes(given) : 0;
      await saveEnd(arrival, { result, rule, resultBytes }).catch((error: unknown) => services.report(error));
      return given;
    } finally {
      trail.claim?.stopRenewing();
    }
  });
}

/** Upstreams quote what they refuse, and an error goes on to logs. */
function safeError(arrival: Arrival, error: CallError): CallError {
  const { sensitive } = arrival.trail;
  const { message, details } = withoutCredentials(arrival, error);
  const said = details === undefined ? { message } : { message, details };
  return { ...error, ...(sensitive.length > 0 ? maskerFor(sensitive)(said) : said) };
}

export const withoutCredentials = <T>({ trail }: Arrival, value: T): T => scrub(value, { values: trail.credentials });

interface Ending {
  result?: CallResult;
  rule?: string;
  resultBytes: number;
}

/** The record of a write that is about to be sent. It stands if the process dies. */
export const saveRunning = (tx: Sql, cipher: Cipher, arrival: Arrival): Promise<void> =>
  saveCall(tx, rowMaker(arrival, { resultBytes: 0 })(cipher));

async function saveEnd(arrival: Arrival, ending: Required<Pick<Ending, "result">> & Ending): Promise<void> {
  const { claim } = arrival.trail;
  arrival.trail.enter("record");
  let makeRow = rowMaker(arrival, ending);
  let { result } = ending;
  const save = async ({ db, cipher }: OpenStore) => {
    if (claim === undefined) return saveCall(db, makeRow(cipher));
    await db.transaction({ lock: claim.write.caller }, async (tx) => {
      await claim.finish(tx, result);
      await saveCall(tx, makeRow(cipher));
    });
  };
  await arrival.services.store.save(save, () => {
    // The record has to wait, and the caller is about to get the result, and may change it.
    result = structuredClone(result);
    makeRow = rowMaker(arrival, { ...ending, result });
    return 2000 + jsonBytes([toJson(arrival.taken), arrival.unread, arrival.trail.reply, result]);
  });
}

/** Fixes what a record says now, to be sealed when the store is at hand. */
function rowMaker(arrival: Arrival, { result, rule, resultBytes }: Ending) {
  const { id, trail, caller, context, taken, fromModel, toolName } = arrival;
  const tool = arrival.services.registry.get(toolName)?.tool;
  const given = taken instanceof Stop ? arrival.unread : toJson(taken);
  const final = toJson(trail.finalArguments);
  const { reply } = trail;
  const { roles, own_ids, team_ids, user_message } = context;
  const said = typeof user_message === "string" ? clip(user_message, 4000) : undefined;
  const tokensIn = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
  const detail: Omit<SealedCall, "caller"> = {
    tool_call_id: arrival.toolCallId && clip(String(arrival.toolCallId), 256),
    parent_id: arrival.parent?.id,
    api: tool?.api,
    operation: tool?.operation,
    effect: tool?.effect,
    from_model: fromModel,
    ...withoutCredentials(arrival, {
      context: toJson({ roles, own_ids, team_ids, user_message: said }),
      arguments: given,
      final_arguments: final === undefined || canonical(final) === canonical(given) ? undefined : final,
      sensitive: valuesToMask(arrival),
    }),
    rule: rule ?? trail.rules.at(-1),
    rules: rule === undefined || trail.rules.includes(rule) ? trail.rules : [...trail.rules, rule],
    approval: trail.approval,
    attempts: trail.attempts,
    steps: trail.steps,
    reply: reply?.ok && result?.ok && reply.data === result.data ? { ...reply, data: undefined } : reply,
    result,
    drift: trail.drift,
    tokens: { arguments: fromModel ? tokensIn(jsonBytes(given)) : 0, result: tokensIn(resultBytes) },
  };
  const outcome: Outcome = result === undefined ? "running" : result.ok ? "ok" : result.error.code;
  const wasSent = fromModel && trail.attempts.length > 0;
  const row = {
    id,
    started_at: trail.startedAt,
    ended_at: stamp(),
    trace_id: idOf(context.trace_id) ?? id,
    session_id: caller.session ?? null,
    app_id: caller.app ?? null,
    user_id: caller.user ?? null,
    // This column is not encrypted, and a model can put anything where a name belongs.
    tool: tool || TOOL_NAME.test(toolName) ? toolName : "?",
    outcome,
    duration_ms: trail.elapsedMs,
    tokens: detail.tokens.arguments + detail.tokens.result,
    drifted: trail.drift?.length ? 1 : 0,
    fingerprint: trail.rememberAs ?? (wasSent ? trail.fingerprint : undefined) ?? null,
    writer: trail.claim?.write.caller ?? null,
  };
  return (cipher: Cipher) => ({ ...row, sealed: cipher.seal(id, { ...detail, caller: callerDigest(cipher, caller) }) });
}
