import { scrub, scrubError } from "../auth/index.js";
import { Stop } from "../result.js";
import { judgeAnswer } from "../results/success.js";
import type { Answer, Failure, Reply, Secrets, Send } from "../transport.js";
import { type Call, cancelled, timeoutOf } from "./call.js";
import { fetchSecrets } from "./prepare.js";
import { withDeadline } from "./signals.js";

export async function sendRequest(call: Call, send: Send): Promise<Answer> {
  const secrets = await fetchSecrets(call);
  let reply = await attempt(call, send, secrets);
  if (
    !reply.ok &&
    reply.unauthenticated &&
    (await call.services.authenticator()).forget(secrets) &&
    reply.applied === "no"
  ) {
    reply = await attempt(call, send, await fetchSecrets(call));
  }
  if (reply.ok) return reply;
  throw stopFor(call, reply);
}

async function attempt(call: Call, send: Send, secrets: Secrets): Promise<Reply> {
  if (call.signal?.aborted) throw cancelled();
  const timeoutMs = timeoutOf(call.tool);
  const sent = await withDeadline(timeoutMs, call.signal, (signal) =>
    send({ signal, timeoutMs, secrets, headers: {} }),
  );
  const reply = sent.ok ? judgeAnswer(call.tool, { ...sent, data: scrub(sent.data, secrets) }) : sent;
  if (!reply.ok)
    return {
      ...reply,
      ...scrubError({ message: reply.message }, secrets),
      details: scrubError(reply.details, secrets),
    };
  return { ...reply, errors: scrubError(reply.errors, secrets), next: scrub(reply.next, secrets) };
}

function stopFor(call: Call, failure: Failure): Stop {
  const { status, details, message } = failure;
  if (call.tool.effect !== "read" && failure.applied === "maybe") {
    return new Stop("outcome_unknown", `${message} It may have been applied: do not send it again.`, {
      status,
      details,
    });
  }
  if (call.signal?.aborted) return cancelled();
  if (status === "ABORTED") {
    return new Stop("timeout", `There was no reply within ${timeoutOf(call.tool)} ms. Try again later.`, {
      retryable: true,
    });
  }
  return new Stop("upstream_error", message, { retryable: failure.transient, status, details });
}
