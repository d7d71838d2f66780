import type { Tool } from "../../runtime/contract/index.js";
import { pinnedPaths } from "../../runtime/core/policy/second-values.js";
import { formatPath } from "../../runtime/util/path.js";
import type { RuleId } from "../config/drift-rules.js";
import { stricter } from "../model/effects/evidence.js";
import { ruleFacts } from "./arguments.js";
import { textChange, type Unsited } from "./change.js";
import { compareKeys } from "./keys.js";

/** Keys of a tool that have rules of their own, or that only label it. */
const COMPARED = new Set<string>([
  ...["name", "operation", "operation_id", "tags", "description", "details", "deprecated", "effect", "evidence"],
  ...["input", "output", "arguments", "choices", "auth", "scopes", "binding"],
]);
/** Settings that cannot let a call do or reveal more. Any other is a guard. */
const HARMLESS = new Set(["timeout_ms", "max_input_bytes", "max_return_bytes", "polling", "redirect", "paging"]);

/** What changed in a tool, apart from its schemas, its credentials and its binding. */
export function compareTool(before: Tool, after: Tool): Unsited[] {
  const found: Unsited[] = [];
  const differs = (key: keyof Tool): boolean => before[key] !== after[key];
  const add = (rule: RuleId, key: keyof Tool, text: string): void =>
    void found.push({ rule, text, before: before[key], after: after[key] });

  if (differs("name")) add("tool-renamed", "name", `The tool ${before.name} is now called ${after.name}.`);
  if (differs("effect")) {
    const isWeaker = stricter(before.effect, after.effect) === before.effect;
    const text = `The effect changed from ${before.effect} to ${after.effect}.`;
    add(isWeaker ? "effect-weakened" : "effect-strengthened", "effect", text);
  }
  const key = (["description", "details"] as const).find(differs);
  if (key) add("description-changed", key, `The description changed ${textChange(before[key], after[key])}.`);
  if (differs("deprecated")) {
    if (after.deprecated) add("tool-deprecated", "deprecated", "The operation is now deprecated.");
    else add("setting-changed", "deprecated", "The operation is no longer deprecated.");
  }
  const ruleFor = (name: string): RuleId | undefined => {
    // What a changed shape returns is judged field by field. Without one, the whole reply comes through.
    const isHarmless = HARMLESS.has(name) || (name === "result_shape" && after.result_shape);
    return COMPARED.has(name) ? undefined : isHarmless ? "setting-changed" : "guard-changed";
  };
  // A default pin follows a field's name, so it is lost without a stale override when the upstream renames the field.
  const [pins, kept] = [before, after].map((tool) => pinnedPaths(tool).map(formatPath)) as [string[], string[]];
  for (const path of pins.filter((one) => !kept.includes(one))) {
    found.push({ rule: "pin-removed", text: `"${path}" is no longer pinned.` });
  }
  return [
    ...found,
    ...compareKeys(before, after, { ruleFor }),
    ...compareKeys(ruleFacts(before), ruleFacts(after), { ruleFor: () => "guard-changed", name: (fact) => fact }),
  ];
}
