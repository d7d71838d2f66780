import { callerPath, isPinned } from "../../runtime/contract/argument-rules.js";
import type { ArgumentRules } from "../../runtime/contract/index.js";
import { EACH, formatPath, parsePath, type Step } from "../../runtime/util/path.js";
import { isRequiredAt } from "./argument-path.js";
import type { Arguments } from "./arguments.js";
import { type Edit, type Edits, setsPin } from "./edits.js";

const isDemanded = (edit: Edit): boolean =>
  setsPin(edit.settings) || edit.settings.required === true || [...edit.fields.values()].some(isDemanded);

/**
 * A required field that the caller does not see is pinned to its default, and a pin creates the objects above it.
 * Reports each such default that would have an optional object sent in every call, where it could overwrite data.
 */
export function checkForcedDefaults(edits: Edits, rewritten: Arguments): void {
  const { operation, table } = edits.paths;
  const isGiven = (path: readonly Step[]): boolean => {
    const shown = callerPath(path, rewritten);
    return (
      isRequiredAt(operation.tool.input, path, table) ||
      (shown !== undefined && isRequiredAt(rewritten.input, parsePath(shown), table))
    );
  };
  /** `optional` is the outermost object on the way here that a call need not have. */
  const visit = (rules: ArgumentRules, above: readonly Step[], fields?: Edit["fields"], optional?: string): void => {
    for (const [name, rule] of Object.entries(rules)) {
      const path: Step[] = [...above, name];
      const edit = fields?.get(name);
      if (optional !== undefined && isPinned(rule) && !(edit && (setsPin(edit.settings) || edit.twinOf))) {
        (edit?.scope ?? edits.exposure)?.stale(
          `The default of "${formatPath(path)}" would have the optional "${optional}" sent in every call. ` +
            'Let the caller give it, or pin it with "value" if that is meant.',
        );
      }
      if (!rule.fields) continue;
      // No list is created for a pin.
      if (rule.list) visit(rule.fields, [...path, EACH], edit?.fields);
      else if (edit && isDemanded(edit)) visit(rule.fields, path, edit.fields);
      else visit(rule.fields, path, edit?.fields, optional ?? (isGiven(path) ? undefined : formatPath(path)));
    }
  };
  visit(rewritten.arguments ?? {}, [], edits.fields);
}
