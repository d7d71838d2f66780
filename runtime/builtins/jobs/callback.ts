import type { Callback } from "../../contract/index.js";
import type { Services } from "../../core/services.js";
import { findCall } from "../../store/calls.js";
import { endCallback, findJob, takeJob } from "../../store/jobs.js";
import { deliver, pauseAfter, post } from "../delivery.js";
import { statusOf } from "./status.js";

/** From the tool's settings alone. */
export function callbackOf(services: Services, toolName: string): Callback | undefined {
  const background = services.registry.get(toolName)?.tool.background;
  return typeof background === "object" ? background : undefined;
}

/** Makes one try at a job's callback, if one is due. */
export async function callBack(services: Services, id: string): Promise<void> {
  const store = await services.store.open();
  const { db } = store;
  const job = await findJob(db, id);
  if (job?.state !== "notifying") return;
  const callback = callbackOf(services, job.tool);
  if (callback === undefined) return endCallback(db, id);
  const now = await db.now();
  if (!(await takeJob(db, job, job.call_id, now, now + pauseAfter(services, job.tries)))) return;

  const call = await findCall(db, job.call_id);
  const body = JSON.stringify({
    ...(await statusOf(store, job)),
    trace_id: call?.trace_id ?? id,
    tenant_id: job.tenant_id ?? undefined,
    app_id: call?.app_id ?? undefined,
    user_id: call?.user_id ?? job.user_id ?? undefined,
    time: new Date(now).toISOString(),
  });
  const send = () => post(services, callback.callback_url, callback.secret_env, body);
  if (await deliver(services, `The callback of job ${id}`, job.tries, send)) await endCallback(db, id);
}
