import type { Output } from "../../contract/result.js";
import { placeOf } from "../../contract/schema/place.js";
import { shapeOf } from "../../contract/shape.js";
import type { Answer } from "../../contract/transport.js";
import { findDrift } from "../audit/drift.js";
import { decodeReply, reachesBytes } from "../results/bytes.js";
import { nextPage } from "../results/paging.js";
import { applyShape, shapeMisses } from "../results/shape.js";
import type { Call } from "./call.js";
import type { ReplyFilter } from "./ownership.js";
import { withoutCredentials } from "./record.js";
import { withSummary } from "./summary.js";

/** What the caller gets of an answer. */
export async function outputOf(call: Call, answer: Answer, filter: ReplyFilter | undefined): Promise<Output> {
  const { tool, api, trail } = call;
  trail.enter("shape");
  try {
    const drift =
      tool.output && !answer.beside?.status ? findDrift(placeOf(tool.output, api.schemas), answer.data) : [];
    if (drift.length > 0) trail.drift = drift;
    const output = shape(call, answer, filter ? await filter(answer.data) : answer.data);
    return tool.response_mode === "summary" && call.fromModel ? await withSummary(call, output) : output;
  } catch (error) {
    if (tool.effect === "read") throw error;
    // An error here would have the write sent again.
    return { data: null, errors: ["The write was applied, but its reply cannot be shown."] };
  }
}

function shape(call: Call, answer: Answer, data: unknown): Output {
  const schema = call.tool.output;
  const fields = shapeOf(call.tool);
  const table = call.api.schemas;
  // Base64 may have hidden a credential from the first look at the reply.
  const decoded =
    schema && reachesBytes(schema, table) ? withoutCredentials(call, decodeReply(placeOf(schema, table), data)) : data;
  const output: Output = { data: fields ? applyShape(fields, decoded) : decoded, ...answer.beside };
  const { next_page, error } = nextPage(call, call.given, answer);
  const errors = [...(answer.errors ?? []), fields && shapeMisses(fields, decoded), error].filter(
    (one) => one !== undefined,
  );
  if (errors.length > 0) output.errors = errors;
  if (next_page) output.next_page = next_page;
  return output;
}
