import { createHmac } from "node:crypto";
import { NO_SECRETS } from "../../auth/secrets.js";
import type { Callback } from "../../contract/index.js";
import { leaseMsOf } from "../../core/pipeline/call.js";
import type { Services } from "../../core/services.js";
import { createHttpClient } from "../../net/client.js";
import { findCall } from "../../store/calls.js";
import { endCallback, findJob, takeJob } from "../../store/jobs.js";
import { statusOf } from "./status.js";

const TIMEOUT_MS = 10_000;
const MAX_TRIES = 10;

/** From the tool's settings alone. */
export function callbackOf(services: Services, toolName: string): Callback | undefined {
  const background = services.registry.get(toolName)?.tool.background;
  return typeof background === "object" ? background : undefined;
}

/** Makes one try at a job's callback, if one is due. Each failure doubles the wait for the next. */
export async function callBack(services: Services, id: string): Promise<void> {
  const store = await services.store.open();
  const { db } = store;
  const job = await findJob(db, id);
  if (job?.state !== "notifying") return;
  const callback = callbackOf(services, job.tool);
  if (callback === undefined) return endCallback(db, id);
  const now = await db.now();
  if (!(await takeJob(db, job, job.call_id, now, now + leaseMsOf(services) * 2 ** job.tries))) return;

  const call = await findCall(db, job.call_id);
  const body = JSON.stringify({
    ...(await statusOf(store, job)),
    trace_id: call?.trace_id ?? id,
    tenant_id: call?.tenant_id ?? undefined,
    app_id: call?.app_id ?? undefined,
    user_id: call?.user_id ?? undefined,
    time: new Date(now).toISOString(),
  });
  const fault = await post(services, callback, body);
  const isLast = job.tries + 1 >= MAX_TRIES;
  if (fault === undefined || isLast) await endCallback(db, id);
  if (fault !== undefined)
    services.report(new Error(`The callback of job ${id} failed${isLast ? " for the last time" : ""}. ${fault}`));
}

/** Gives why it failed, if it did. */
async function post(
  services: Services,
  { callback_url, secret_env }: Callback,
  body: string,
): Promise<string | undefined> {
  const headers = new Map([["content-type", "application/json"]]);
  if (secret_env !== undefined) {
    const secret = services.env[secret_env];
    if (!secret) return `${secret_env} is not set.`;
    headers.set("reach-signature", `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  }
  if (!/^https?:/i.test(callback_url) || !URL.canParse(callback_url)) return "Its callback_url is no HTTP URL.";
  const { origin, pathname, search } = new URL(callback_url);
  const client = createHttpClient({ maxReplyBytes: 65_536, env: services.env });
  const reply = await client
    .send(
      { method: "POST", origin, path: pathname + search, headers, body, redirects: "none" },
      { signal: AbortSignal.timeout(TIMEOUT_MS), secrets: NO_SECRETS, headers: {} },
    )
    .finally(client.close);
  if ("ok" in reply) return reply.message;
  return reply.status < 300 ? undefined : `HTTP ${reply.status}.`;
}
