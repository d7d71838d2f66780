import { isSameCaller } from "../contract/caller.js";
import { type Cut, Stop } from "../contract/result.js";
import { mainCuts, maxReturnBytes } from "../core/pipeline/cap.js";
import { permit } from "../core/pipeline/permissions.js";
import { fitValue } from "../core/results/fit.js";
import { isRecord } from "../util/json.js";
import { EACH, formatPath, readPath, type Step } from "../util/path.js";
import { cached, jsonBytes } from "../util/values.js";
import { builtin, pathArgument } from "./builtin.js";
import { StoredResults } from "./stored-results.js";

/** Room for the envelope, and for `next_page`. */
const ENVELOPE_BYTES = 260;
const MIN_VALUE_BYTES = 200;

export const readResult = (results = new StoredResults()) =>
  builtin<{ call_id: string; path?: string; offset?: number }>({
    name: "read_result",
    description: "Read the rest of a result that was truncated, without calling its tool again.",
    input: {
      type: "object",
      properties: {
        call_id: { type: "string", description: "The call_id of the truncated result." },
        path: { type: "string", maxLength: 1000, description: "A path from its cuts, such as items or items[0].body." },
        offset: { type: "integer", minimum: 0, description: "The first item, character or field to give." },
      },
      required: ["call_id"],
    },
    paging: { param: "offset", next: "next_offset" },
    // It fits its reply to the limit of the tool whose result it reads.
    max_return_bytes: Number.MAX_SAFE_INTEGER,
    async run({ call_id, path, offset = 0 }, { services, registry, context, caller, signal }) {
      const stored = await results.find(await services.store.open(signal), call_id, signal);
      const entry = stored && registry.get(stored.tool);
      // Another's result and one that never existed look the same.
      if (!entry || !isSameCaller(stored.caller, caller)) {
        throw new Stop("denied", "You have no stored result with this call_id. Call its tool again.").by(
          "read_result:owner",
        );
      }
      permit(services, entry, context);

      const steps = pathArgument(path);
      const value = steps.includes(EACH) ? undefined : readPath(stored.data, steps);
      if (value === undefined) {
        throw new Stop("invalid_arguments", "The result has nothing at this path. Use one of the paths in its cuts.");
      }
      const maxBytes = entry.builtin ? maxReturnBytes(undefined) : maxReturnBytes(entry.tool);
      return pageOf(value, steps, offset, maxBytes - ENVELOPE_BYTES - jsonBytes(path ?? ""));
    },
  });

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
