import { type Place, placeOf } from "../../runtime/contract/schema/place.js";
import { typesOf } from "../../runtime/contract/schema/schema.js";
import { formatPath, parsePath, type Step } from "../../runtime/util/path.js";
import { nearest } from "../../runtime/util/suggest.js";
import { words } from "../model/naming/words.js";
import { unique } from "../support/util.js";
import type { Member } from "./pairing.js";
import { entriesTo, type LostKey, pathOfEntry } from "./shapes.js";

/** A shape that meets a list is about its items. */
const inItems = (place: Place, next: Step | undefined): Place =>
  typeof next === "string" && place.fields.size === 0 && place.has("array") ? place.child(0) : place;

const walk = (place: Place, steps: readonly Step[]): Place =>
  steps.reduce((at: Place, step) => inItems(at, step).child(step), place);

const typesAt = (place: Place): string =>
  String(unique(place.facets.flatMap(typesOf).filter((type) => type !== "null")).sort());

const descriptionAt = (place: Place): string | undefined => place.facets.find((one) => one.description)?.description;

/** The path that most likely took the place of a lost one: a new field that is like it, or its name elsewhere. */
export function successor(before: Member, after: Member, { keys, miss }: LostKey): string | undefined {
  const paths = entriesTo(after[0].result_shape, keys).map((entry) => parsePath(pathOfEntry(entry)));
  const rest = (paths.pop() ?? []).slice(miss.found.length + 1);
  const name = miss.step;
  if (typeof name !== "string") return undefined;
  const [old, now] = [before, after].map(([tool, api]) =>
    inItems(walk(placeOf(tool.output ?? {}, api.schemas), [...paths.flat(), ...miss.found]), name),
  ) as [Place, Place];

  const has = (place: Place, [step, ...below]: readonly Step[]): boolean =>
    step === undefined ||
    ((typeof step === "string" ? place.fields.has(step) : place.has("array")) && has(place.child(step), below));
  const fresh = [...now.fields].filter((field) => !old.fields.has(field));
  const lost = old.child(name);
  const renamed = fresh.filter((field) => has(now, [field, ...rest]));
  const alike = renamed.filter((field) => typesAt(now.child(field)) === typesAt(lost));
  const gone = [...old.fields].filter((field) => !now.fields.has(field));
  const sharesWord = (field: string): boolean => words(field).some((word) => words(name).includes(word));
  const only = (fields: string[]): string | undefined => (fields.length === 1 ? fields[0] : undefined);

  // `customer_name` may have become `customer.name`, and `total` may have become `amounts.total`.
  const moves = [...now.fields].flatMap((field) =>
    [...now.child(field).fields]
      .filter((inner) => inner === name || String([...words(field), ...words(inner)]) === String(words(name)))
      .map((inner) => [field, inner])
      .filter((steps) => has(now, [...steps, ...rest]) && !has(old, steps)),
  );
  const likely =
    only(alike.filter((one) => descriptionAt(lost) && descriptionAt(now.child(one)) === descriptionAt(lost))) ??
    nearest(name, alike) ??
    only(alike.filter(sharesWord));
  const field = likely ?? nearest(name, renamed) ?? (gone.length === 1 ? only(alike) : undefined);
  const steps = !likely && moves.length === 1 ? moves[0] : field && [field];
  return steps ? formatPath([...miss.found, ...steps, ...rest]) : undefined;
}
