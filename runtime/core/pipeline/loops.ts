import { hash } from "node:crypto";
import { idOf } from "../../contract/context.js";
import { type Output, Stop } from "../../contract/result.js";
import { label, type SealedCall } from "../../store/calls.js";
import { forModel } from "../results/views.js";
import type { Call } from "./call.js";
import type { History } from "./history.js";

// These stop a model that goes round in circles.

const READ_WINDOW_MS = 30_000;
const FAILURES_BEFORE_COOL_DOWN = 3;
const COOL_DOWN_MS = 30_000;
const NO_FAILURE: readonly string[] = ["ok", "running", "outcome_unknown", "cancelled"];

/** Refuses a call that has just failed several times in a row. */
export function coolDown({ recent, lookup: { cipher } }: History): void {
  const [last] = recent;
  const failures = recent.slice(0, FAILURES_BEFORE_COOL_DOWN).filter(({ outcome }) => !NO_FAILURE.includes(outcome));
  const wait = Math.ceil((last?.ended_at ?? 0) + COOL_DOWN_MS - Date.now());
  if (!last?.sealed || failures.length < FAILURES_BEFORE_COOL_DOWN || wait <= 0 || wait > COOL_DOWN_MS * 2) return;
  // A write since then may have removed the cause, as when a missing thing was created.
  if (last.succeeded_since) return;
  const previous = cipher.open<SealedCall>(last.id, last.sealed).result;
  if (previous === undefined || previous.ok) return;
  const { code, message, ...rest } = previous.error;
  const advice = `This call keeps failing, so it was not sent again. Change it or tell the user; it can be repeated in ${Math.ceil(wait / 1000)} s.`;
  throw new Stop(code, `${message} ${advice}`, { ...rest, retry_after_ms: wait }).by("cool_down");
}

/** Tells a model that its read gave what it gave a moment ago. The read is sent all the same: others write too. */
export function refuseUnchangedRead(call: Call, { recent, lookup }: History, output: Output): void {
  const { tool, context, trail } = call;
  const session = idOf(context.session_id);
  if (tool.effect !== "read" || tool.polling || session === undefined || lookup.fingerprint === undefined) return;
  // A second try may give what a partial or stand-in result lacked.
  if (output.errors || output.fallback || output.unfinished) return;
  const given = hash("sha256", JSON.stringify(output), "base64");
  trail.answer = lookup.cipher.digest(lookup.fingerprint, given, call.select);
  const last = recent.find(({ session_id }) => session_id === label(session));
  if (last?.answer !== trail.answer || last.ended_at < Date.now() - READ_WINDOW_MS || last.written_since) return;
  // The next repeat is compared with the call that has the result.
  trail.rememberAs = undefined;
  const message = "You made this same call a moment ago, and its answer has not changed. It is in previous.";
  const previous = forModel({ ok: true, ...output, call_id: last.id });
  throw new Stop("repeated_call", message, { previous }).by("repeat:read");
}
