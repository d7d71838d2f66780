import type { Output } from "../../contract/result.js";
import { decodeReply, reachesBytes } from "../../contract/schema/decode-bytes.js";
import { placeOf } from "../../contract/schema/place.js";
import { shapeOf } from "../../contract/shape.js";
import type { Answer } from "../../contract/transport.js";
import { findDrift } from "../../contract/validation/reply-drift.js";
import { nextPage } from "../results/paging.js";
import { applyShape, shapeMisses } from "../results/shape.js";
import { maskerFor } from "../secrets/mask.js";
import { visibleReply } from "../secrets/reply.js";
import type { Call } from "./call.js";
import { sealCursors, withoutPagingValue } from "./cursors.js";
import type { ReplyFilter } from "./ownership.js";
import { withSummary } from "./summary.js";

/** What the caller gets of an answer. */
export async function outputOf(call: Call, answer: Answer, filter: ReplyFilter | undefined): Promise<Output> {
  const { tool, api, trail } = call;
  try {
    const schema = answer.beside?.status ? undefined : tool.output;
    const drift = schema ? findDrift(placeOf(schema, api.schemas), answer.data) : [];
    if (drift.length > 0) trail.drift = drift;
    const { data, removed } = filter ? await filter(answer.data) : { data: answer.data, removed: 0 };
    const { errors: misses = [], ...views } = viewsOf(call, removed > 0 ? withoutPagingValue(tool, data) : data);
    const output: Output = { ...views, ...answer.beside };
    const { next_page, error } = nextPage(call, call.given, answer);
    const errors = [
      ...(answer.errors ? maskerFor(trail.sensitive)(answer.errors) : []),
      ...misses,
      ...(error ? [error] : []),
    ];
    if (errors.length > 0) output.errors = errors;
    const isCounted = tool.paging !== undefined && tool.paging.next === undefined;
    if (next_page)
      output.next_page = filter && !isCounted ? await sealCursors(call, next_page, removed > 0) : next_page;
    return tool.response_mode === "summary" && call.fromModel && !call.script && !call.select
      ? await withSummary(call, output)
      : output;
  } catch (error) {
    if (tool.effect === "read") throw error;
    // An error here would have the write sent again.
    return { data: null, errors: ["The write was applied, but its reply cannot be shown."] };
  }
}

/** The shaped reply: whole for code, and masked for a model where it has secrets. */
function viewsOf(call: Call, reply: unknown): Pick<Output, "data" | "masked_data" | "errors"> {
  const { tool, api, trail } = call;
  const shape = shapeOf(tool);
  const place = tool.output && reachesBytes(tool.output, api.schemas) && placeOf(tool.output, api.schemas);
  // Base64 may have hidden a credential from the first look at the reply.
  const decode = (data: unknown) => (place ? trail.withoutCredentials(decodeReply(place, data)) : data);
  const shaped = (data: unknown) => (shape ? applyShape(shape, data) : data);
  // A built-in tool gives only what a model may see.
  const visible = call.builtin ? { data: reply, secrets: [] } : visibleReply(call, reply, shape);
  trail.visibleReply = visible.data;
  const decoded = decode(reply);
  const miss = shape && shapeMisses(shape, decoded);
  return {
    data: shaped(decoded),
    ...(visible.secrets.length > 0 && { masked_data: shaped(decode(visible.data)) }),
    ...(miss && { errors: [miss] }),
  };
}
