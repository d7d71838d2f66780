import type { Schema, SchemaTable } from "../../../runtime/contract/schema/schema.js";
import type { Step } from "../../../runtime/util/path.js";
import { canonical } from "../../../runtime/util/values.js";
import { schemaRule } from "../../config/drift-rules.js";
import type { Direction } from "../../model/schemas.js";
import { groupBy, unique } from "../../support/util.js";
import { type Change, fromTo, type Site, textChange } from "../change.js";
import { type Pair, PairGraph } from "../graph.js";
import { compareConstraints } from "./constraints.js";
import type { Difference } from "./difference.js";
import { compareFields, replacement, typesIn } from "./fields.js";
import { type Form, fieldsOf, membersOf, type Value } from "./forms.js";
import { Prints } from "./prints.js";
import type { Sameness } from "./same.js";
import { type Notes, Values } from "./values.js";
import { matchForms } from "./variants.js";

type Compared = Pair<Difference>;

/** Compares the schemas of two tables, for all of an API's tools at once. */
export class SchemaComparison {
  readonly #before: Values;
  readonly #after: Values;
  readonly #prints: readonly [Prints, Prints];
  readonly #graph = new PairGraph<Difference>();

  constructor(
    before: SchemaTable,
    after: SchemaTable,
    private readonly direction: Direction,
    readonly isSame: Sameness,
  ) {
    this.#before = new Values(before);
    this.#after = new Values(after);
    this.#prints = [new Prints(this.#before), new Prints(this.#after)];
  }

  add(site: Site, before: Schema, after: Schema): void {
    this.#link(this.#graph.root(site), undefined, [before], [after]);
  }

  changes(): Change[] {
    // A shared schema's new description is one finding, whichever fields use that schema.
    const found = this.#graph.finish(({ kind }, field) => (kind === "description-changed" ? "" : field));
    const subject = this.direction === "request" ? "argument" : "result field";
    return found.map(({ kind, ...change }) => ({ ...change, subject, rule: schemaRule(this.direction, kind) }));
  }

  #link(parent: Compared, step: Step | undefined, before: readonly Schema[], after: readonly Schema[]): void {
    if (this.isSame(before, after)) return;
    for (const difference of compareNotes(this.#before.notes(before), this.#after.notes(after))) {
      parent.differences.push({ ...difference, step });
    }
    const [old, now] = [this.#before.of(before), this.#after.of(after)];
    this.#graph.reach(`value ${old.id} ${now.id}`, parent, step, (pair) => this.#compareValues(pair, old, now));
  }

  #compareValues(pair: Compared, before: Value, after: Value): void {
    pair.differences.push(...compareTypes(before, after));
    const now = groupBy(after.forms ?? [], (form) => form.kind);
    for (const [kind, forms] of groupBy(before.forms ?? [], (form) => form.kind)) {
      const others = now.get(kind);
      if (!others || kind === "null") continue;
      const { pairs, differences } = matchForms(
        { forms, exclusive: before.exclusive, prints: this.#prints[0] },
        { forms: others, exclusive: after.exclusive, prints: this.#prints[1] },
      );
      pair.differences.push(...differences);
      for (const [a, b] of pairs.filter(([old, now]) => !this.isSame(old.facets, now.facets)))
        this.#graph.reach(`form ${a.id} ${b.id}`, pair, undefined, (inner) => this.#compareForms(inner, a, b));
    }
    const lost = before.texts.filter((text) => !after.texts.includes(text)).join(" ");
    const gained = after.texts.filter((text) => !before.texts.includes(text)).join(" ");
    if (lost && gained && pair.differences.length === 0) {
      pair.differences.push(...compareNotes({ description: lost }, { description: gained }));
    }
  }

  #compareForms(pair: Compared, before: Form, after: Form): void {
    // At the top of an input or a result, each field is worth a finding of its own.
    const replaced = pair.label !== "" && replacement(before, after);
    if (replaced) {
      pair.differences.push(replaced);
      return;
    }
    pair.differences.push(...compareConstraints(before, after, this.#prints));
    const members = membersOf(after);
    const oldMembers = membersOf(before);
    for (const step of unique([...oldMembers.keys(), ...members.keys()])) {
      const [old, now] = [oldMembers.get(step), members.get(step)];
      if (before.kind === "array" || (old && now)) this.#link(pair, step, old ?? [], now ?? []);
    }
    if (before.kind !== "object") return;
    for (const difference of compareFields(before, after, this.#before, this.#after)) pair.differences.push(difference);
    for (const [step, old] of fieldsOf(before)) {
      const now = fieldsOf(after).get(step);
      if (now) this.#link(pair, step, old, now);
    }
  }
}

function compareTypes(old: Value, now: Value): Difference[] {
  if (!old.forms && !now.forms) return [];
  const only = (value: Value, other: Value): string[] =>
    (value.forms ?? []).map(({ kind }) => kind).filter((kind) => !other.forms?.some((form) => form.kind === kind));
  const [lost, gained] = [only(old, now), only(now, old)];
  if (lost.length + gained.length === 0) return [];
  const [before, after] = [typesIn(old), typesIn(now)];
  const change = { text: `changed its type from ${before} to ${after}`, before, after };
  if (!old.forms || !now.forms) return [{ ...change, kind: old.forms ? "type-widened" : "type-narrowed" }];
  if (lost.length > 0 && gained.length > 0) return [{ ...change, kind: "type-changed" }];
  if (String(gained) === "null") return [{ ...change, kind: "became-nullable", text: "can now be null" }];
  if (String(lost) === "null") return [{ ...change, kind: "became-non-null", text: "can no longer be null" }];
  return [{ ...change, kind: lost.length > 0 ? "type-narrowed" : "type-widened" }];
}

/** Readers list an enum's meanings in a description, in the spec's order. */
const clauses = ({ description = "" }: Notes): string =>
  String(
    description
      .split(/[.;]?\n|[.;] |\.$/)
      .filter(Boolean)
      .sort(),
  );

function compareNotes(old: Notes, now: Notes): Difference[] {
  const found: Difference[] = [];
  if (old.description !== now.description && clauses(old) !== clauses(now)) {
    const text = `changed its description ${textChange(old.description, now.description)}`;
    found.push({ kind: "description-changed", text, before: old.description, after: now.description });
  }
  const examples = (notes: Notes): string => String(notes.examples?.map(canonical).sort());
  if (examples(old) !== examples(now)) {
    const text = `changed its examples ${fromTo(old.examples, now.examples)}`;
    found.push({ kind: "description-changed", text, before: old.examples, after: now.examples });
  }
  if (canonical(old.default) !== canonical(now.default)) {
    const text = `changed its default ${fromTo(old.default, now.default)}`;
    found.push({ kind: "default-changed", text, before: old.default, after: now.default });
  }
  if (now.deprecated && !old.deprecated) found.push({ kind: "deprecated", text: "is now deprecated" });
  return found;
}
