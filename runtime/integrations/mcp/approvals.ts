import { timingSafeEqual } from "node:crypto";
import {
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { callerOf } from "../../contract/caller.js";
import type { Failed } from "../../contract/result.js";
import { type ApprovalRequest, MAX_TIMES } from "../../core/operator/approvals.js";
import type { InvokeRequest } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { formatRevealed, plain } from "../../util/display.js";
import { stateOf } from "./rounds.js";

const QUESTION = "approval";

/** `again` asks whether a write that has succeeded is wanted a second time. */
type Kind = "once" | "again";

/** Each form has a required field, because some clients accept a form without one by themselves. */
const FIELDS = {
  once: { name: "approve", title: "Allow this call", several: "Allow all these calls" },
  again: { name: "again", title: "Send it a second time", several: "Send them all a second time" },
};

/** A script's loop would ask for each of its writes. */
const TIMES = {
  type: "integer" as const,
  title: "Also allow this many further calls of the same tool in this script",
  minimum: 0,
  maximum: MAX_TIMES,
  default: 0,
};

const formOf = (
  { name, title, several }: (typeof FIELDS)[Kind],
  { run_id, grantable, writes = [] }: ApprovalRequest,
) => ({
  type: "object" as const,
  properties: {
    [name]: { type: "boolean" as const, title: writes.length > 1 ? several : title },
    ...(run_id && grantable && { times: TIMES }),
  },
  required: [name],
});

/** Binds the caller and the call. Expiry and single use are those of the stored approval. */
async function stateFor(reach: Reach, request: InvokeRequest, id: string, kind: string): Promise<string> {
  const { tool_name, arguments: args = {}, context = {} } = request;
  return [id, kind, await reach.sign(["mcp", id, kind, callerOf(context), tool_name, args])].join(".");
}

/** The question for the user, if this result waits for their yes alone. */
export async function questionFor(
  reach: Reach,
  request: InvokeRequest,
  { error, call_id }: Failed,
): Promise<InputRequiredResult | undefined> {
  const approval = error.approval_id === undefined ? undefined : await reach.approval(error.approval_id);
  if (approval?.kind !== "confirm") return undefined;
  const kind: Kind = error.code === "repeated_call" ? "again" : "once";
  // The first repeat is most likely a resend after a broken stream, which only wants the result.
  if (kind === "again" && approval.call_id === call_id) return undefined;
  const message = [
    plain(approval.reason),
    ...(approval.writes ?? [approval]).flatMap(({ tool, api, operation, arguments: args }) => [
      plain(`Allow ${tool} (${api}: ${operation}) with these arguments?`),
      formatRevealed(args),
    ]),
  ].join("\n\n");
  return inputRequired({
    inputRequests: { [QUESTION]: inputRequired.elicit({ message, requestedSchema: formOf(FIELDS[kind], approval) }) },
    requestState: await stateFor(reach, request, approval.approval_id, kind),
  });
}

/** Records the user's answer, if the request brings one. Gives the approval's id if that question is not to be put again. */
export async function takeAnswer(
  reach: Reach,
  request: InvokeRequest,
  served: ServerContext,
): Promise<string | undefined> {
  const state = stateOf(served);
  // An answer that comes with no state is to no question of ours.
  if (state === undefined) return undefined;
  const [id = "", kind = ""] = state.split(".");
  const [given, expected] = [Buffer.from(state), Buffer.from(await stateFor(reach, request, id, kind))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      "This requestState was not made for this caller and call.",
    );
  }
  const answer = inputResponse(served.mcpReq.inputResponses, QUESTION);
  if (answer.kind !== "elicit") return undefined;
  const { context = {} } = request;
  const field = FIELDS[kind === "once" ? kind : "again"];
  const content = answer.action === "accept" ? answer.content : undefined;
  const choice = content?.[field.name];
  if (choice === true) {
    const decision = await reach.approve(id, context, { times: Number(content?.times ?? 0) });
    return decision.ok || (await reach.approval(id))?.state !== "expired" ? id : undefined;
  }
  if ((answer.action === "decline" || choice === false) && kind === "once") await reach.reject(id, context);
  return id;
}

/** Says how an approval is given when the client does not ask for it, or asks for it only in the next call. */
export function withAdvice(result: Failed, asksNext = false): Failed {
  const { message, approval_id } = result.error;
  if (approval_id === undefined) return result;
  const advice = asksNext
    ? "That call puts the question to the user, so make it now."
    : `Only a person may approve it, never you. They run: reach approvals approve ${approval_id}`;
  return { ...result, error: { ...result.error, message: `${message} ${advice}` } };
}
