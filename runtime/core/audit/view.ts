import type { AuditRecord, CallDetail } from "../../contract/audit-record.js";
import type { Reply } from "../../contract/transport.js";
import { type CallRow, type SealedCall, settlementOf } from "../../store/calls.js";
import type { Cipher } from "../../store/cipher.js";
import { forCode, forModel } from "../results/views.js";
import { maskerFor } from "../secrets/mask.js";

/** A stored call as a record. Unless it is revealed, it has its secrets masked and no more of a reply than a model gets. */
export function recordOf(row: CallRow, cipher: Cipher, reveal: boolean | undefined): AuditRecord {
  const sealed = cipher.open<SealedCall>(row.id, row.sealed);
  const { caller: _, sensitive, visible_reply: __, ...detail } = sealed;
  const result = detail.result && (reveal ? forCode : forModel)(detail.result);
  const shown = { ...detail, result, reply: (reveal ? wholeReply : maskedReply)(sealed) };
  return {
    call_id: row.id,
    trace_id: row.trace_id ?? row.id,
    session_id: row.session_id ?? undefined,
    tenant_id: row.tenant_id ?? undefined,
    app_id: row.app_id ?? undefined,
    user_id: row.user_id ?? undefined,
    time: new Date(row.started_at).toISOString(),
    duration_ms: row.duration_ms,
    tool: row.tool,
    outcome: row.outcome,
    settled: settlementOf(row),
    ...shown,
    ...(reveal ? {} : maskerFor(sensitive)(outsideParts(shown))),
  };
}

function wholeReply({ reply, result }: SealedCall): Reply | undefined {
  return reply?.ok && result?.ok && !Object.hasOwn(reply, "data") ? { ...reply, data: result.data } : reply;
}

function maskedReply({ reply, result: stored, visible_reply }: SealedCall): Reply | undefined {
  const result = stored && forModel(stored);
  if (reply === undefined) return undefined;
  if (reply.ok) return { ...reply, data: visible_reply ?? (result?.ok ? result.data : null) };
  const { message = "A stand-in was given.", details } = result?.ok === false ? result.error : {};
  return { ...reply, message, details };
}

/** The parts of a record that hold what callers and upstreams said. */
export const outsideParts = ({ context, arguments: given, final_arguments, reply, result, drift }: CallDetail) => ({
  context,
  arguments: given,
  final_arguments,
  reply,
  result,
  drift,
});
