import { Stop, type Succeeded } from "../../contract/result.js";
import type { Cipher } from "../../store/cipher.js";
import type { Sql } from "../../store/database.js";
import { lastSuccess, openWrites, type WriteIdentity, type WriteRow, writesWithKey } from "../../store/writes.js";
import { type Call, callerDigest, fingerprintOf } from "./call.js";

/** Upstreams promise to remember a key for a day at most. */
const UPSTREAM_KEY_LIFE_MS = 23 * 3_600_000;

/** Why a write needs a yes that its tool alone would not. */
export type Concern = { cause: "repeat"; previous: Succeeded; writeId: string } | { cause: "doubt"; writeId: string };

export type Verdict =
  | { action: "replay"; result: Succeeded; writeId: string }
  | { action: "wait"; writeId: string }
  | { action: "send"; resume?: WriteRow; concern?: Concern };

export function identityOf(cipher: Cipher, call: Call): WriteIdentity {
  const { app, user, key } = call.caller;
  return {
    caller: callerDigest(cipher, call.caller),
    tool: call.tool.name,
    fingerprint: fingerprintOf(cipher, call),
    keyDigest: key === undefined ? null : cipher.digest("key", app, user, key),
  };
}

/** What to do with a write, given the caller's earlier ones. It must run under the caller's lock. */
export async function judgeWrite(
  tx: Sql,
  now: number,
  cipher: Cipher,
  call: Call,
  write: WriteIdentity,
): Promise<Verdict> {
  const { fromModel, tool } = call;
  const keyed = write.keyDigest === null ? [] : await writesWithKey(tx, now, write.keyDigest);
  if (keyed.some(({ fingerprint }) => fingerprint !== write.fingerprint)) {
    const message = "This idempotency_key was used for another call. Nothing was sent: a new write needs a new key.";
    throw new Stop("invalid_arguments", message).by("repeat:key_reused");
  }
  const done = keyed.find(({ state }) => state === "succeeded");
  if (done) return { action: "replay", result: { ...resultOfWrite(cipher, done), replayed: true }, writeId: done.id };
  const running = keyed.find(({ state }) => state === "running");
  if (running) return { action: "wait", writeId: running.id };

  const open = await openWrites(tx, now, write);
  const same = open.filter(({ fingerprint }) => fingerprint === write.fingerprint);
  const guardsRepeats = fromModel && write.keyDigest === null && !tool.repeatable;
  // A write that is being sent again may still end in doubt.
  const twin = same.find((row) => row.state === "running" && (guardsRepeats || row.holder !== row.id));
  if (twin) return { action: "wait", writeId: twin.id };

  const doubted = same.filter(({ state }) => state === "unknown");
  const resume = keyed.find(({ state }) => state === "unknown") ?? doubted.find((row) => mayBeMeant(row, write));
  const blocking = resume
    ? isSafeToResend(call, resume, now)
      ? undefined
      : resume
    : tool.repeatable
      ? undefined
      : doubted[0];
  if (blocking) {
    const message = `This same write was sent before, and it is not known whether it was applied. It was not sent again. ${settleAdvice(blocking.id)}`;
    throw new Stop("outcome_unknown", message).by("repeat:outcome_unknown");
  }

  const earlier = guardsRepeats && !resume ? await lastSuccess(tx, now, write.fingerprint) : undefined;
  if (earlier) {
    return {
      action: "send",
      concern: { cause: "repeat", previous: resultOfWrite(cipher, earlier), writeId: earlier.id },
    };
  }
  const other = open.find(({ state, fingerprint }) => state === "unknown" && fingerprint !== write.fingerprint);
  return { action: "send", resume, concern: fromModel && other ? { cause: "doubt", writeId: other.id } : undefined };
}

/** Under two different keys, the caller says that they are two writes. */
const mayBeMeant = (row: WriteRow, write: WriteIdentity): boolean =>
  row.key_digest === null || write.keyDigest === null;

function isSafeToResend({ tool }: Call, row: WriteRow, now: number): boolean {
  if (tool.repeatable) return true;
  return tool.idempotency !== undefined && row.upstream_key !== null && now - row.started_at < UPSTREAM_KEY_LIFE_MS;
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
