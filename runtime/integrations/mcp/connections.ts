import {
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { apiOfLink } from "../../auth/connections/link.js";
import type { Context } from "../../contract/context.js";
import type { Failed } from "../../contract/result.js";
import type { Reach } from "../../reach.js";
import { pause } from "../../util/signals.js";
import { stateOf } from "./rounds.js";

const QUESTION = "connect";
const MAX_WAIT_MS = 300_000;
const POLL_MS = 500;

/** The API, and when it was last connected. It is not signed: all that it decides is whether its own sender waits. */
const STATE = /^connect\/([^/]*)\/([^/]*)$/;

async function connectedAt(reach: Reach, context: Context, api: string): Promise<string> {
  return (await reach.connections.list(context)).find((one) => one.api === api)?.connected_at ?? "";
}

/** Has the client open the link, if this result has one. */
export async function linkFor(
  reach: Reach,
  context: Context,
  { error }: Failed,
): Promise<InputRequiredResult | undefined> {
  const { connect_url: url } = error;
  if (url === undefined) return undefined;
  const api = apiOfLink(url);
  return inputRequired({
    inputRequests: { [QUESTION]: inputRequired.elicitUrl({ message: `Connect your ${api} account to go on.`, url }) },
    requestState: `connect/${api}/${await connectedAt(reach, context, api)}`,
  });
}

/** Whether the request comes back from a link. */
export const followsLink = (served: ServerContext): boolean => STATE.test(stateOf(served) ?? "");

/** A client accepts a link when it opens it, long before the user is through. Asking again would open it again and again. */
export async function awaitConnection(reach: Reach, context: Context, served: ServerContext): Promise<void> {
  const { mcpReq } = served;
  const [, api, before] = STATE.exec(stateOf(served) ?? "") ?? [];
  if (api === undefined) return;
  const answer = inputResponse(mcpReq.inputResponses, QUESTION);
  if (answer.kind !== "elicit" || answer.action !== "accept") return;
  const deadline = Date.now() + MAX_WAIT_MS;
  while (!mcpReq.signal.aborted && Date.now() < deadline && (await connectedAt(reach, context, api)) === before) {
    await pause(POLL_MS, mcpReq.signal);
  }
}
