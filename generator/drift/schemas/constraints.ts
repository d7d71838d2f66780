import { matches, withPatternBudget } from "../../../runtime/contract/validation/pattern.js";
import type { ChangeKind } from "../../config/drift-rules.js";
import { sample } from "../../support/util.js";
import { show } from "../change.js";
import { compareBounds } from "./bounds.js";
import { changed, type Difference } from "./difference.js";
import { enumOf, type Form, formatOf, typeName } from "./forms.js";
import { conditionKeys, type Prints } from "./prints.js";

/** Formats that refuse values. Others only describe them. */
const CHECKED_FORMATS = new Set(["date", "date-time", "uuid"]);
const WIDER_FORMATS = new Set(["int32 int64", "uint32 uint64", "uint32 int64", "float double"]);

function compareEnums(before: Form, after: Form): Difference[] {
  const [old, now] = [enumOf(before), enumOf(after)];
  const list = (keys: Iterable<string>): string => sample([...keys].sort());
  const sides = { before: old && [...old.values()], after: now && [...now.values()] };
  if (!old) return now ? [{ kind: "constraint-tightened", text: `is now one of ${list(now.keys())}`, ...sides }] : [];
  if (!now) return [{ kind: "constraint-loosened", text: `is no longer limited to ${list(old.keys())}`, ...sides }];
  const removed = [...old.keys()].filter((key) => !now.has(key)).sort();
  const added = [...now.keys()].filter((key) => !old.has(key)).sort();
  const found: Difference[] = [];
  if (removed.length > 0) {
    const lost = removed.map((key) => old.get(key));
    found.push({ kind: "enum-value-removed", text: `can no longer be ${list(removed)}`, before: lost });
  }
  if (added.length > 0) {
    const gained = added.map((key) => now.get(key));
    found.push({ kind: "enum-value-added", text: `can now also be ${list(added)}`, after: gained });
  }
  return found;
}

function formatKind(before: string | undefined, after: string | undefined): ChangeKind {
  if (before === undefined) return CHECKED_FORMATS.has(after ?? "") ? "constraint-tightened" : "constraint-changed";
  if (after === undefined) return CHECKED_FORMATS.has(before) ? "constraint-loosened" : "constraint-changed";
  if (WIDER_FORMATS.has(`${before} ${after}`)) return "constraint-loosened";
  return WIDER_FORMATS.has(`${after} ${before}`) ? "constraint-tightened" : "type-changed";
}

/** Whether a form's pattern refuses an example that fits the other. XML's dates and times are such patterns. */
function refusesExamples(form: Form, other: Form): boolean {
  const fits = ({ facets }: Form, text: string): boolean =>
    facets.every(({ pattern }) => !pattern || matches(pattern, text));
  const examples = other.facets.flatMap((facet) => facet.examples ?? []);
  try {
    return withPatternBudget(examples, () =>
      examples.some((example) => typeof example === "string" && fits(other, example) && !fits(form, example)),
    );
  } catch {
    // A pattern that takes too long proves nothing.
    return false;
  }
}

/** How two forms of one kind differ, apart from their fields and members. */
export function compareConstraints(before: Form, after: Form, prints: readonly [Prints, Prints]): Difference[] {
  const found = compareEnums(before, after);
  const [oldType, newType] = [typeName(before), typeName(after)];
  const [oldFormat, newFormat] = [formatOf(before), formatOf(after)];
  // A change between integer and number is reported as a change of type, so its new format is not reported too.
  if (oldType !== newType && found.length === 0) {
    found.push(changed(newType === "integer" ? "type-narrowed" : "type-widened", "type", oldType, newType));
  } else if (oldFormat !== newFormat) {
    found.push(changed(formatKind(oldFormat, newFormat), "format", oldFormat, newFormat));
  }
  found.push(...compareBounds(before, after));

  for (const key of conditionKeys(before)) {
    const [old, now] = [prints[0].condition(before, key), prints[1].condition(after, key)];
    const [gained, lost] = [now.some((one) => !old.includes(one)), old.some((one) => !now.includes(one))];
    if (!gained && !lost) continue;
    const written = ({ facets }: Form): string | undefined =>
      facets.flatMap((facet) => (facet[key] ? show(facet[key]) : [])).join(" and ") || undefined;
    const isOtherFormat = key === "pattern" && refusesExamples(before, after) && refusesExamples(after, before);
    const replaced = isOtherFormat ? "type-changed" : "constraint-changed";
    const kind = gained && lost ? replaced : gained ? "constraint-tightened" : "constraint-loosened";
    found.push(changed(kind, key, written(before), written(after)));
  }
  return found;
}
