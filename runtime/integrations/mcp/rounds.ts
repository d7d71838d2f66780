import type { InputRequiredResult, ServerContext } from "@modelcontextprotocol/server";

// A script can come to any number of questions. After 8 or 10 in one call the SDKs throw, which would hide its writes
// from the model. So a request's state starts with their count. It is not signed: a client can only mislead itself.

export const MAX_ROUNDS = 6;

const COUNT = /^(\d{1,2})~/;

/** How many questions this call has been through. */
export const roundsOf = ({ mcpReq }: ServerContext): number =>
  Number(COUNT.exec(mcpReq.requestState<string>() ?? "")?.[1] ?? 0);

/** The state of the question that this request comes back from. */
export const stateOf = ({ mcpReq }: ServerContext): string | undefined =>
  mcpReq.requestState<string>()?.replace(COUNT, "");

export const counted = (question: InputRequiredResult, served: ServerContext): InputRequiredResult => ({
  ...question,
  requestState: `${roundsOf(served) + 1}~${question.requestState}`,
});
