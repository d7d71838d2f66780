import { isPinned } from "../../runtime/contract/argument-rules.js";
import type { ArgumentRule, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { facetsOf, impliedValue, resolve } from "../../runtime/contract/schema/schema.js";
import type { Checker } from "../../runtime/contract/validation/checker.js";
import { own, setOwn } from "../../runtime/util/json.js";
import { formatPath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import { defined, isEmpty, unlessEmpty } from "../support/util.js";
import { chooseBranches } from "./branches.js";
import { type Edit, isRemoved, setsPin, twinPin } from "./edits.js";
import { applyParameter, pinRule } from "./parameter.js";
import { asDemanded, readDefault, rulesOutDefault } from "./parameter-default.js";
import { withType } from "./parameter-type.js";

export type Rules = Record<string, ArgumentRule>;

/** What becomes of one field. Without a schema, the caller does not see it. */
interface Outcome {
  rule: ArgumentRule;
  schema?: Schema;
  required?: boolean;
  /** Its default is sent when the caller gives nothing. */
  filled?: boolean;
}

/** The caller's fields of one object, as they are collected. */
export class Fields {
  readonly properties: Record<string, Schema> = {};
  readonly required: string[] = [];
  readonly filled: string[] = [];

  add(name: string, { schema = {}, required, filled }: Outcome, scope: Scope | undefined): void {
    if (own(this.properties, name))
      scope?.stale(`Two arguments would be called "${name}". Give one of them another "name".`);
    setOwn(this.properties, name, schema);
    if (filled) this.filled.push(name);
    else if (required) this.required.push(name);
  }
}

/** Applies edits to schemas, and notes the rules that undo them at each call. */
export class Rewriter {
  /** The edits whose field cannot be left to the upstream's default. */
  readonly #demanded = new Set<Edit>();

  constructor(
    private readonly table: SchemaTable,
    private readonly checker: Checker | undefined,
  ) {}

  /** Applies edits to an object's own fields. `isOnlyForm` is false in a union, where other branches may have them. */
  object(schema: Schema, edits: ReadonlyMap<string, Edit>, rules: Rules, isOnlyForm: boolean): Schema {
    const fields = new Fields();
    const undeclared = isOnlyForm ? [...edits.keys()].filter((name) => !own(schema.properties, name)) : [];
    const further = typeof schema.additionalProperties === "object" ? schema.additionalProperties : {};
    const renames = [...edits.values()].filter((edit) => edit.settings.name !== undefined);
    for (const [name, field] of [
      ...Object.entries(schema.properties ?? {}),
      ...undeclared.map((name) => [name, further] as const),
    ]) {
      const edit = edits.get(name);
      const required = schema.required?.includes(name) === true;
      const outcome = edit ? this.field(field, required, edit) : { rule: {}, schema: field, required };
      if (!isEmpty(outcome.rule)) setOwn(rules, name, mergeRules(own(rules, name), outcome.rule));
      const shown = outcome.rule.name ?? name;
      const scope = renames.find((other) => other.settings.name === shown)?.scope.at("name");
      if (outcome.schema) fields.add(shown, outcome, scope);
    }
    // A branch may require a field that only its parent declares.
    const inherited = (schema.required ?? []).flatMap((name) => {
      const edit = edits.get(name);
      if (own(schema.properties, name) || undeclared.includes(name) || (edit && isRemoved(edit))) return [];
      return [edit?.settings.name ?? name];
    });
    // The pinned fields count toward the upstream's bounds, and not toward the caller's.
    const pins = [...edits].filter(([name, edit]) => setsPin(edit.settings) && own(rules, name)).length;
    const properties = schema.properties || !isEmpty(fields.properties) ? fields.properties : undefined;
    return defined({
      ...schema,
      properties,
      required: unlessEmpty([...fields.required, ...inherited]),
      filled: unlessEmpty(fields.filled),
      minProperties: Math.max((schema.minProperties ?? 0) - pins, 0) || undefined,
      maxProperties: schema.maxProperties && Math.max(schema.maxProperties - pins, 0),
      examples: undefined,
      default: undefined,
    });
  }

  field(schema: Schema, required: boolean, edit: Edit): Outcome {
    const { scope } = edit;
    // An optional twin is left out, but a required one has to be sent, and so shares the pin.
    const settings = (required && !setsPin(edit.settings) && twinPin(edit)) || edit.settings;
    const sensitive = settings.sensitive || undefined;
    if (settings.default !== undefined && isRemoved(edit) && !setsPin(settings) && !edit.supplied)
      scope.at("default").error('A hidden argument has no "default". To send one value always, use "value".');
    if (setsPin(settings))
      return {
        rule: defined({
          ...pinRule(settings, withType(schema, settings, this.table, scope), this.table, scope),
          sensitive,
        }),
      };
    if (isRemoved(edit)) {
      if (!required || edit.supplied) return { rule: { hidden: true } };
      const fallback = impliedValue(schema, this.table);
      if (fallback === undefined)
        scope.stale(
          `"${formatPath(edit.path)}" is required, so it cannot just be hidden. Pin it with "value" or "from".`,
        );
      return { rule: fallback === undefined ? { hidden: true } : { value: fallback } };
    }
    if (required && settings.required === false && !edit.isDefault) {
      scope
        .at("required")
        .stale(`The spec requires "${formatPath(edit.path)}". If the spec is wrong, repair it with an Overlay.`);
    }
    const inner: ArgumentRule = {};
    const typed = withType(schema, settings, this.table, scope);
    const nested = edit.fields.size > 0 ? this.#nested(typed, edit.fields, inner) : typed;
    // An object that holds a pin is always sent, so the caller gives it only for its other fields.
    const isFilled = !inner.list && Object.values(inner.fields ?? {}).some(isPinned);
    const isClosed =
      nested.maxProperties === 0 ||
      (nested.additionalProperties === false && nested.properties !== undefined && isEmpty(nested.properties));
    if (isFilled && isClosed) return { rule: { hidden: true, ...inner } };
    const needsMore = Boolean(nested.required ?? nested.minProperties ?? nested.anyOf ?? nested.oneOf ?? nested.allOf);
    const [result, rule] = applyParameter(nested, settings, this.table, scope);
    const name = settings.name === edit.path.at(-1) ? undefined : settings.name;
    const outcome = {
      rule: defined({ name, ...rule, sensitive, ...inner }),
      schema: result,
      required: isFilled ? needsMore : required,
    };
    return this.#withDefault(outcome, schema, edit);
  }

  /** Settles what happens when the caller leaves the field out. `original` is its schema in the spec. */
  #withDefault(outcome: Outcome & { schema: Schema }, original: Schema, edit: Edit): Outcome {
    const { table, checker } = this;
    const { settings, scope } = edit;
    const { schema, rule } = outcome;
    if (!checker) return outcome;
    if (settings.default !== undefined) {
      const fallback = readDefault(settings.default, schema, rule, checker, scope.at("default"));
      return { ...outcome, schema: { ...schema, default: fallback }, filled: true };
    }
    const holdsDemand = !rule.list && [...edit.fields.values()].some((inner) => this.#demanded.has(inner));
    const isRuledOut = rulesOutDefault(original, schema, rule, edit, checker);
    if (isRuledOut && settings.required === false)
      scope
        .at("required")
        .stale(
          `Left out, "${formatPath(edit.path)}" gets a default that these overrides rule out. Give it a "default".`,
        );
    if (isRuledOut || (holdsDemand && settings.required !== false)) this.#demanded.add(edit);
    if (settings.required || this.#demanded.has(edit))
      return { ...outcome, schema: asDemanded(schema, table), required: true };
    // An object is created for the defaults inside it, unless the caller has to say more.
    const isCreated = schema.filled && !schema.required;
    return isCreated ? { ...outcome, schema: { ...schema, default: {} }, filled: true } : outcome;
  }

  /** Applies edits to the fields of a value, in each of its branches and in the items of a list. */
  #nested(schema: Schema, all: ReadonlyMap<string, Edit>, rule: ArgumentRule): Schema {
    const rules: Rules = {};
    const visit = (part: Schema, edits: typeof all, inUnion: boolean): Schema => {
      let result = resolve(part, this.table);
      if (result.items) {
        // A rule reaches through one list only, which also ends the walk in a list that holds itself.
        if (rule.list) return part;
        rule.list = true;
        return defined({
          ...result,
          items: visit(result.items, edits, false),
          examples: undefined,
          default: undefined,
        });
      }
      const keys = (["anyOf", "oneOf", "allOf"] as const).filter((key) => result[key]);
      for (const key of keys) {
        const chosen = chooseBranches(result[key] ?? [], edits, this.table);
        result = { ...result, [key]: chosen.map(([branch, itsEdits]) => visit(branch, itsEdits, true)) };
      }
      const isTouched = [...edits.keys()].some(
        (name) => own(result.properties, name) ?? result.required?.includes(name),
      );
      const isOnlyForm = !inUnion && keys.length === 0;
      return isTouched || isOnlyForm ? this.object(result, edits, rules, isOnlyForm) : keys.length > 0 ? result : part;
    };
    const result = visit(schema, all, false);
    // No branch declares these, but an open one would let them through.
    for (const [name, edit] of all) {
      const isDeclared = own(rules, name) ?? facetsOf(schema, this.table).some((facet) => own(facet.properties, name));
      const outcome = isDeclared ? undefined : this.field({}, false, edit);
      if (outcome && !isEmpty(outcome.rule)) setOwn(rules, name, outcome.rule);
    }
    if (isEmpty(rules)) delete rule.list;
    else rule.fields = rules;
    return result;
  }
}

/** Two branches of a union may each add rules for one field. */
function mergeRules(known: ArgumentRule | undefined, rule: ArgumentRule): ArgumentRule {
  const [fields, words] = [
    { ...known?.fields, ...rule.fields },
    { ...known?.enum, ...rule.enum },
  ];
  return defined({ ...known, ...rule, fields: unlessEmpty(fields), enum: unlessEmpty(words) });
}
