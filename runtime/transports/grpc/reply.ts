import { status as codes } from "@grpc/grpc-js";
import type { GrpcBinding } from "../../contract/bindings/grpc.js";
import { inDoubt } from "../../contract/failures.js";
import type { Tool } from "../../contract/index.js";
import { type Failure, type Reply, type Secrets, TOO_LATE } from "../../contract/transport.js";
import { notConnected } from "../../net/errors.js";
import { TooManyValues, ValueBudget } from "../../net/values.js";
import { messageOf } from "../../util/text.js";
import { decodeMessage } from "./decode.js";
import type { Outgoing, Received } from "./exchange.js";
import { failureOf } from "./failure.js";
import type { Wire } from "./wire.js";

/** The call that a reply answers. */
interface Asked {
  tool: Tool;
  binding: GrpcBinding;
  wire: Wire;
  outgoing: Outgoing;
  secrets: Secrets;
}

/** Why a call did not end well, if it did not. */
function faultOf(
  { end, sent, messages, proxyError }: Received,
  { binding, wire, outgoing, secrets }: Asked,
): Failure | undefined {
  if (end === "too late") return TOO_LATE;
  if (proxyError && !sent) return notConnected(proxyError, outgoing.endpoint.origin);
  if (end === "signal" || (end === "ms" && !sent)) {
    const message = "The call ended before the reply was complete.";
    return { ok: false, status: "ABORTED", message, applied: sent ? "maybe" : "no", transient: true, kind: "timeout" };
  }
  if (typeof end !== "string" && end.code !== codes.OK) {
    return failureOf(end, { wire, secrets, origin: outgoing.endpoint.origin, sent, answered: messages.length > 0 });
  }
  if (binding.stream || (typeof end !== "string" && messages.length === 1)) return undefined;
  return inDoubt("INTERNAL", "The upstream did not send the single reply that its spec promises.");
}

/** Says that a stream was still open when it reached a limit. */
function cutShort({ end }: Received, { tool, outgoing: { limits } }: Asked): string | undefined {
  if (typeof end !== "string" || end === "signal" || end === "too late") return undefined;
  const consequence = tool.effect === "read" ? "There may be more." : "That may have stopped the work behind it.";
  return `The stream was closed at its limit of ${limits[end]} ${end}. ${consequence}`;
}

/** What a call's messages and status come to. */
export function replyOf(received: Received, asked: Asked): Reply {
  const { tool, binding, wire } = asked;
  const { messages, end } = received;
  const isRead = tool.effect === "read";
  const fault = faultOf(received, asked);
  if (fault && !(binding.stream && isRead && messages.length > 0 && end !== "signal")) return fault;
  const note = fault ? `${fault.message} These are the messages that came before.` : cutShort(received, asked);
  if (note && !isRead && messages.length === 0) return inDoubt("CANCELLED", note);

  const decoded: unknown[] = [];
  try {
    const budget = new ValueBudget();
    for (const bytes of messages) decoded.push(decodeMessage(wire, binding.response, bytes, asked.secrets, budget));
    const data = binding.stream ? decoded : decoded[0];
    return { ok: true, status: fault?.status ?? "OK", data, ...(note && { errors: [note] }) };
  } catch (error) {
    const isTooLarge = error instanceof TooManyValues;
    const message = isTooLarge ? error.message : `The reply is not a valid ${binding.response} (${messageOf(error)}).`;
    if (isTooLarge && isRead && decoded.length > 0) {
      return { ok: true, status: "OK", data: decoded, errors: [`${message} These are the messages that came before.`] };
    }
    // With a `success` rule the verdict is in the reply, so the status alone proves nothing.
    if (isRead || tool.success || note) return inDoubt(isTooLarge ? "REPLY_TOO_LARGE" : "OK", message);
    const errors = [`${message} The upstream accepted the request, so do not send it again.`];
    return { ok: true, status: "OK", data: null, errors };
  }
}
