import { callerName, isPinned } from "../../runtime/contract/argument-rules.js";
import type { Choice, ObjectSchema, Tool } from "../../runtime/contract/index.js";
import type { Checker } from "../../runtime/contract/validation/checker.js";
import { own } from "../../runtime/util/json.js";
import type { Scope } from "../config/scope.js";
import { unlessEmpty } from "../support/util.js";
import type { Edits } from "./edits.js";
import { Exposure } from "./expose.js";
import { checkForcedDefaults } from "./forced-defaults.js";
import { Rewriter, type Rules } from "./rewriter.js";

/** The input that the caller sees, and the rules that turn it back into the operation's arguments. */
export type Arguments = Pick<Tool, "input" | "arguments">;

export function rewriteArguments(edits: Edits, checker: Checker | undefined): Arguments {
  const { table, operation } = edits.paths;
  const whole = operation.tool.input;
  if (edits.isEmpty) return { input: whole };
  const rules: Rules = {};
  const rewriter = new Rewriter(table, checker);
  const input = edits.exposure
    ? new Exposure(table, rewriter, edits.exposure).input(whole, edits.fields, rules)
    : (rewriter.object(whole, edits.fields, rules, true) as ObjectSchema);
  const rewritten = { input, arguments: unlessEmpty(rules) };
  checkForcedDefaults(edits, rewritten);
  return rewritten;
}

/** A choice, less the options that the caller can no longer give. */
export function openChoice(choice: Choice, { input, arguments: rules }: Arguments, scope: Scope): Choice[] {
  const isAvailable = (name: string): boolean => {
    const rule = own(rules, name);
    return Boolean(own(input.properties, callerName(rules, name)) ?? rule?.fields ?? (rule && isPinned(rule)));
  };
  const options = choice.options.filter((option) => option.every(isAvailable));
  if (options.length === 0 && choice.required && (choice.when?.some(isAvailable) ?? true)) {
    const wanted = choice.options.map((option) => option.join(" and ")).join(", or ");
    scope.stale(`The operation needs ${wanted}, which these overrides hide.`);
  }
  return options.length > (choice.required ? 0 : 1) ? [{ ...choice, options }] : [];
}
