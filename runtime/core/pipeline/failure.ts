import { type CallError, Stop } from "../../contract/result.js";
import { shapeOf } from "../../contract/shape.js";
import type { Failure } from "../../contract/transport.js";
import { StoreError } from "../../store/database.js";
import { stepsOf } from "../../util/steps.js";
import { messageOf } from "../../util/text.js";
import { evidentSecrets } from "../secrets/arguments.js";
import { leavesOf, maskerFor } from "../secrets/mask.js";
import { visibleReply } from "../secrets/reply.js";
import { type Arrival, type Call, cancelled, timeoutOf } from "./call.js";
import type { Claim } from "./claim.js";
import type { Ending } from "./record.js";
import { settleAdvice } from "./verdict.js";

/** The upstream is down, as against refusing this request or asking for patience. */
export const isOutage = (failure: Failure): boolean => failure.transient && failure.kind !== "throttled";

export const leaseLost = (): Stop => {
  const message = "The store answered too late, so nothing was sent. Try again later, or tell the user.";
  return new Stop("misconfigured", message, { retryable: true }).by("store");
};

const sentence = (text: string): string => (/[.!?。]$/.test(text) ? text : `${text}.`);

/** What a caller may learn of a failure. An upstream's account may quote all that a `result_shape` would leave out. */
function accountOf(call: Call, { message, details }: Failure): Pick<CallError, "message" | "details"> {
  const { secret_fields = [] } = call.tool;
  const { data, secrets } = visibleReply(call, details, undefined);
  // Details that were cut are text, in which a field cannot be found by its path.
  const isKept =
    details !== undefined && !shapeOf(call.tool) && (typeof details !== "string" || secret_fields.length === 0);
  // An error may wrap the object that it quotes, so a secret field is also found by its name alone.
  const names = secret_fields.map((path) => stepsOf(path).findLast((step) => typeof step === "string"));
  const mask = maskerFor([...leavesOf(secrets), ...evidentSecrets(call.args)], names);
  return { message: mask(sentence(message)), ...(isKept && { details: mask(data) }) };
}

/** The error for the last attempt, as if nothing could have been applied. */
export function stopForFailure(call: Call, failure: Failure): Stop {
  if (call.signal?.aborted) return cancelled();
  const { status, kind, transient: retryable, retryAfterMs } = failure;
  if (kind === "timeout") {
    const message = `There was no reply within ${timeoutOf(call.tool)} ms. Try again later, or tell the user.`;
    return new Stop("timeout", message, { retryable: true });
  }
  const { message: said, ...details } = accountOf(call, failure);
  const when = retryAfterMs ? `in ${Math.ceil(retryAfterMs / 1000)} s` : "later";
  const message = retryable ? `${said} Try again ${when}, or tell the user.` : said;
  const more = { retryable, status, ...details, ...(retryAfterMs !== undefined && { retry_after_ms: retryAfterMs }) };
  if (retryable && kind === "throttled") return new Stop("rate_limited", message, { retry_after_ms: 1000, ...more });
  return new Stop("upstream_error", message, more);
}

/** Once a write may have been applied, that is all that matters about whatever ended it. */
export function inDoubt(call: Call, claim: Claim, thrown: unknown): Stop {
  const { tool, trail, signal } = call;
  const { message, status, details, retry_after_ms } = stopFor(call, thrown).error;
  const isSafe = Boolean(tool.repeatable || tool.idempotency);
  const said = trail.reply?.ok === false ? accountOf(call, trail.reply).message : sentence(message);
  const cause = signal?.aborted ? "The call was cancelled." : said;
  const advice = isSafe
    ? "It is safe to make exactly the same call again."
    : `Do not send it again, changed or not. ${settleAdvice(claim.write.id)}`;
  const more = { retryable: isSafe, status, details, retry_after_ms };
  return new Stop("outcome_unknown", `${cause} The write may or may not have been applied. ${advice}`, more);
}

function stopFor({ services, signal }: Arrival, thrown: unknown): Stop {
  if (thrown instanceof Stop) return thrown;
  if (thrown instanceof StoreError) {
    if (signal?.aborted) return cancelled();
    const advice = thrown.permanent ? "Tell the user." : "Try again later, or tell the user.";
    const message = `${thrown.message} Nothing was sent, because it could not be recorded. ${advice}`;
    return new Stop("misconfigured", message, { retryable: !thrown.permanent }).by("store");
  }
  services.report(thrown);
  return new Stop("misconfigured", `The call failed inside Reach: ${sentence(messageOf(thrown))} Tell the user.`);
}

/** Whatever ended a call, as its result. Upstreams quote what they refuse, and an error goes on to logs. */
export function failed(arrival: Arrival, thrown: unknown): Ending {
  const { trail, id } = arrival;
  const { error, rule } = stopFor(arrival, thrown);
  const { message, details } = trail.withoutCredentials(error);
  const said = details === undefined ? { message } : { message, details };
  const masked = trail.sensitive.length > 0 ? maskerFor(trail.sensitive)(said) : said;
  return { result: { ok: false, error: { ...error, ...masked }, call_id: id }, rule };
}
