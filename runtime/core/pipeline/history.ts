import { type ApprovalRow, liveApprovals } from "../../store/approvals.js";
import type { Cipher } from "../../store/cipher.js";
import type { Sql } from "../../store/database.js";
import { callerDigest } from "../../store/digests.js";
import { type RecentCall, recentCalls } from "../../store/recent-calls.js";
import { unlessOutage } from "../../store/store.js";
import { type RelatedWrite, relatedWrites, type WriteIdentity } from "../../store/writes.js";
import { approvalOf } from "../policy/access.js";
import type { Call } from "./call.js";
import { grantBindingsOf } from "./grants.js";
import { bindingOf, fingerprintOf, writeIdentityOf } from "./identity.js";

const RECENT_MS = 5 * 60_000;
const MAX_RECENT_CALLS = 16;

/** What a call looks for in the store. Each part is absent where the call has no need of it. */
export interface Lookup {
  cipher: Cipher;
  fingerprint?: string;
  binding?: string;
  /** The bindings of the grants that could cover it. An approval can give the first. */
  grants: readonly string[];
  write?: WriteIdentity;
  /** The same write as version 1 of the store knew it, where that differs: without a tenant or a session. */
  formerWrite?: WriteIdentity;
}

/** What the store knows that bears on a call. */
export interface History {
  lookup: Lookup;
  /** A model's earlier tries of the same call, newest first. */
  recent: readonly RecentCall[];
  approvals: readonly ApprovalRow[];
  writes: readonly RelatedWrite[];
  /** Writes that may be this caller's, or another tenant's or session's. */
  formerWrites: readonly RelatedWrite[];
}

/** Whether a model's earlier tries of the call count. A script may well read the same thing again and again. */
const watchesLoops = ({ fromModel, builtin, script, tool }: Call): boolean =>
  fromModel && !builtin && !(script && tool.effect === "read");

function lookupFor(cipher: Cipher, call: Call): Lookup {
  const { tool, caller, fromModel, job } = call;
  const isWrite = tool.effect !== "read";
  const mayNeedApproval = approvalOf(tool) !== "none" || (isWrite && fromModel) || job?.resumed;
  const { app, user } = caller;
  return {
    cipher,
    fingerprint: watchesLoops(call) ? fingerprintOf(cipher, call) : undefined,
    binding: mayNeedApproval ? bindingOf(cipher, call) : undefined,
    grants: grantBindingsOf(cipher, call),
    write: isWrite ? writeIdentityOf(cipher, call, caller) : undefined,
    formerWrite:
      isWrite && (caller.tenant ?? caller.session) ? writeIdentityOf(cipher, call, { app, user }) : undefined,
  };
}

/** Reads it all in one round trip. */
export async function historyIn(sql: Sql, { caller }: Call, lookup: Lookup): Promise<History> {
  const { cipher, fingerprint, binding, grants, write, formerWrite } = lookup;
  const since = Date.now() - RECENT_MS;
  const [recent, approvals, writes, formerWrites] = await Promise.all([
    fingerprint ? recentCalls(sql, fingerprint, callerDigest(cipher, caller), since, MAX_RECENT_CALLS) : [],
    binding ? liveApprovals(sql, [binding, ...grants]) : [],
    write ? relatedWrites(sql, write, "all") : [],
    formerWrite ? relatedWrites(sql, formerWrite, "version1") : [],
  ]);
  return { lookup, recent, approvals, writes, formerWrites };
}

/** Undefined for a read that can do without: one from code, or any while the store is down, unless it needs a yes. */
export async function readHistory(call: Call): Promise<History | undefined> {
  const isNeeded = call.tool.effect !== "read" || approvalOf(call.tool) !== "none" || call.job !== undefined;
  if (!isNeeded && !watchesLoops(call)) return undefined;
  const read = () =>
    call.store.use(
      ({ db, cipher }, signal) =>
        db.read((sql) => historyIn(sql, call, lookupFor(cipher, call)), { signal, caller: call.caller }),
      call.signal,
    );
  if (!isNeeded) return read().catch((error) => void unlessOutage(error));
  const history = await read();
  if (!history.writes.some(({ state }) => state === "unknown")) return history;
  // This process may know how that write ended, and not have recorded it yet.
  await call.store.catchUp(call.signal);
  return read();
}
