import { type CallResult, Stop } from "../../contract/result.js";
import {
  findCall,
  hasSucceeded,
  hasWritten,
  label,
  type RecentCall,
  recentCalls,
  type SealedCall,
} from "../../store/calls.js";
import type { OpenStore } from "../../store/open.js";
import { type Call, callerDigest, fingerprintOf } from "./call.js";

const READ_WINDOW_MS = 30_000;
const FAILURES_BEFORE_COOL_DOWN = 3;
const FAILURE_WINDOW_MS = 5 * 60_000;
const COOL_DOWN_MS = 30_000;

/** Stops a model that goes round in circles: reading what it has just read, or failing in the same way. */
export async function guardAgainstLoops(call: Call): Promise<void> {
  if (!call.fromModel || call.builtin) return;
  const store = await call.services.store.connect();
  const fingerprint = fingerprintOf(store.cipher, call);
  const since = Date.now() - FAILURE_WINDOW_MS;
  const recent = await recentCalls(store.db, fingerprint, since, 16);
  if (recent.length === 0) return;
  await refuseRepeatedRead(call, store, recent);
  await coolDown(call, store, recent.slice(0, FAILURES_BEFORE_COOL_DOWN));
}

async function refuseRepeatedRead(call: Call, store: OpenStore, recent: readonly RecentCall[]): Promise<void> {
  const { tool, caller } = call;
  if (tool.effect !== "read" || tool.polling || caller.session === undefined) return;
  const session = label(caller.session);
  const last = recent.find(({ session_id }) => session_id === session);
  if (last?.outcome !== "ok" || last.ended_at < Date.now() - READ_WINDOW_MS) return;
  if (await hasWritten(store.db, callerDigest(store.cipher, caller), last.started_at)) return;
  const previous = await resultOf(store, last.id);
  // A second try may give what a partial or stand-in result lacked.
  if (!previous?.ok || previous.errors || previous.fallback) return;
  const message =
    "You made this same call a moment ago, and wrote nothing since. Use its result, which is in previous.";
  throw new Stop("repeated_call", message, { previous }).by("repeat:read");
}

async function coolDown(call: Call, store: OpenStore, latest: readonly RecentCall[]): Promise<void> {
  const [last] = latest;
  const failures = latest.filter(({ outcome }) => !["ok", "running", "outcome_unknown", "cancelled"].includes(outcome));
  const wait = Math.ceil((last?.ended_at ?? 0) + COOL_DOWN_MS - Date.now());
  if (last === undefined || failures.length < FAILURES_BEFORE_COOL_DOWN || wait <= 0) return;
  // A write since then may have removed the cause, as when a missing thing was created.
  if (await hasSucceeded(store.db, callerDigest(store.cipher, call.caller), last.ended_at)) return;
  const previous = await resultOf(store, last.id);
  if (previous === undefined || previous.ok) return;
  const { code, message, ...rest } = previous.error;
  const advice = `This call keeps failing, so it was not sent again. Change it or tell the user; it can be repeated in ${Math.ceil(wait / 1000)} s.`;
  throw new Stop(code, `${message} ${advice}`, { ...rest, retry_after_ms: wait }).by("cool_down");
}

async function resultOf({ db, cipher }: OpenStore, id: string): Promise<CallResult | undefined> {
  const row = await findCall(db, id);
  return row && cipher.open<SealedCall>(id, row.sealed).result;
}
