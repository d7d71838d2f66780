import { isPinned } from "../../runtime/contract/argument-rules.js";
import { EACH, formatPath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import type { ParameterOverrides } from "../config/tool-schema.js";
import { safeName } from "../model/naming/argument-names.js";
import { groupBy } from "../support/util.js";
import { type ArgumentPath, type ArgumentPaths, specName } from "./argument-path.js";

/** What is to change about one argument or field, and inside it. */
export interface Edit {
  path: ArgumentPath;
  scope: Scope;
  settings: ParameterOverrides;
  /** The settings are all from the API's defaults, so they need not matter to this tool. */
  isDefault?: boolean;
  /** Something else fills it, or stands in for it, so the caller neither gives it nor has to. */
  supplied?: true;
  /** The pin of a same-named argument, which this one takes if the operation requires it. */
  twinOf?: ParameterOverrides;
  /** Listed in `expose`, under this name unless its settings give one. */
  exposedAs?: string;
  fields: Map<string, Edit>;
}

export const setsPin = ({ value, from }: ParameterOverrides): boolean => isPinned({ value, from });

/** Words that mean nothing without the field before them. */
const OPERATOR = /^(eq|neq?|n?in|[lg]te?|is|not|null|contains\w*|like|startsWith|endsWith|equalTo|value)$/;

/** The changes to one operation's arguments, as a tree. */
export class Edits {
  readonly fields = new Map<string, Edit>();
  /** Set where only listed paths are arguments. */
  exposure?: Scope;

  constructor(readonly paths: ArgumentPaths) {}

  get isEmpty(): boolean {
    return this.fields.size === 0 && !this.exposure;
  }

  #at(path: ArgumentPath, scope: Scope): Edit {
    let fields = this.fields;
    let edit: Edit | undefined;
    for (const [index, step] of path.entries()) {
      if (step === EACH) continue;
      edit = fields.get(step) ?? {
        path: path.slice(0, index + 1) as unknown as ArgumentPath,
        scope,
        settings: {},
        fields: new Map(),
      };
      fields.set(step, edit);
      fields = edit.fields;
    }
    return edit as Edit;
  }

  /** A later call adds to an earlier one, so that a tool can refine the API's defaults. */
  set(key: string, settings: ParameterOverrides, scope: Scope, isDefault = false): void {
    const path = this.paths.find(key, scope);
    if (!path) return;
    const edit = this.#at(path, scope);
    const { value: _, from: __, ...unpinned } = edit.settings;
    Object.assign(edit, {
      scope,
      isDefault,
      settings: { ...(setsPin(settings) ? unpinned : edit.settings), ...settings },
    });
    if (!setsPin(settings)) return;
    // Whoever writes `body_id` has told it apart from `id`.
    const spelled = specName(this.paths.operation, key);
    const isToldApart = key === path[0] && key !== spelled && this.paths.names.includes(spelled);
    for (const twin of this.paths.twins(path))
      if (!isToldApart || twin.length > 1) this.#at(twin, scope).twinOf = settings;
  }

  supply(path: ArgumentPath, scope: Scope): void {
    this.#at(path, scope).supplied = true;
  }

  expose(keys: readonly string[], scope: Scope): void {
    this.exposure = scope;
    const found = keys.flatMap((key, index) => {
      const at = scope.at(index);
      const path = this.paths.find(key, at);
      if (path?.includes(EACH))
        return at.error(`"${key}" lies inside a list, so it has no single value. Expose the list.`) ?? [];
      return path ? [{ path, at, last: String(path.at(-1)) }] : [];
    });
    const byLast = groupBy(found, ({ last }) => last);
    for (const { path, at, last } of found) {
      const isClear = path.length === 1 || (byLast.get(last)?.length === 1 && !OPERATOR.test(last));
      this.#at(path, at).exposedAs = safeName(isClear ? last : path.join("_"));
      const outer = found.find(
        (other) => other.path.length < path.length && other.path.every((step, index) => step === path[index]),
      );
      if (outer)
        at.error(`"${formatPath(path)}" is already part of "${formatPath(outer.path)}". Expose one of the two.`);
    }
  }
}

/** The pin that an edit takes from its twin, unless `hidden: false` keeps the two apart. */
export const twinPin = (edit: Edit): Edit["twinOf"] => (edit.settings.hidden === false ? undefined : edit.twinOf);

/** The caller does not see the field. */
export const isRemoved = (edit: Edit): boolean =>
  setsPin(edit.settings) || Boolean(edit.settings.hidden || edit.supplied || twinPin(edit));
