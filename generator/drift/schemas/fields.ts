import type { Schema } from "../../../runtime/contract/index.js";
import { listOf } from "../../../runtime/util/text.js";
import { sample, unique } from "../../support/util.js";
import type { Difference } from "./difference.js";
import { type Form, fieldsOf, isClosed, requiredOf, typeName, type Value } from "./forms.js";
import type { Values } from "./values.js";

export function typesIn({ forms }: Value): string {
  if (!forms) return "any";
  const names = unique(forms.map(typeName)).sort();
  return [...names.filter((name) => name !== "null"), ...names.filter((name) => name === "null")].join(" or ");
}

/** One finding for an object that has nothing in common with the old one, instead of one for each field. */
export function replacement(before: Form, after: Form): Difference | undefined {
  const [old, now] = [[...fieldsOf(before).keys()].sort(), [...fieldsOf(after).keys()].sort()];
  if (Math.min(old.length, now.length) < 3 || old.some((name) => fieldsOf(after).has(name))) return undefined;
  const text = `changed from an object with ${sample(old)} to one with ${sample(now)}`;
  return { kind: "type-changed", text, before: old, after: now };
}

/** Lost fields that a new field now holds, as when a reply gains an envelope or a flat body becomes a union. */
function moveInto(name: string, value: Value, lost: ReadonlySet<string>): [Difference, string[]] | undefined {
  const objects = (value.forms ?? []).filter((form) => form.kind === "object");
  const moved = [...lost].filter((field) => objects.some((form) => fieldsOf(form).has(field))).sort();
  // One name in common, such as `id`, may be chance.
  if (moved.length < (name === "body" ? 1 : 2)) return undefined;
  const union =
    objects.length > 1 ? `, which must match ${value.exclusive ? "exactly " : ""}one of ${objects.length} forms` : "";
  const text = `now has ${listOf(moved, "and")} inside "${name}"${union}`;
  return [{ kind: "field-moved", text, before: moved, after: name }, moved];
}

/** A reply is not meant to have such a field, so nothing relies on it. */
const isWriteOnly = (parts: readonly Schema[] = []): boolean => parts.some(({ writeOnly }) => writeOnly);

/** Which fields came, went, or changed in whether they must be there. */
export function compareFields(before: Form, after: Form, oldValues: Values, newValues: Values): Difference[] {
  const found: Difference[] = [];
  const [oldFields, newFields] = [fieldsOf(before), fieldsOf(after)];
  const [wasRequired, isRequired] = [requiredOf(before), requiredOf(after)];
  const lost = new Set(
    [...oldFields.keys()].filter((name) => !newFields.has(name) && !isWriteOnly(oldFields.get(name))),
  );

  for (const [step, parts] of newFields) {
    const [was, is] = [wasRequired, isRequired].map((names) => (names.has(step) ? "required" : "optional"));
    if (oldFields.has(step)) {
      if (isWriteOnly(parts) && !isWriteOnly(oldFields.get(step)))
        found.push({ kind: "field-removed", step, text: "is now write-only, so no reply should have it" });
      const kind = is === "required" ? "became-required" : "became-optional";
      if (was !== is) found.push({ kind, step, text: `was ${was} and is now ${is}`, before: was, after: is });
      continue;
    }
    if (isWriteOnly(parts)) continue;
    const value = newValues.of(parts);
    const [move, moved = []] = moveInto(step, value, lost) ?? [];
    for (const name of moved) lost.delete(name);
    const kind = is === "required" ? "required-field-added" : "field-added";
    found.push(move ?? { kind, step, text: `(${typesIn(value)}, ${is}) was added`, after: typesIn(value) });
  }
  for (const step of lost) {
    const type = typesIn(oldValues.of(oldFields.get(step) ?? []));
    found.push({ kind: "field-removed", step, text: `(${type}) was removed`, before: type });
  }
  if (isClosed(after) && !isClosed(before))
    found.push({ kind: "closed", text: "can no longer have undeclared fields" });
  if (isClosed(before) && !isClosed(after)) found.push({ kind: "opened", text: "can now have undeclared fields" });
  return found;
}
