import { scrub } from "../../auth/index.js";
import type { Outcome } from "../../contract/audit-record.js";
import { idOf } from "../../contract/context.js";
import { type CallError, type CallResult, Stop, type Succeeded } from "../../contract/result.js";
import { type CallDraft, callStatement, type SealedCall, saveCall } from "../../store/calls.js";
import type { Cipher } from "../../store/cipher.js";
import type { Sql } from "../../store/database.js";
import { clip } from "../../util/text.js";
import { canonical, jsonBytes, toJson } from "../../util/values.js";
import { maskerFor } from "../audit/mask.js";
import { inSpan } from "../audit/telemetry.js";
import type { Arrival } from "./call.js";
import { capResult, maxReturnBytes } from "./cap.js";
import { stopFor } from "./failure.js";
import { valuesToMask } from "./sensitive.js";
import { stamp } from "./trail.js";

const BYTES_PER_TOKEN = 4;
const ROW_BYTES = 1000;
const WORDS = /^[A-Za-z_.]{1,64}\d?$/;

/** Runs a call's steps inside its span, records it whatever happens, and gives the result that the caller gets. */
export function recorded(arrival: Arrival, steps: () => Promise<Succeeded>): Promise<CallResult> {
  const { services, trail, context, id } = arrival;
  const entry = services.registry.get(arrival.toolName);
  const apis = entry ? [entry.api] : (services.options.catalog?.apis ?? []);
  for (const api of apis) trail.credentials.push(...services.storedSecrets(api));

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
      const resultJson = JSON.stringify(result);
      const [wholeBytes, maxBytes] = [
        arrival.fromModel ? Buffer.byteLength(resultJson) : 0,
        maxReturnBytes(entry?.tool),
      ];
      const given = wholeBytes > maxBytes ? capResult(result, maxBytes) : result;
      const resultBytes = given === result ? wholeBytes : jsonBytes(given);
      await saveEnd(arrival, { result, resultJson, rule, resultBytes }).catch((error: unknown) =>
        services.report(error),
      );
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
  resultJson?: string;
  rule?: string;
  resultBytes: number;
}

/** The record of a write that is about to be sent. It stands if the process dies. */
export const saveRunning = (tx: Sql, cipher: Cipher, arrival: Arrival): Promise<void> =>
  saveCall(tx, cipher, draftOf(arrival, { resultBytes: 0 }));

async function saveEnd(arrival: Arrival, ending: Ending & { result: CallResult }): Promise<void> {
  const { claim } = arrival.trail;
  arrival.trail.enter("record");
  const draft = draftOf(arrival, ending);
  const { store } = arrival.services;
  const bytes = draft.json.length + ROW_BYTES;
  if (claim === undefined) return store.record(({ cipher }) => [callStatement(cipher, draft)], { bytes });
  // If the record has to wait, the caller may change the result meanwhile.
  const finish = await claim.finish(structuredClone(ending.result));
  return store.record(({ cipher }) => [...finish(), callStatement(cipher, draft)], { bytes: bytes * 2 });
}

function draftOf(arrival: Arrival, { result, resultJson, rule, resultBytes }: Ending): CallDraft {
  const { id, trail, caller, context, taken, fromModel, toolName } = arrival;
  const tool = arrival.services.registry.get(toolName)?.tool;
  const given = taken instanceof Stop ? arrival.unread : toJson(taken);
  const final = toJson(trail.finalArguments);
  const { reply } = trail;
  const { roles, own_ids, team_ids, user_message } = context;
  const said = typeof user_message === "string" ? clip(user_message, 4000) : undefined;
  const tokensIn = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
  const detail: SealedCall = {
    caller: { app: caller.app, user: caller.user },
    tool_call_id: arrival.toolCallId && clip(String(arrival.toolCallId), 256),
    parent_id: arrival.parent?.id,
    api: tool?.api,
    operation: tool?.operation,
    effect: tool?.effect,
    from_model: fromModel,
    ...withoutCredentials(arrival, {
      context: toJson({ roles, own_ids, team_ids, user_message: said }),
      arguments: given,
      final_arguments:
        final === undefined || final === given || canonical(final) === canonical(given) ? undefined : final,
      sensitive: valuesToMask(arrival),
    }),
    rule: rule ?? trail.rules.at(-1),
    rules: rule === undefined || trail.rules.includes(rule) ? trail.rules : [...trail.rules, rule],
    approval: trail.approval,
    attempts: trail.attempts,
    steps: trail.steps,
    reply: reply?.ok && result?.ok && reply.data === result.data ? { ...reply, data: undefined } : reply,
    drift: trail.drift,
    tokens: { arguments: fromModel ? tokensIn(jsonBytes(given)) : 0, result: tokensIn(resultBytes) },
  };
  const outcome: Outcome = result === undefined ? "running" : result.ok ? "ok" : result.error.code;
  const wasSent = fromModel && trail.attempts.length > 0;
  const row = {
    id,
    started_at: trail.startedAt,
    ended_at: stamp(),
    trace_id: context.trace_id === id ? null : (idOf(context.trace_id) ?? null),
    session_id: caller.session ?? null,
    app_id: caller.app ?? null,
    user_id: caller.user ?? null,
    // This column is not encrypted, and a model can put anything where a name belongs.
    tool: tool || WORDS.test(toolName) ? toolName : "?",
    outcome,
    duration_ms: trail.elapsedMs,
    tokens: detail.tokens.arguments + detail.tokens.result,
    drifted: trail.drift?.length ? 1 : 0,
    fingerprint: trail.rememberAs ?? (wasSent ? trail.fingerprint : undefined) ?? null,
    writer: trail.claim?.write.caller ?? null,
  };
  // The result is most of a record, and has been written out once already.
  const json = JSON.stringify(detail);
  return { row, json: resultJson === undefined ? json : `${json.slice(0, -1)},"result":${resultJson}}` };
}
