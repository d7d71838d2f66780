import { DEFAULT_MAX_INPUT_BYTES, foldSchema } from "../../runtime/contract/schema/fold.js";
import { type Place, placeOf } from "../../runtime/contract/schema/place.js";
import { EACH, formatPath, type Step } from "../../runtime/util/path.js";
import { grouped } from "../support/util.js";
import type { Check } from "./check.js";
import { paramKey } from "./parameters.js";

const MAX_ARGUMENTS = 25;
const MAX_RESULT_VALUES = 50;
/** How many items a list is taken to have. */
const LIST_LENGTH = 4;
const TELLING = /^(id|number|key|name|title|status|state|type|created_?at)$/i;

export const checkInputSize: Check = (built) => {
  const { input, max_input_bytes: limit = DEFAULT_MAX_INPUT_BYTES } = built.tool;
  const names = Object.keys(input.properties);
  // Folding adds a note to the description, which is how to tell that it happened.
  const isFolded = foldSchema(input, built.table, limit).description !== input.description;
  if (!isFolded && names.length <= MAX_ARGUMENTS) return [];
  const message = isFolded
    ? `Its input schema is over ${grouped(limit)} bytes, so a model sees only part of it.`
    : `It has ${names.length} arguments, and a model pays for each on every turn.`;

  const root = placeOf(input, built.table);
  const needed = (place: Place, key: string, depth: number): string[] => {
    const required = place.facets[0]?.required ?? [];
    const chosen =
      required.length > 0 ? required : [...place.fields].filter((one) => isPlain(place.child(one))).slice(0, 3);
    return depth < 3 && chosen.length > 0
      ? chosen.flatMap((one) => needed(place.child(one), `${key}.${one}`, depth + 1))
      : [key];
  };
  const optional = names.filter((name) => !input.required?.includes(name) && isPlain(root.child(name))).slice(0, 3);
  const kept = [...(input.required ?? []), ...optional];
  const expose = (kept.length > 0 ? kept : names.slice(0, 1)).flatMap((name) =>
    needed(root.child(name), paramKey(built, name), 0),
  );
  return [{ rule: "input-large", message, fix: { expose } }];
};

const isPlain = (place: Place): boolean => place.fields.size === 0 && !place.has("array") && !place.has("object");

/** Whether a reply is likely to hold many values. It stops counting there, so cycles do no harm. */
function isLarge(root: Place): boolean {
  const pending: [Place, weight: number, depth: number][] = [[root, 1, 0]];
  let values = 0;
  for (const [place, weight, depth] of pending) {
    values += place.fields.size * weight;
    if (values > MAX_RESULT_VALUES) return true;
    if (depth > 4) continue;
    if (place.has("array")) pending.push([place.child(EACH), weight * LIST_LENGTH, depth + 1]);
    for (const field of place.fields) pending.push([place.child(field), weight, depth + 1]);
  }
  return false;
}

/** A few paths that say what a reply is about, through an envelope if there is one. */
function tellingPaths(start: Place, above: readonly Step[] = []): string[] {
  const isList = start.fields.size === 0 && start.has("array");
  const place = isList ? start.child(EACH) : start;
  const path: readonly Step[] = isList && above.length > 0 ? [...above, EACH] : above;
  const fields = [...place.fields];
  const plain = fields.filter((field) => isPlain(place.child(field)));
  const telling = plain.filter((field) => TELLING.test(field));
  const inner = fields.find((field) => !plain.includes(field) && isLarge(place.child(field)));
  if (telling.length === 0 && inner !== undefined && above.length < 6) {
    const below = tellingPaths(place.child(inner), [...path, inner]);
    if (below.length > 0) return below;
  }
  const chosen = [...new Set([...telling, ...plain, ...(plain.length > 0 ? [] : fields)])].slice(0, 5);
  return chosen.map((field) => formatPath([...path, field]));
}

export const checkResultSize: Check = ({ tool, table, settings }) => {
  const reply = placeOf(tool.output ?? {}, table);
  if (tool.result_shape || settings.values.response_mode || !isLarge(reply)) return [];
  const message = `Its reply is likely to hold over ${MAX_RESULT_VALUES} values, and all of them reach the model.`;
  return [{ rule: "result-large", message, fix: { result_shape: tellingPaths(reply) } }];
};
