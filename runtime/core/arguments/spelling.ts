import type { Place } from "../../contract/schema/place.js";
import { hasMembers, Numeral, own } from "../../util/json.js";
import { isJsonNumeral } from "../../util/lossless.js";
import { mapMembers } from "../../util/values.js";

/** The checked value, with a Numeral for each number that `written` spells in another way than JSON would. */
export function withSpelling(place: Place, checked: unknown, written: unknown): unknown {
  if (checked === written) return checked;
  if (typeof checked === "number" && typeof written === "string") {
    const isSpelling = isJsonNumeral(written) && Number(written) === checked && written !== String(checked);
    return isSpelling && place.has("number") ? new Numeral(written) : checked;
  }
  if (!hasMembers(written)) return checked;
  return mapMembers(checked, (member, key) =>
    withSpelling(place.child(key), member, own(Object(written), String(key))),
  );
}

/** The value with each Numeral as a plain number or as text. */
export function withoutNumerals<T>(value: T, plain: typeof Number | typeof String): T {
  return (
    value instanceof Numeral ? plain(String(value)) : mapMembers(value, (one) => withoutNumerals(one, plain))
  ) as T;
}
