import type { Policy, Tool } from "../../runtime/contract/index.js";
import { shapeOf } from "../../runtime/contract/shape.js";
import { own } from "../../runtime/util/json.js";
import { canonical } from "../../runtime/util/values.js";
import type { RuleId } from "../config/drift-rules.js";
import { stricter } from "../model/effects/evidence.js";
import { ruleFacts } from "./arguments.js";
import { fromTo, textChange, type Unsited } from "./change.js";
import { compareGuards, compareResending, GUARD_KEYS } from "./guards.js";
import { compareKeys } from "./keys.js";

/** Keys of a tool that have rules of their own, or that only label it. */
const COMPARED = new Set<string>([
  ...["name", "operation", "operation_id", "tags", "description", "details", "deprecated", "effect", "evidence"],
  ...["input", "output", "arguments", "choices", "auth", "scopes", "binding"],
  ...GUARD_KEYS,
]);
/** Settings that cannot let a call do or reveal more. Any other is a guard. */
const HARMLESS = new Set(["timeout_ms", "max_input_bytes", "max_return_bytes", "polling", "redirect", "paging"]);

/** The upstream fills in what the caller cannot give, so its default decides what every call does. */
function compareUnseenDefaults(before: Tool, after: Tool): Unsited[] {
  return Object.entries(before.curation?.unseen_defaults ?? {}).flatMap(([path, old]) => {
    const now = own(after.curation?.unseen_defaults, path);
    if (now === undefined || canonical(old) === canonical(now)) return [];
    const text = `The default of "${path}", which the caller cannot give, changed ${fromTo(old, now)}.`;
    return {
      rule: "unseen-default-changed",
      text,
      before: old,
      after: now,
      fix: `params: { ${JSON.stringify(path)}: { value: ${JSON.stringify(old)} } }`,
    };
  });
}

/** What changed in a tool, apart from its schemas, its credentials and its binding. */
export function compareTool(before: Tool, after: Tool, policies: readonly [Policy, Policy]): Unsited[] {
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
    if (COMPARED.has(name)) return undefined;
    // What a changed shape returns is judged field by field, and a lost one as a guard.
    if (name === "result_shape" || name === "response_mode")
      return shapeOf(before) && !shapeOf(after) ? undefined : "setting-changed";
    return HARMLESS.has(name) ? "setting-changed" : "guard-changed";
  };
  return [
    ...found,
    ...compareGuards(before, after, policies),
    ...compareResending(before, after),
    ...compareUnseenDefaults(before, after),
    ...compareKeys(before, after, { ruleFor }),
    ...compareKeys(ruleFacts(before), ruleFacts(after), { ruleFor: () => "guard-changed", name: (fact) => fact }),
  ];
}
