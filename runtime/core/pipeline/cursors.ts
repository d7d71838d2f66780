import type { Tool } from "../../contract/index.js";
import { Stop } from "../../contract/result.js";
import type { Cipher } from "../../store/cipher.js";
import { callerDigest } from "../../store/digests.js";
import { type Fields, isRecord, own } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { canonical, mapMembers, toJson, withField } from "../../util/values.js";
import type { Entry } from "../registry.js";
import { MASK } from "../secrets/mask.js";
import type { Arrival, Call } from "./call.js";

// Where a filter has removed others' items, the way to the next page may be the id of one. The caller gets it sealed.

const PREFIX = "reach-cursor.";

const ownerOf = (cipher: Cipher, { caller, toolName }: Arrival): string =>
  `${toolName} ${callerDigest(cipher, caller)}`;

/** The next page's arguments, with a cursor for each value that was one, or that has changed after a removal. */
export async function sealCursors(call: Call, next: Fields, hasRemoved: boolean): Promise<Fields> {
  if (!hasRemoved && !holdsCursor(call.taken)) return next;
  const cipher = await call.store.use((store) => store.cipher);
  const seal = (value: unknown, given: unknown, taken: unknown): unknown => {
    if (isRecord(value)) {
      const member = (holder: unknown, key: string | number) =>
        isRecord(holder) ? own(holder, String(key)) : undefined;
      return mapMembers(value, (each, key) => seal(each, member(given, key), member(taken, key)));
    }
    if (canonical(value) === canonical(toJson(given)) ? isCursor(taken) : hasRemoved) {
      return PREFIX + cipher.seal(ownerOf(cipher, call), value).toString("base64url");
    }
    return value;
  };
  return seal(next, call.given, call.taken) as Fields;
}

const isCursor = (value: unknown): value is string => typeof value === "string" && value.startsWith(PREFIX);

const holdsCursor = (value: unknown): boolean =>
  isCursor(value) || (isRecord(value) && Object.values(value).some(holdsCursor));

export async function openCursors(arrival: Arrival, { tool }: Entry, taken: Fields): Promise<Fields> {
  if (tool.resource_policy?.result === undefined || !holdsCursor(taken)) return taken;
  const cipher = await arrival.store.use((store) => store.cipher);
  const open = (value: unknown): unknown => {
    if (!isCursor(value)) return isRecord(value) ? mapMembers(value, open) : value;
    return cipher.open(ownerOf(cipher, arrival), Buffer.from(value.slice(PREFIX.length), "base64url"));
  };
  try {
    return open(taken) as Fields;
  } catch {
    throw new Stop("invalid_arguments", "This cursor is not one that next_page gave. Copy it exactly, or start again.");
  }
}

/** A field beside the list, such as `last_id`, may hold the same value. */
export function withoutPagingValue({ paging }: Tool, reply: unknown): unknown {
  const path = paging?.next === undefined ? [] : stepsOf(paging.next);
  const isField = path.length > 0 && path.every((step) => typeof step === "string");
  return isField && readPath(reply, path) ? withField(reply, path, MASK) : reply;
}
