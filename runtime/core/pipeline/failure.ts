import { Stop } from "../../contract/result.js";
import type { Failure } from "../../contract/transport.js";
import { StoreError } from "../../store/database.js";
import { messageOf } from "../../util/text.js";
import { type Arrival, type Call, cancelled, timeoutOf } from "./call.js";
import { settleAdvice } from "./write-repeats.js";

const isThrottled = ({ status }: Failure): boolean => status === "429" || status === "RESOURCE_EXHAUSTED";

/** The upstream is down, as against refusing this request or asking for patience. */
export const isOutage = (failure: Failure): boolean => failure.transient && !isThrottled(failure);

const sentence = (text: string): string => (/[.!?。]$/.test(text) ? text : `${text}.`);

/** The error for the last attempt, as if nothing could have been applied. */
export function stopForFailure(call: Call, failure: Failure): Stop {
  if (call.signal?.aborted) return cancelled();
  const { status, details, transient: retryable, retryAfterMs } = failure;
  const wait = retryAfterMs === undefined ? {} : { retry_after_ms: retryAfterMs };
  const when = retryAfterMs ? `in ${Math.ceil(retryAfterMs / 1000)} s` : "later";
  const advice = retryable ? ` Try again ${when}, or tell the user.` : "";
  if (status === "ABORTED" || status === "DEADLINE_EXCEEDED") {
    return new Stop(
      "timeout",
      `There was no reply within ${timeoutOf(call.tool)} ms. Try again later, or tell the user.`,
      {
        retryable: true,
      },
    );
  }
  const more = { retryable, status, ...(details === undefined ? {} : { details }), ...wait };
  const message = sentence(failure.message) + advice;
  if (retryable && isThrottled(failure)) return new Stop("rate_limited", message, { retry_after_ms: 1000, ...more });
  return new Stop("upstream_error", message, more);
}

/** Whatever ended a call, as its error. Once a write may have been applied, that is all that matters. */
export function stopFor(arrival: Arrival, thrown: unknown): Stop {
  const { services, trail, toolName } = arrival;
  let stop: Stop;
  if (thrown instanceof Stop) stop = thrown;
  else if (thrown instanceof StoreError) {
    const advice = thrown.permanent ? "Tell the user." : "Try again later, or tell the user.";
    const message = `${thrown.message} Nothing was sent, because it could not be recorded. ${advice}`;
    stop = new Stop("misconfigured", message, { retryable: !thrown.permanent }).by("store");
  } else {
    services.report(thrown);
    stop = new Stop("misconfigured", `The call failed inside Reach: ${sentence(messageOf(thrown))} Tell the user.`);
  }
  if (!trail.claim?.inDoubt) return stop;

  const tool = services.registry.get(toolName)?.tool;
  const isSafe = Boolean(tool?.repeatable || tool?.idempotency);
  const last = trail.reply?.ok === false ? trail.reply : undefined;
  const cause = arrival.signal?.aborted ? "The call was cancelled." : sentence(last?.message ?? stop.message);
  const advice = isSafe
    ? "It is safe to make exactly the same call again."
    : `Do not send it again, changed or not. ${settleAdvice(trail.claim.writeId)}`;
  const { status, details, retry_after_ms } = stop.error;
  const more = { retryable: isSafe, status, details, retry_after_ms };
  return new Stop("outcome_unknown", `${cause} The write may or may not have been applied. ${advice}`, more);
}
