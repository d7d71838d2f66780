import { checkerFor } from "../arguments/checker.js";
import { takeArguments } from "../arguments/intake.js";
import type { Output } from "../result.js";
import { decodeReply, reachesBytes } from "../results/bytes.js";
import { nextArguments } from "../results/paging.js";
import { applyShape } from "../results/shape.js";
import { placeOf } from "../schema/place.js";
import type { Answer } from "../transport.js";
import { canonical, toJson } from "../values.js";
import type { Call, Fields } from "./call.js";

/** What the caller gets of an answer. `data` is the part of its data that they may see. */
export function outputOf(call: Call, answer: Answer, data: unknown): Output {
  const { output: schema, result_shape: shape, response_mode: mode } = call.tool;
  const table = call.api.schemas;
  const decoded = schema && reachesBytes(schema, table) ? decodeReply(placeOf(schema, table), data) : data;
  const output: Output = { data: shape && mode !== "full" ? applyShape(shape, decoded) : decoded };
  if (answer.errors?.length) output.errors = answer.errors;
  const next = nextPage(call, answer);
  if (next) output.next_page = next;
  return output;
}

function nextPage({ tool, api, input, given }: Call, answer: Answer): Fields | undefined {
  const changed = nextArguments(tool, placeOf(input, api.schemas), given, answer);
  if (changed === undefined) return undefined;
  const next = toJson(checkerFor(api.schemas).check(input, takeArguments(changed)).value as Fields);
  return canonical(next) === canonical(toJson(given)) ? undefined : next;
}
