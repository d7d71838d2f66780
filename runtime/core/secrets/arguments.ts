import { eachRule } from "../../contract/argument-rules.js";
import type { ArgumentRule, ArgumentRules } from "../../contract/index.js";
import { type Place, placeOf } from "../../contract/schema/place.js";
import { type Fields, isRecord, own } from "../../util/json.js";
import { mapMembers, toJson } from "../../util/values.js";
import type { Entry } from "../registry.js";
import { leavesOf, MASK } from "./mask.js";
import { isCredentialName, isEvidentSecret, isScalar } from "./names.js";

export interface MaskedArguments {
  /** The arguments with each secret masked in its own place, and nowhere else. */
  masked: Fields;
  values: string[];
}

/**
 * Finds the secrets in arguments that are in the caller's or in the operation's names. Only what the spec or the
 * overrides declare counts, so a model cannot hide a value by the name that it gives it.
 */
export function maskArguments(
  { tool, api, input }: Entry,
  args: Fields,
  names: "caller" | "operation",
): MaskedArguments {
  const root = placeOf(input, api.schemas);
  const values: string[] = [];
  const mask = (value: unknown): string => {
    for (const leaf of leavesOf(value)) values.push(leaf);
    return MASK;
  };

  const ruleFor = (rules: ArgumentRules | undefined, key: string, isRoot: boolean): [string, ArgumentRule?] => {
    if (names === "operation") return [key, own(rules, key)];
    const lifted = isRoot ? [...eachRule(rules)].filter(([, rule]) => rule.lifted) : [];
    const candidates = [
      ...lifted.map(([path, rule]) => [path.at(-1) ?? "", rule] as const),
      ...Object.entries(rules ?? {}),
    ];
    const [name = key, rule] = candidates.find(([each, { name = each }]) => name === key) ?? [];
    return [name, rule];
  };

  const visit = (value: unknown, place: Place, rules: ArgumentRules | undefined): unknown => {
    if (place.facets.some(({ format }) => format === "password")) return mask(value);
    return mapMembers(value, (member, key) => {
      if (typeof key === "number") return visit(member, place.child(key), rules);
      const [operationName, rule] = ruleFor(rules, key, value === args);
      const [holder, name] = [rule?.lifted ? root : place, rule?.name ?? key];
      const isDeclared = rule !== undefined || holder.fields.has(name);
      const isNamed = isDeclared && isScalar(member) && (isCredentialName(name) || isCredentialName(operationName));
      if (rule?.sensitive || isNamed) return mask(member);
      return visit(member, rule?.schema ? placeOf(rule.schema, api.schemas) : holder.child(name), rule?.fields);
    });
  };
  return { masked: toJson(visit(args, root, tool.arguments) as Fields), values };
}

/** Values that a model put under a credential's name. An error must not quote them, but they hide nothing else. */
export function evidentSecrets(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(evidentSecrets);
  if (!isRecord(value)) return [];
  return Object.keys(value).flatMap((key) => (isEvidentSecret(value, key) ? leavesOf : evidentSecrets)(value[key]));
}

/** In arguments that were never found valid, a sensitive value may stand anywhere, such as under a misspelt name. */
export function possibleSecrets(entry: Entry | undefined, given: Fields): string[] {
  const isDelicate = !entry || [...eachRule(entry.tool.arguments)].some(([, rule]) => rule.sensitive);
  if (isDelicate) return leavesOf(given);
  // They may have come inside a `call_tool`.
  return [given, given.arguments].filter(isRecord).flatMap((args) => maskArguments(entry, args, "caller").values);
}
