import { isSameCaller } from "../contract/caller.js";
import { type Cut, Stop } from "../contract/result.js";
import { mainCuts, maxReturnBytes } from "../core/pipeline/cap.js";
import { permit } from "../core/pipeline/permissions.js";
import { fitValue } from "../core/results/fit.js";
import { missingNote, selectPaths } from "../core/results/select.js";
import { isRecord } from "../util/json.js";
import { EACH, formatPath, parsePath, readPath, type Step } from "../util/path.js";
import { cached, jsonBytes } from "../util/values.js";
import { builtin, pathArgument, SELECT, selectArgument } from "./builtin.js";
import { type StoredResult, StoredResults } from "./stored-results.js";

/** Room for the envelope, and for `next_page`. */
const ENVELOPE_BYTES = 260;
const MIN_VALUE_BYTES = 200;

export const readResult = (results = new StoredResults()) =>
  builtin<{ call_id: string; path?: string; offset?: number; select?: string[] }>({
    name: "read_result",
    description: "Read the rest of a result that was truncated, without calling its tool again.",
    input: {
      type: "object",
      properties: {
        call_id: { type: "string", description: "The call_id of the truncated result." },
        path: { type: "string", maxLength: 1000, description: "A path from its cuts, such as items or items[0].body." },
        offset: { type: "integer", minimum: 0, description: "The first item, character or field to give." },
        select: SELECT,
      },
      required: ["call_id"],
    },
    paging: { param: "offset", next: "next_offset" },
    // It fits its reply to the limit of the tool whose result it reads.
    max_return_bytes: Number.MAX_SAFE_INTEGER,
    async run({ call_id, path, offset = 0, select }, { services, registry, context, caller, signal, trail }) {
      const stored = await results.find(await services.store.open(signal), call_id, signal);
      const entry = stored && registry.get(stored.tool);
      // Another's result and one that never existed look the same.
      if (!entry || !isSameCaller(stored.caller, caller)) {
        throw new Stop("denied", "You have no stored result with this call_id. Call its tool again.").by(
          "read_result:owner",
        );
      }
      permit(services, entry, context);
      trail.sensitive = stored.sensitive;

      const steps = pathArgument(path);
      const { value, errors } = selectedAt(stored, steps, selectArgument(select));
      if (value === undefined) {
        throw new Stop("invalid_arguments", "The result has nothing at this path. Use one of the paths in its cuts.");
      }
      const maxBytes = entry.builtin ? maxReturnBytes(undefined) : maxReturnBytes(entry.tool);
      // The arguments come back in `next_page`.
      const room = maxBytes - ENVELOPE_BYTES - jsonBytes(path ?? "") - (select ? jsonBytes([select, errors]) + 20 : 0);
      return { ...pageOf(value, steps, offset, room), errors };
    },
  });

/** Each stored result's latest selection, so that its pages cost no more than it does. */
const selections = new WeakMap<StoredResult, { key: string; value: unknown; errors?: string[] }>();

/** The value at a path, with what this call selects, or else with what the first one did. */
function selectedAt(stored: StoredResult, steps: readonly Step[], given: readonly string[] | undefined) {
  const at = (data: unknown) => (steps.includes(EACH) ? undefined : readPath(data, steps));
  const paths = (given ?? stored.select)?.map(parsePath);
  if (paths === undefined) return { value: at(stored.data), errors: undefined };
  const key = JSON.stringify([formatPath(steps), given]);
  const kept = selections.get(stored);
  if (kept?.key === key) return kept;

  const [whole, fromRoot] = [at(stored.data), selectPaths(stored.data, paths)];
  // A model may write its paths from the root, or from the place that it reads.
  const fromHere = given && steps.length > 0 ? selectPaths(whole, paths) : undefined;
  const isFromHere =
    fromHere && (at(fromRoot.value) === undefined || fromHere.missing.length < fromRoot.missing.length);
  const { value, missing } = isFromHere ? fromHere : { ...fromRoot, value: at(fromRoot.value) };
  const selection = { key, value, errors: given && missing.length > 0 ? [missingNote(whole, missing)] : undefined };
  selections.set(stored, selection);
  return selection;
}

const fieldsOf = new WeakMap<object, [string, unknown][]>();

/** The members from `offset` on, until they have this many bytes, and one more. */
function leading(members: readonly unknown[], offset: number, bytes: number): unknown[] {
  let end = offset;
  for (let left = bytes; left > 0 && end < members.length; end++) left -= jsonBytes(members[end]);
  return members.slice(offset, end + 1);
}

function pageOf(whole: unknown, steps: readonly Step[], offset: number, maxBytes: number) {
  const path = formatPath(steps);
  const members = isRecord(whole) ? cached(fieldsOf, whole, () => Object.entries(whole)) : whole;
  if (typeof members !== "string" && !Array.isArray(members)) return { path, value: whole };
  const total = members.length;
  // More than a page holds, so that it is cut wherever something follows.
  const enough = Math.max(maxBytes, MIN_VALUE_BYTES) * 2;
  const part = typeof members === "string" ? members.slice(offset, offset + enough) : leading(members, offset, enough);
  const rest = isRecord(whole) ? Object.fromEntries(part as [string, unknown][]) : part;

  for (let room = maxBytes; ; ) {
    const { value, cuts } = fitValue(rest, Math.max(room, MIN_VALUE_BYTES), { path: steps, offset });
    const own: Cut | undefined = cuts.find((cut) => cut.path === path);
    const inner = mainCuts(cuts.filter((cut) => cut !== own));
    const next_offset = own && offset + Math.max(own.kept, 1);
    const more_cuts = cuts.length - inner.length - (own ? 1 : 0) || undefined;
    const page = { path, offset, total, value, next_offset, cuts: inner.length > 0 ? inner : undefined, more_cuts };
    const excess = jsonBytes(page) - maxBytes;
    if (excess <= 0 || room <= MIN_VALUE_BYTES) return page;
    room = jsonBytes(value) - excess;
  }
}
