// Tells the host's hook and the webhook of each new approval and each write in doubt. No call waits for any of it.
import { CONSOLE_PATH, CONSOLE_PORT, type Notice } from "../contract/console.js";
import type { Services } from "../core/services.js";
import { type ApprovalDetail, findApproval } from "../store/approvals.js";
import { findCall } from "../store/calls.js";
import {
  dueNotices,
  endNotice,
  type NoticeRow,
  oweApprovalNotice,
  oweDoubtNotices,
  reviewNotices,
  takeNotice,
} from "../store/notices.js";
import type { OpenStore } from "../store/open.js";
import { unlessOutage } from "../store/store.js";
import { unlessAborted } from "../util/signals.js";
import { DELIVERY_TIMEOUT_MS, deliver, pauseAfter, post, requireVariable } from "./delivery.js";

type Owe = (db: OpenStore["db"], channel: string) => Promise<unknown>;
type Send = (notice: Notice) => Promise<unknown>;

/** Each has its own tries, so that one's failure does not repeat the other, and a process sends only what it can. */
function channelsOf(services: Services): [name: string, send: Send][] {
  const [{ onApproval }, { notify }] = [services.options, services.registry.policy];
  const channels: [string, Send][] = [];
  if (onApproval) {
    const tooSlow = () => new Error("onApproval did not return in time.");
    channels.push([
      "hook",
      async (notice) => unlessAborted(onApproval(notice), AbortSignal.timeout(DELIVERY_TIMEOUT_MS), tooSlow),
    ]);
  }
  if (notify) {
    const { url, url_env = "", secret_env } = notify;
    channels.push([
      "webhook",
      async (notice) => post(services, url ?? requireVariable(services, url_env), secret_env, JSON.stringify(notice)),
    ]);
  }
  return channels;
}

/** Tells of this approval, or else of the writes in doubt. While the store is down, a later review does. */
export function tellNow(services: Services, approvalId: string | undefined): Promise<void> {
  const owe: Owe = (db, channel) =>
    approvalId === undefined ? oweDoubtNotices(db, channel) : oweApprovalNotice(db, channel, approvalId);
  return tell(services, owe).catch(unlessOutage);
}

/** Tells of all that waits untold, such as a write whose process has died, and tries again what has failed. */
export const tellOfAll = (services: Services): Promise<void> => tell(services, reviewNotices, true);

async function tell(services: Services, owe: Owe, drains = false) {
  const channels = channelsOf(services);
  if (channels.length === 0) return;
  const store = await services.store.open();
  const through = async ([channel, send]: [string, Send]) => {
    await owe(store.db, channel);
    let sent: boolean[];
    do {
      const due = await dueNotices(store.db, channel);
      sent = await Promise.all(due.map((row) => tryOnce(services, store, row, send)));
    } while (drains && sent.includes(true) && !services.pending.isClosing);
  };
  await Promise.all(channels.map(through));
}

/** Gives whether nothing more is owed. */
async function tryOnce(services: Services, store: OpenStore, row: NoticeRow, send: Send): Promise<boolean> {
  if (!(await takeNotice(store.db, row, pauseAfter(services, row.tries)))) return false;
  const notice = await noticeOf(services, store, row);
  const what = `The ${row.channel}'s notice of ${row.event === "approval" ? "approval" : "the write"} ${row.id}`;
  const isDone = !notice || (await deliver(services, what, row.tries, () => send(notice)));
  if (isDone) await endNotice(store.db, row);
  return isDone;
}

/** Undefined where the item has been erased. The text has no id of a caller, which a chat could take for markup. */
async function noticeOf(services: Services, { db, cipher }: OpenStore, { id, event }: NoticeRow) {
  const { options, env, consoleUrl = `http://127.0.0.1:${CONSOLE_PORT}${CONSOLE_PATH}` } = services;
  const base = (options.consoleUrl || env.REACH_CONSOLE_URL || consoleUrl).replace(/\/+$/, "");
  const url = `${base}/${event === "approval" ? "approvals" : "doubts"}/${id}`;
  const common = { event, id, url, time: new Date().toISOString() };
  if (event === "write_in_doubt") {
    const call = await findCall(db, id);
    if (!call) return undefined;
    const text = `A call of ${call.tool} may or may not have been applied. Check, and settle it: ${url}`;
    const [tenant_id, user_id] = [call.tenant_id ?? undefined, call.user_id ?? undefined];
    return { ...common, text, tool: call.tool, tenant_id, user_id } satisfies Notice;
  }
  const row = await findApproval(db, id);
  if (!row) return undefined;
  const { tool, kind, tenant_id, user_id, writes } = cipher.open<ApprovalDetail>(id, row.sealed);
  const text = `${writes ? "A script" : `A call of ${tool}`} waits for ${kind === "dual" ? "two approvals" : "approval"}: ${url}`;
  const expires_at = new Date(row.expires_at).toISOString();
  return { ...common, text, tool, kind, tenant_id, user_id, expires_at } satisfies Notice;
}
