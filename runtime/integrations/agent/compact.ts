import { fitValue } from "../../core/results/fit.js";
import { isRecord } from "../../util/json.js";
import { clip } from "../../util/text.js";
import type { Message } from "./model.js";

const SHORT_BYTES = 400;
const NOTE = "Shortened, because it is older. read_result with this call_id gives all of it.";

/**
 * The conversation as it is sent. Results that the model has not seen yet stay whole, and so do the newest
 * of the others, up to `keepBytes`.
 */
export function compact(messages: readonly Message[], keepBytes: number): Message[] {
  const lastSeen = messages.findLastIndex(({ role }) => role === "assistant");
  let room = keepBytes;
  const sent = [...messages];
  for (let index = lastSeen; index >= 0; index--) {
    const message = sent[index];
    if (message?.role !== "tool" || typeof message.content !== "string") continue;
    const bytes = Buffer.byteLength(message.content);
    room -= bytes;
    if (room < 0 && bytes > 2 * SHORT_BYTES) sent[index] = { ...message, content: shortened(message.content) };
  }
  return sent;
}

function shortened(content: string): string {
  let result: unknown;
  try {
    result = JSON.parse(content);
  } catch {
    // The host's own text, which could not be read again.
  }
  if (!isRecord(result) || typeof result.call_id !== "string") return content;
  const { ok, data, error, call_id, headers, status, unfinished, next_page, fallback } = result;
  if (!isRecord(error)) {
    const errors = result.errors && fitValue(result.errors, SHORT_BYTES).value;
    const start = fitValue(data, SHORT_BYTES).value;
    return JSON.stringify({
      ok,
      data: start,
      compacted: NOTE,
      headers,
      status,
      unfinished,
      errors,
      next_page,
      fallback,
      call_id,
    });
  }
  const { details, previous, message, ...rest } = error;
  return JSON.stringify({ ok, error: { ...rest, message: clip(String(message), SHORT_BYTES) }, call_id });
}
