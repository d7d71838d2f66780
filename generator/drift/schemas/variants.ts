import { cached } from "../../../runtime/util/values.js";
import { groupBy, sample } from "../../support/util.js";
import type { Difference } from "./difference.js";
import { enumOf, type Form, fieldsOf, formatOf, isClosed, requiredOf, typeName } from "./forms.js";
import type { Prints } from "./prints.js";

/** The forms of one kind that a value has, on one side of a comparison. */
interface Side {
  forms: readonly Form[];
  exclusive: boolean;
  prints: Prints;
}

interface Matching {
  pairs: [before: Form, after: Form][];
  differences: Difference[];
}

/** Looking for the likeliest partner is quadratic, so it is done for this many forms at most. */
const MAX_GUESSED = 200;

const tags = new WeakMap<Form, Map<string, string>>();

/** The fields that have one fixed value, which is how a union's branches say which they are. */
function tagsOf(form: Form, { values }: Prints): Map<string, string> {
  return cached(tags, form, () => {
    const fixed = [...fieldsOf(form)].flatMap(([name, parts]) => {
      const lists = (values.of(parts).forms ?? []).map(enumOf);
      const [only, ...others] = lists.flatMap((list) => [...(list?.keys() ?? [])]);
      return only && others.length === 0 && !lists.includes(undefined) ? [[name, only] as const] : [];
    });
    return new Map(fixed.sort());
  });
}

const conflict = (a: Map<string, string>, b: Map<string, string>): boolean =>
  [...a].some(([name, value]) => (b.get(name) ?? value) !== value);

function describe(form: Form, prints: Prints): string {
  const [tag] = tagsOf(form, prints);
  if (tag) return `with ${tag[0]} ${tag[1]}`;
  if (form.name) return form.name;
  const fields = [...fieldsOf(form).keys()].sort();
  const details = enumOf(form)?.keys() ?? [formatOf(form) ?? []].flat();
  return fields.length > 0 ? `{${sample(fields, 5)}}` : `${typeName(form)} ${sample([...details], 5)}`.trim();
}

const outlines = new WeakMap<Form, string>();

/** A form's own level. It tells most branches apart, at a fraction of a deep print's cost. */
const outlineOf = (form: Form, prints: Prints): string =>
  cached(outlines, form, () => `${prints.form(form, 0)} ${[...tagsOf(form, prints)]}`);

/** The same unnamed form may be written in several branches. */
function distinct({ forms, prints }: Side): Form[] {
  const alike = groupBy(forms, (form) => `${form.kind === "object" && form.name} ${outlineOf(form, prints)}`);
  return [...alike.values()].flatMap((group) =>
    group.length === 1 ? group : [...new Map(group.map((form) => [prints.form(form), form])).values()],
  );
}

function likeness(a: Form, b: Form): number {
  const [first, second] = [fieldsOf(a), fieldsOf(b)];
  const shared = [...first.keys()].filter((name) => second.has(name)).length;
  if (first.size + second.size > 0) return (2 * shared) / (first.size + second.size);
  return !enumOf(a) === !enumOf(b) ? 1 : 0.5;
}

/** Whether a value of `whole` can be one that `branch` accepts. */
function overlaps(whole: Form, branch: Form, prints: Prints, branchPrints: Prints): boolean {
  const fields = fieldsOf(whole);
  if (conflict(tagsOf(whole, prints), tagsOf(branch, branchPrints))) return false;
  if (isClosed(branch) && [...requiredOf(whole)].some((name) => !fieldsOf(branch).has(name))) return false;
  return [...requiredOf(branch)].every((name) => fields.has(name));
}

/** Why the branches of `side` no longer take all that the one object did, if its fields were spread over them. */
function spread(whole: Form, prints: Prints, side: Side): string | undefined {
  const { forms } = side;
  const touched = forms.filter((form) => overlaps(whole, form, prints, side.prints));
  const [first, ...others] = touched.map((form) => tagsOf(form, side.prints));
  if (side.exclusive && first && others.some((other) => !conflict(first, other))) {
    return `exactly one of ${forms.length} forms that overlap, so that a value which fits several is refused`;
  }
  const isSame = (form: Form): boolean =>
    (form.name !== undefined && form.name === whole.name) ||
    (tagsOf(whole, prints).size > 0 && touched.includes(form)) ||
    ([...fieldsOf(whole).keys()].every((name) => fieldsOf(form).has(name)) &&
      [...requiredOf(form)].every((name) => requiredOf(whole).has(name)));
  const sharing = forms.filter((form) => likeness(whole, form) > 0);
  return forms.some(isSame) || sharing.length < 2
    ? undefined
    : `one of ${forms.length} forms, none of which takes every value of the single object`;
}

/** One object that became a union, or the reverse. Its fields have moved, and are not gone. */
function matchSpread(before: Side, after: Side): Matching | undefined {
  const isSplit = before.forms.length === 1;
  const [single, several] = isSplit ? [before, after] : [after, before];
  const [whole, ...others] = single.forms;
  const reason = whole?.kind === "object" && others.length === 0 && spread(whole, single.prints, several);
  if (!whole || !reason) return undefined;
  const blend = several.prints.values.blend(several.forms);
  return isSplit
    ? { pairs: [[whole, blend]], differences: [{ kind: "became-exclusive", text: `must now match ${reason}` }] }
    : { pairs: [[blend, whole]], differences: [{ kind: "became-inclusive", text: `need no longer match ${reason}` }] };
}

/** `anyOf` for `oneOf` matters only where a value can match two branches. */
function compareExclusion(before: Side, after: Side): Difference[] {
  const { forms, prints } = after;
  if (before.exclusive === after.exclusive || Math.min(before.forms.length, forms.length) < 2) return [];
  const some = forms.filter((form) => form.kind === "object").slice(0, MAX_GUESSED);
  if (!some.some((a) => some.some((b) => a !== b && overlaps(a, b, prints, prints)))) return [];
  return after.exclusive
    ? [{ kind: "became-exclusive", text: "must now match exactly one of its forms, which overlap" }]
    : [{ kind: "became-inclusive", text: "may now match several of its forms at once" }];
}

/** Finds which branch became which, whatever their order and names. */
export function matchForms(oldSide: Side, newSide: Side): Matching {
  const isPlain = oldSide.forms.length === 1 && newSide.forms.length === 1;
  const before = isPlain ? oldSide : { ...oldSide, forms: distinct(oldSide) };
  const after = isPlain ? newSide : { ...newSide, forms: distinct(newSide) };
  const [old, now] = [new Set(before.forms), new Set(after.forms)];
  const pairs: Matching["pairs"] = [];
  const pair = (a: Form | undefined, b: Form | undefined): void => {
    if (!a || !b || !old.has(a) || !now.has(b)) return;
    pairs.push([a, b]);
    old.delete(a);
    now.delete(b);
  };
  if (old.size === 1 && now.size === 1) {
    pair(before.forms[0], after.forms[0]);
    return { pairs, differences: [] };
  }
  const moved = matchSpread(before, after);
  if (moved) return moved;

  const outlined = groupBy(now, (form) => outlineOf(form, after.prints));
  for (const [outline, [form, ...others]] of groupBy(old, (one) => outlineOf(one, before.prints))) {
    const partners = outlined.get(outline);
    if (others.length === 0 && partners?.length === 1) pair(form, partners[0]);
  }
  // Ways to match an old branch of a union with a new one, the most reliable first.
  const keys: ((form: Form, prints: Prints) => string | undefined)[] = [
    (form, prints) => `${form.name} ${prints.form(form)}`,
    (form, prints) => prints.form(form),
    (form, prints) => form.name && `${form.name} ${[...tagsOf(form, prints)]}`,
    (form, prints) => String([...tagsOf(form, prints)]),
    (form) => form.name,
  ];
  for (const keyOf of keys) {
    const candidates = groupBy(now, (form) => keyOf(form, after.prints));
    for (const form of old) {
      const key = keyOf(form, before.prints);
      if (key) pair(form, candidates.get(key)?.shift());
    }
  }
  if (Math.max(old.size, now.size) <= MAX_GUESSED) {
    const guesses = [...old]
      .flatMap((a) => [...now].map((b) => ({ a, b, score: likeness(a, b) })))
      .filter(({ a, b, score }) => score >= 0.5 && !conflict(tagsOf(a, before.prints), tagsOf(b, after.prints)));
    for (const { a, b } of guesses.sort((x, y) => y.score - x.score)) pair(a, b);
  }

  const differences = compareExclusion(before, after);
  const named = (forms: Set<Form>, { prints }: Side): string[] => [...forms].map((one) => describe(one, prints)).sort();
  const [lost, gained] = [named(old, before), named(now, after)];
  if (old.size > 0)
    differences.push({ kind: "variant-removed", text: `no longer has the form ${sample(lost)}`, before: lost });
  if (now.size > 0)
    differences.push({ kind: "variant-added", text: `can now also have the form ${sample(gained)}`, after: gained });
  return { pairs, differences };
}
