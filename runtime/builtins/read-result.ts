import { idOf } from "../contract/context.js";
import { type Cut, Stop } from "../contract/result.js";
import { mainCuts, maxReturnBytes } from "../core/pipeline/cap.js";
import { permit } from "../core/pipeline/permissions.js";
import { fitValue } from "../core/results/fit.js";
import type { Services } from "../core/services.js";
import { findCall, type SealedCall } from "../store/calls.js";
import { isRecord } from "../util/json.js";
import { EACH, formatPath, readPath, type Step } from "../util/path.js";
import { jsonBytes } from "../util/values.js";
import { builtin, pathArgument } from "./builtin.js";

/** Room for the envelope, and for `next_page`. */
const ENVELOPE_BYTES = 260;
const MIN_VALUE_BYTES = 200;

export const readResult = (services: Services) =>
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
    async run({ call_id, path, offset = 0 }, { context }) {
      const { db, cipher } = await services.store.open();
      const row = await findCall(db, call_id);
      const stored = row && cipher.open<SealedCall>(row.id, row.sealed);
      const entry = row && services.registry.get(row.tool);
      const isTheirs =
        stored && stored.caller.app === idOf(context.app_id) && stored.caller.user === idOf(context.user_id);
      // Another's result and one that never existed look the same.
      if (!entry || !isTheirs || !stored.result?.ok || stored.parent_id !== undefined) {
        throw new Stop("denied", "You have no stored result with this call_id. Call its tool again.").by(
          "read_result:owner",
        );
      }
      permit(services, entry, context);

      const steps = pathArgument(path);
      const value = steps.includes(EACH) ? undefined : readPath(stored.result.data, steps);
      if (value === undefined) {
        throw new Stop("invalid_arguments", "The result has nothing at this path. Use one of the paths in its cuts.");
      }
      const maxBytes = entry.builtin ? maxReturnBytes(undefined) : maxReturnBytes(entry.tool);
      return pageOf(value, steps, offset, maxBytes - ENVELOPE_BYTES - jsonBytes(path ?? ""));
    },
  });

function pageOf(whole: unknown, steps: readonly Step[], offset: number, maxBytes: number) {
  const path = formatPath(steps);
  const members = isRecord(whole) ? Object.entries(whole) : whole;
  if (typeof members !== "string" && !Array.isArray(members)) return { path, value: whole };
  const total = members.length;
  const rest = isRecord(whole) ? Object.fromEntries(Object.entries(whole).slice(offset)) : members.slice(offset);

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
