// How job callbacks and notices are sent, and tried again.
import { createHmac } from "node:crypto";
import { NO_SECRETS } from "../auth/secrets.js";
import { leaseMsOf } from "../core/pipeline/call.js";
import type { Services } from "../core/services.js";
import { createHttpClient } from "../net/client.js";
import { messageOf } from "../util/text.js";

export const DELIVERY_TIMEOUT_MS = 10_000;
const MAX_TRIES = 10;

/** How long after a try the next is due. Each failure doubles it. */
export const pauseAfter = (services: Services, earlierTries: number): number => leaseMsOf(services) * 2 ** earlierTries;

/** Makes one try, and reports it if it throws. Gives whether it was the last that is owed. */
export async function deliver(services: Services, what: string, earlierTries: number, send: () => Promise<unknown>) {
  try {
    await send();
    return true;
  } catch (error) {
    const isLast = earlierTries + 1 >= MAX_TRIES;
    services.report(new Error(`${what} failed${isLast ? " for the last time" : ""}. ${messageOf(error)}`));
    return isLast;
  }
}

export function requireVariable({ env }: Services, name: string): string {
  const value = env[name];
  if (!value) throw new Error(`${name} is not set.`);
  return value;
}

/** Posts JSON, signed with the key in the variable `secretEnv`. Throws unless the answer is a 2xx. */
export async function post(services: Services, url: string, secretEnv: string | undefined, body: string) {
  const headers = new Map([["content-type", "application/json"]]);
  if (secretEnv !== undefined) {
    const signature = createHmac("sha256", requireVariable(services, secretEnv)).update(body).digest("hex");
    headers.set("reach-signature", `sha256=${signature}`);
  }
  if (!/^https?:/i.test(url) || !URL.canParse(url)) throw new Error("Its URL is no HTTP URL.");
  const { origin, pathname, search } = new URL(url);
  const client = createHttpClient({ maxReplyBytes: 65_536, env: services.env });
  const reply = await client
    .send(
      { method: "POST", origin, path: pathname + search, headers, body, redirects: "none" },
      { signal: AbortSignal.timeout(DELIVERY_TIMEOUT_MS), secrets: NO_SECRETS, headers: {} },
    )
    .finally(client.close);
  if ("ok" in reply) throw new Error(reply.message);
  if (reply.status >= 300) throw new Error(`HTTP ${reply.status}.`);
}
