import type { ArgumentRule, ObjectSchema, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { facetsOf, impliedValue } from "../../runtime/contract/schema/schema.js";
import { own, setOwn } from "../../runtime/util/json.js";
import { formatPath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import { defined, isEmpty, unlessEmpty } from "../support/util.js";
import { chooseBranches, joinForms } from "./branches.js";
import { type Edit, isRemoved, setsPin } from "./edits.js";
import { Fields, type Rewriter, type Rules } from "./rewriter.js";

/** An object may require itself. */
const MAX_DEPTH = 20;

/** An object on the way down to the exposed fields. */
interface Level {
  path: readonly string[];
  /** Every object from the top down to this one is required. */
  required: boolean;
}

const holdsPin = (edit: Edit): boolean => setsPin(edit.settings) || [...edit.fields.values()].some(holdsPin);

/** The caller, a pin or Reach puts something in it, at any depth. */
const isFilled = (edit: Edit): boolean =>
  edit.exposedAs !== undefined ||
  setsPin(edit.settings) ||
  edit.supplied === true ||
  [...edit.fields.values()].some(isFilled);

/** Makes one tool's input of the paths that `expose` lists, which is at `scope`. */
export class Exposure {
  readonly #lifted = new Fields();

  constructor(
    private readonly table: SchemaTable,
    private readonly rewriter: Rewriter,
    private readonly scope: Scope,
  ) {}

  /** Adds to `rules` those that put each argument back in its place. */
  input(whole: Schema, edits: ReadonlyMap<string, Edit>, rules: Rules): ObjectSchema {
    this.#object(whole, edits, rules, { path: [], required: true });
    const { properties, required, filled } = this.#lifted;
    return defined({
      type: "object",
      properties,
      required: unlessEmpty(required),
      filled: unlessEmpty(filled),
      additionalProperties: false,
    });
  }

  /** Lifts the exposed fields out of an object, and checks that nothing it requires is left unfilled. */
  #object(schema: Schema, edits: ReadonlyMap<string, Edit>, rules: Rules, level: Level): void {
    const facets = facetsOf(schema, this.table);
    const withFields = facets.filter((facet) => facet.properties);
    const present = chooseBranches(withFields, edits, this.table).map(([branch]) => branch);
    const isRequired = (name: string): boolean =>
      facets[0]?.required?.includes(name) ||
      (present.length > 0 && present.every((facet) => facet.required?.includes(name)));
    const names = new Set([...edits.keys(), ...present.flatMap((facet) => facet.required ?? []).filter(isRequired)]);

    for (const name of names) {
      const field = joinForms(
        present.flatMap((facet) => own(facet.properties, name) ?? []),
        this.table,
      );
      const edit = edits.get(name);
      const rule = this.#field(field, isRequired(name), edit, { ...level, path: [...level.path, name] });
      if (!isEmpty(rule)) setOwn(rules, name, rule);
    }
  }

  #field(schema: Schema, required: boolean, edit: Edit | undefined, level: Level): ArgumentRule {
    const { path } = level;
    if (edit && isRemoved(edit)) {
      if (edit.exposedAs !== undefined)
        edit.scope.error(`"${formatPath(path)}" is exposed, but also pinned or hidden. Choose one.`);
      return this.rewriter.field(schema, required, edit).rule;
    }
    if (edit?.exposedAs !== undefined) {
      const outcome = this.rewriter.field(schema, required && level.required, edit);
      const name = edit.settings.name ?? edit.exposedAs;
      this.#lifted.add(name, outcome, edit.scope);
      return path.length > 1 ? { ...outcome.rule, name, lifted: true } : outcome.rule;
    }
    if (edit && !edit.isDefault && !isEmpty(edit.settings))
      edit.scope.error(`"${formatPath(path)}" is not exposed, so this has no effect. Add it to "expose".`);

    const facets = facetsOf(schema, this.table);
    const isUsed = edit !== undefined && isFilled(edit);
    if (!isUsed && !required) return {};
    const implied = impliedValue(schema, this.table);
    if (!isUsed && implied !== undefined) return { value: implied };
    const isObject = facets.some((facet) => facet.properties) && !facets.some((facet) => facet.items);
    if (!isUsed && (!isObject || path.length > MAX_DEPTH)) {
      return this.scope.stale(`"${formatPath(path)}" is required. Add it to "expose", or pin it under "params".`) ?? {};
    }
    const fields: Rules = {};
    const isSent = (required && level.required) || (edit !== undefined && holdsPin(edit));
    this.#object(schema, edit?.fields ?? new Map(), fields, { ...level, required: isSent });
    return defined({ hidden: true, always: isSent || undefined, fields: unlessEmpty(fields) });
  }
}
