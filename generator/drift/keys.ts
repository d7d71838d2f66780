import { isRecord, own } from "../../runtime/util/json.js";
import { canonical, mapMembers } from "../../runtime/util/values.js";
import type { RuleId } from "../config/drift-rules.js";
import { capitalised } from "../model/naming/words.js";
import { unique } from "../support/util.js";
import { fromTo, type Unsited } from "./change.js";

/** The keys whose lists are sets. In any other list, such as a command line or a pinned value, order counts. */
const SETS = /^(keywords|origins|accept|accept_status|result_headers|secret_env|ok_exit_codes|one_of)$/;

function withSortedSets(value: unknown, key: string | number): unknown {
  const isSet = Array.isArray(value) && SETS.test(String(key));
  return isSet ? value.map(canonical).sort() : mapMembers(value, withSortedSets);
}

interface KeyRules {
  /** The rule for a key, or undefined for one that is compared elsewhere. */
  ruleFor(key: string): RuleId | undefined;
  name?(key: string): string;
}

/** A change for each key whose value differs, so that a key that is added later is never passed over. */
export function compareKeys(before: object, after: object, keys: KeyRules): Unsited[] {
  return unique([...Object.keys(before), ...Object.keys(after)]).flatMap((key) => {
    const rule = keys.ruleFor(key);
    const [old, now] = [before, after].map((side) => (isRecord(side) ? own(side, key) : undefined));
    const print = (value: unknown): string => canonical(withSortedSets(value, key));
    if (!rule || old === now || print(old) === print(now)) return [];
    const name = keys.name?.(key) ?? `"${key}"`;
    const text = `${capitalised(name)} changed ${fromTo(old, now)}.`;
    return { rule, text, before: old, after: now };
  });
}
