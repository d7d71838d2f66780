import type { Tool } from "../../contract/index.js";
import type { CallResult, Cut, Failed, Succeeded } from "../../contract/result.js";
import { EACH, formatPath, parsePath, readPath } from "../../util/path.js";
import { clip } from "../../util/text.js";
import { jsonBytes } from "../../util/values.js";
import { fitValue } from "../results/fit.js";
import { fieldsIn } from "../results/select.js";

const DEFAULT_MAX_RETURN_BYTES = 16_384;
/** Data keeps this much room, however large the rest of the result is. */
const MIN_DATA_BYTES = 200;
const MAX_CUTS = 8;

export const maxReturnBytes = (tool: Tool | undefined): number => tool?.max_return_bytes ?? DEFAULT_MAX_RETURN_BYTES;

/** A result for a model: as JSON it has at most `maxBytes`, and it says what was cut. */
export function capResult(result: CallResult, maxBytes: number): CallResult {
  if (jsonBytes(result) <= maxBytes) return result;
  return result.ok ? capSuccess(result, maxBytes) : capFailure(result, maxBytes);
}

const SUMMARY_NOTE =
  "data is a model's summary, which leaves things out. For the whole result call read_result with this call_id.";

/** A result with a summary in place of its data. */
export const summarized = (result: Succeeded, summary: string): Succeeded => ({
  ...result,
  data: summary,
  truncated: { message: SUMMARY_NOTE, cuts: [] },
});

function capSuccess({ summary, ...whole }: Succeeded, maxBytes: number): Succeeded {
  const short = summary === undefined ? undefined : summarized(whole, summary);
  if (short && jsonBytes(short) <= maxBytes) return short;
  const result = whole.errors ? { ...whole, errors: fitErrors(whole.errors, maxBytes / 4) } : whole;
  const paging = result.next_page ? " Do that before next_page, which starts after all of it." : "";
  let room = maxBytes - jsonBytes({ ...result, data: 0 });
  for (;;) {
    const { value, cuts } = fitValue(result.data, Math.max(room, MIN_DATA_BYTES), { tails: true });
    if (cuts.length === 0) return result;
    const unlisted = cuts.length > MAX_CUTS ? `, in ${cuts.length} places` : "";
    const main = mainCuts(cuts);
    const fields = selectable(result.data, main, maxBytes / 8);
    const selecting = fields ? " To get more items at once, also give select with the fields that you need." : "";
    const message = `Cut to fit${unlisted}. For the rest call read_result with this call_id, a path, and kept as offset.${selecting}${paging}`;
    const capped = { ...result, data: value, truncated: { message, cuts: main, ...(fields && { fields }) } };
    const excess = jsonBytes(capped) - maxBytes;
    if (excess <= 0 || room <= MIN_DATA_BYTES) return capped;
    room = jsonBytes(value) - excess;
  }
}

/** The paths of the fields in the first list of objects that was cut, unless they take too much room themselves. */
function selectable(data: unknown, cuts: readonly Cut[], maxBytes: number): string[] | undefined {
  for (const { path } of cuts) {
    const steps = path ? parsePath(path) : [];
    const list = readPath(data, steps);
    const names = Array.isArray(list) ? fieldsIn(list) : [];
    const fields = names.map((name) => formatPath(path ? [...steps, EACH, name] : [name]));
    if (fields.length > 1) return jsonBytes(fields) <= maxBytes ? fields : undefined;
  }
  return undefined;
}

/** The cuts nearest the root, which a reader meets first. */
export const mainCuts = (cuts: readonly Cut[]): Cut[] =>
  cuts.toSorted((a, b) => a.path.length - b.path.length).slice(0, MAX_CUTS);

function fitErrors(errors: readonly string[], maxBytes: number): readonly string[] {
  const kept = fitValue(errors, Math.max(maxBytes, MIN_DATA_BYTES)).value as string[];
  return kept.length < errors.length ? [...kept, `There are ${errors.length - kept.length} more errors.`] : kept;
}

function capFailure(result: Failed, maxBytes: number): Failed {
  const { details, previous, ...rest } = result.error;
  const error = { ...rest, message: clip(rest.message, Math.max(maxBytes / 4, 1000)) };
  const room = Math.max(maxBytes - jsonBytes({ ...result, error }) - '"previous":,'.length, MIN_DATA_BYTES);
  if (previous !== undefined) return { ...result, error: { ...error, previous: capResult(previous, room) } };
  return { ...result, error: details === undefined ? error : { ...error, details: fitValue(details, room).value } };
}
