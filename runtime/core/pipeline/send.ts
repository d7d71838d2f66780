import { Stop } from "../../contract/result.js";
import type { Answer, Failure, Reply, Secrets, Send } from "../../contract/transport.js";
import { scrub, scrubError } from "../../util/scrub.js";
import { pause, withDeadline } from "../../util/signals.js";
import { traceHeadersOf } from "../../util/trace-context.js";
import { judgeAnswer } from "../results/success.js";
import { type Call, cancelled, timeoutOf } from "./call.js";
import type { Claim } from "./claim.js";
import { isOutage, leaseLost, stopForFailure } from "./failure.js";
import type { Report } from "./limits.js";
import { fetchSecrets } from "./prepare.js";

const DEFAULT_RETRY = { attempts: 3, delay_ms: 1000 };
/** A `Retry-After` is waited out up to this, or the tool's time-out if that is longer. */
const MAX_RETRY_AFTER_MS = 10_000;

export const retryOf = ({ tool }: Call) => ({
  attempts: tool.retry?.attempts ?? DEFAULT_RETRY.attempts,
  delayMs: tool.retry?.delay_ms ?? DEFAULT_RETRY.delay_ms,
});

/** What it takes to send a call that has been let through. */
export interface Sending {
  send: Send;
  report: Report;
  /** The credentials for the first attempt, where they have been fetched. */
  secrets?: Secrets | Failure;
  /** Only for a write. */
  claim?: Claim;
}

/** Sends until there is an answer, or until another attempt would be useless or unsafe. */
export async function sendRequest(call: Call, sending: Sending): Promise<Answer> {
  const { signal } = call;
  const { report, claim } = sending;
  const { attempts, delayMs } = retryOf(call);
  let failure: Failure | undefined;
  let next = sending.secrets;
  let mayRenew = true;

  for (let made = 0; ; ) {
    const secrets = next ?? (await fetchSecrets(call));
    next = undefined;
    if (signal?.aborted) throw cancelled();
    // Once the lease may have run out, an operator may have settled the write.
    if (claim && (failure || !claim.lease.isHeld) && !(await claim.lease.renew(timeoutOf(call.tool)))) {
      if (failure === undefined) throw leaseLost();
      break;
    }
    const reply = "ok" in secrets ? secrets : await attempt(call, sending, secrets);
    if (reply.ok) {
      report(false);
      return reply;
    }
    failure = reply;
    if (signal?.aborted) break;
    const renewed: Secrets | Failure =
      mayRenew && !("ok" in secrets) ? await fetchSecrets(call, { secrets, failure: reply }) : reply;
    if ("ok" in renewed) failure = renewed;
    else if (reply.applied === "no") {
      [next, mayRenew] = [renewed, false];
      continue;
    }
    if (++made >= attempts || !isWorthRepeating(call, claim, failure)) break;
    const { retryAfterMs = 0 } = failure;
    if (retryAfterMs > Math.max(timeoutOf(call.tool), MAX_RETRY_AFTER_MS)) break;
    const backoff = delayMs * 3 ** (made - 1) * (0.8 + Math.random() * 0.4);
    await pause(Math.max(backoff, retryAfterMs * (1 + Math.random() * 0.1)), signal);
  }
  if (!signal?.aborted) report(isOutage(failure));
  throw stopForFailure(call, failure);
}

function isWorthRepeating({ tool }: Call, claim: Claim | undefined, failure: Failure): boolean {
  if (!claim?.inDoubt) return failure.transient;
  if (claim.write.upstreamKey !== null && tool.idempotency) return failure.transient || failure.kind === "in_progress";
  return tool.repeatable === true && failure.transient;
}

async function attempt(call: Call, { send, claim }: Sending, secrets: Secrets): Promise<Reply> {
  const { tool, trail } = call;
  const key = claim?.write.upstreamKey;
  const keyed = key && tool.idempotency && "header" in tool.idempotency ? { [tool.idempotency.header]: key } : {};
  const headers = call.api.propagate_trace ? { ...traceHeadersOf(trail.span), ...keyed } : keyed;
  const mayBegin = claim && (() => claim.lease.isHeld);
  const timeoutMs = timeoutOf(tool);
  const start_ms = trail.elapsedMs;

  // In doubt until the reply says otherwise, whatever is thrown on the way.
  const wasInDoubt = claim?.inDoubt ?? false;
  if (claim) claim.inDoubt = true;
  const sent = await withDeadline(timeoutMs, call.signal, (signal) =>
    send({ signal, timeoutMs, secrets, headers, mayBegin }),
  ).catch((error: unknown) => {
    // A built-in tool refuses before it does anything.
    if (claim && call.builtin && error instanceof Stop) claim.inDoubt = wasInDoubt;
    throw error;
  });
  const reply = scrubbed(sent.ok ? judgeAnswer(tool, scrubbedData(sent, secrets)) : sent, secrets);
  if (claim && !reply.ok && reply.applied === "no") claim.inDoubt = wasInDoubt;

  const duration_ms = Math.round((trail.elapsedMs - start_ms) * 1000) / 1000;
  trail.attempts.push({ status: reply.status, start_ms, duration_ms, applied: reply.ok ? undefined : reply.applied });
  trail.reply = reply;
  return reply;
}

/** Before anything quotes it in part, where half a secret would not be recognised. */
function scrubbedData(answer: Answer, secrets: Secrets): Answer {
  const data = scrub(answer.data, secrets);
  return data === answer.data ? answer : { ...answer, data };
}

function scrubbed(reply: Reply, secrets: Secrets): Reply {
  if (reply.ok && !reply.errors && !reply.next) return reply;
  if (reply.ok) return { ...reply, errors: scrubError(reply.errors, secrets), next: scrub(reply.next, secrets) };
  return { ...reply, message: scrubError(reply.message, secrets), details: scrubError(reply.details, secrets) };
}
