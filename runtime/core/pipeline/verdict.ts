import { Stop, type Succeeded } from "../../contract/result.js";
import type { Cipher } from "../../store/cipher.js";
import type { RelatedWrite, WriteIdentity, WriteRow } from "../../store/writes.js";
import { pause, pollingPauses } from "../../util/signals.js";
import { type Call, timeoutOf } from "./call.js";
import { type History, readHistory } from "./history.js";
import { retryOf } from "./send.js";

/** Upstreams promise to remember a key for a day at most. */
const UPSTREAM_KEY_LIFE_MS = 23 * 3_600_000;
/** Enough for the lease of a dead process to run out. */
const EXTRA_WAIT_MS = 15_000;

/** Why a write needs a yes that its tool alone would not. */
export interface Concern {
  cause: "repeat" | "doubt";
  writeId: string;
  /** The result of the write that it repeats, if that is known to be this caller's. */
  previous?: Succeeded;
}

export interface Send {
  action: "send";
  /** The write in doubt that this call sends again. */
  resume?: WriteRow;
  concern?: Concern;
}

type Replay = { action: "replay"; result: Succeeded; writeId: string };
export type Verdict = Send | Replay | { action: "wait"; writeId: string };

/** What to do with a call, given the writes before it. Throws where it must not be sent. */
export function judge(call: Call, { lookup, writes, formerWrites }: History): Verdict {
  const { cipher, write, formerWrite } = lookup;
  if (write === undefined) return { action: "send" };
  const own = judgeAgainst(call, write, writes, cipher);
  if (own.action !== "send" || formerWrite === undefined) return own;
  const former = judgeAgainst(call, formerWrite, formerWrites, undefined);
  return former.action === "send" ? { ...own, concern: own.concern ?? former.concern } : former;
}

/** Without `cipher` the earlier writes may be another's: they stop this one, but give it neither a result nor a key. */
function judgeAgainst(call: Call, write: WriteIdentity, rows: readonly RelatedWrite[], cipher?: Cipher): Verdict {
  const { fromModel, tool } = call;
  const related = (relation: RelatedWrite["relation"]) => rows.filter((row) => row.relation === relation);
  const isSame = ({ fingerprint }: WriteRow) => fingerprint === write.fingerprint;

  const keyed = related("key");
  if (!keyed.every(isSame)) {
    const message = "This idempotency_key was used for another call. Nothing was sent: a new write needs a new key.";
    throw new Stop("invalid_arguments", message).by("repeat:key_reused");
  }
  const done = keyed.findLast(({ state }) => state === "succeeded");
  if (done && cipher)
    return { action: "replay", result: { ...resultOfWrite(cipher, done), replayed: true }, writeId: done.id };
  if (done) {
    const message =
      "A write with this idempotency_key succeeded before the store recorded tenants, so it may have been another's. Nothing was sent. Check with a read; a new write needs a new key.";
    throw new Stop("repeated_call", message).by("repeat:key_without_tenant");
  }

  const same = related("open").filter(isSame);
  // A script's keys hold only within its run, so they do not say that a second write is meant.
  const guardsRepeats = fromModel && (write.keyDigest === null || call.script !== undefined) && !tool.repeatable;
  // A write that is being sent again may still end in doubt.
  const twins = [...keyed, ...same.filter((row) => guardsRepeats || row.holder !== row.id)];
  const running = twins.find(({ state }) => state === "running");
  if (running) return { action: "wait", writeId: running.id };

  const doubted = [...keyed, ...same].filter(({ state }) => state === "unknown");
  const resume = cipher && doubted.find((row) => row.relation === "key" || mayBeMeant(row, write));
  const blocking = resume ?? doubted[0];
  if (blocking && !tool.repeatable && !(resume && hasLiveKey(call, resume))) {
    const message = `This same write was sent before, and it is not known whether it was applied. It was not sent again. ${settleAdvice(blocking.id)}`;
    throw new Stop("outcome_unknown", message).by("repeat:outcome_unknown");
  }

  const [[earlier], [update]] = [related("success"), related("update")];
  // A stop undoes a start, and another start does not.
  const undoes = update && !isSame(update) && !(update.tool === tool.name && /^start/.test(tool.name));
  const isUndone = undoes && Number(update.ended_at) >= Number(earlier?.ended_at);
  if (guardsRepeats && !resume && earlier && !isUndone) {
    const previous = cipher && resultOfWrite(cipher, earlier);
    return { action: "send", concern: { cause: "repeat", writeId: earlier.id, previous } };
  }
  const repeatedRun = guardsRepeats && !resume && !earlier && call.script?.repeatsRun;
  if (repeatedRun) return { action: "send", concern: { cause: "repeat", writeId: repeatedRun } };
  const other = related("open").find((row) => !isSame(row));
  return { action: "send", resume, concern: fromModel && other ? { cause: "doubt", writeId: other.id } : undefined };
}

/** Under two different keys, the caller says that they are two writes. */
const mayBeMeant = (row: WriteRow, write: WriteIdentity): boolean =>
  row.key_digest === null || write.keyDigest === null;

const hasLiveKey = ({ tool }: Call, row: WriteRow): boolean =>
  tool.idempotency !== undefined && row.upstream_key !== null && row.age_ms < UPSTREAM_KEY_LIFE_MS;

/** As `judge`, but it waits while the same write is running, in this process or another. */
export async function awaitVerdict(call: Call, first: History): Promise<{ verdict: Send | Replay; history: History }> {
  const { attempts, delayMs } = retryOf(call);
  const deadline = Date.now() + timeoutOf(call.tool) * attempts + delayMs * 3 ** (attempts - 1) + EXTRA_WAIT_MS;
  for (let history = first, pauses = pollingPauses(); ; history = (await readHistory(call)) ?? history) {
    const verdict = judge(call, history);
    if (verdict.action === "send") return { verdict, history };
    const ticket = await call.job?.ticketFor(verdict.writeId);
    if (ticket) return { verdict: { ...verdict, action: "replay", result: ticket }, history };
    if (verdict.action === "replay") return { verdict, history };
    if (Date.now() > deadline) {
      const message =
        "The same write is still running, so this one was not sent. Make the same call later for its result.";
      throw new Stop("timeout", message, { retryable: true }).by("repeat:running");
    }
    await pause(pauses.next().value, call.signal);
    if (call.signal?.aborted) throw new Stop("cancelled", "This call was cancelled. The same write is still running.");
    call.store.restart();
  }
}

export const settleAdvice = (writeId: string): string =>
  `Check with a read whether it happened, and tell the user. An operator records the answer with: reach settle ${writeId}`;

export function resultOfWrite(cipher: Cipher, row: WriteRow): Succeeded {
  if (row.sealed) return cipher.open<Succeeded>(row.id, row.sealed);
  return {
    ok: true,
    data: null,
    errors: ["The write was applied, and its result is no longer kept."],
    call_id: row.holder,
  };
}
