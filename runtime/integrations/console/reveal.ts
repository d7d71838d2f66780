// Being shown secrets leaves a record in the audit. The records of one item are a trace, by which they are found.
import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { REVEAL } from "../../contract/console.js";
import { labelOrNull, type SealedCall, saveCall } from "../../store/calls.js";
import { type Content, type Html, time } from "./view/parts.js";
import { nameOf } from "./view/words.js";
import type { Visit } from "./visit.js";

const traceOf = (id: string): string => `${REVEAL}:${id}`;

/** Throws unless the record is on disk, so nothing is shown unrecorded. `id` is that of a call or an approval. */
export async function recordReveal({ services, actor }: Visit, { id, tenant_id }: { id: string; tenant_id?: string }) {
  const { db, cipher } = await services.store.open();
  const now = Date.now();
  const detail: SealedCall = {
    caller: { ...actor.caller, tenant: tenant_id },
    arguments: { id, ...actor.name },
    from_model: false,
    sensitive: [],
    context: {},
    rules: [],
    attempts: [],
    steps: {},
    tokens: { arguments: 0, result: 0 },
  };
  const { sql, params } = saveCall(cipher, {
    json: JSON.stringify(detail),
    row: {
      id: randomUUID(),
      started_at: now,
      ended_at: now,
      tool: REVEAL,
      outcome: "ok",
      trace_id: traceOf(id),
      tenant_id: labelOrNull(tenant_id),
      user_id: labelOrNull(actor.name.user_id),
      app_id: labelOrNull(actor.caller.app),
      session_id: null,
      duration_ms: 0,
      tokens: 0,
      drifted: 0,
      fingerprint: null,
      answer: null,
      writer: null,
    },
  });
  await db.transaction({ durable: true }, (tx) => tx.queue(sql, params));
}

/** Who was last shown an item's secrets, and when. */
export async function revealsOf({ reach, context }: Visit, id: string): Promise<Content> {
  const lines: Html[] = [];
  // A caller can ask for a tool of that name in that trace, but cannot have it succeed.
  const filter = { trace_id: traceOf(id), tool: REVEAL, outcome: "ok" } as const;
  for await (const record of reach.auditFor(context).records(filter, { last: 10, reveal: true }))
    lines.push(html`<div>${nameOf(record)}, ${time(record.time)}</div>`);
  return lines.length > 0 && lines;
}

export const revealForm = (path: string): Html =>
  html`<form method="post" action="${path}" class="reveal"><button>Reveal secrets</button><small>This is recorded.</small></form>`;
