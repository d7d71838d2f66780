import { type Fields, isRecord, own, setOwn } from "../util/json.js";
import { formatPath, type Step } from "../util/path.js";
import { cached, canonical } from "../util/values.js";
import type { ArgumentRule, ArgumentRules, Tool } from "./index.js";
import { Stop } from "./result.js";

/** Gives the wire value of a pinned argument. */
export type Pins = (rule: ArgumentRule) => unknown;

export const isPinned = (rule: ArgumentRule): boolean => rule.value !== undefined || rule.from !== undefined;

export const callerName = (rules: ArgumentRules | undefined, name: string): string => own(rules, name)?.name ?? name;

const operationName = (rules: ArgumentRules | undefined, name: string): string =>
  Object.entries(rules ?? {}).find(([, rule]) => rule.name === name)?.[0] ?? name;

/** The argument of `tool` that fills the argument `name` of `other`: the one called alike by the caller, or by the spec. */
export function sourceArgument(tool: Tool, other: Tool, name: string): string | undefined {
  return [name, callerName(tool.arguments, operationName(other.arguments, name))].find((one) =>
    own(tool.input.properties, one),
  );
}

/** Turns the caller's arguments into the operation's. */
export function applyRules(rules: ArgumentRules | undefined, given: Fields, pins: Pins): Fields {
  if (rules === undefined) return given;

  const applyToObject = (fields: ArgumentRules, value: Fields, path: readonly Step[]): Fields => {
    const result: Record<string, unknown> = {};
    const taken = new Set(path.length === 0 ? liftedNames(rules) : []);
    for (const [key, rule] of Object.entries(fields)) {
      const name = rule.name ?? key;
      const isOffered = !rule.hidden && !isPinned(rule);
      if (isOffered && !rule.lifted) taken.add(name);
      const supplied = isOffered ? own(rule.lifted ? given : value, name) : undefined;
      const member = applyToMember(rule, supplied, [...path, name]);
      if (member !== undefined) setOwn(result, key, member);
    }
    for (const [key, member] of Object.entries(value)) {
      if (taken.has(key)) continue;
      // Some upstreams ignore the case of a key.
      const isWithheld =
        path.length > 0 &&
        Object.entries(fields).some(([name, rule]) => rule.hidden && name.toLowerCase() === key.toLowerCase());
      if (Object.hasOwn(fields, key) || isWithheld) throw cannotBeGiven(formatPath([...path, key]));
      setOwn(result, key, member);
    }
    return result;
  };

  const applyToMember = (rule: ArgumentRule, value: unknown, path: readonly Step[]): unknown => {
    if (isPinned(rule)) return pins(rule);
    const holdsPins = !rule.list && [...eachRule(rule.fields)].some(([, inner]) => isPinned(inner));
    if (Array.isArray(value) && !holdsPins) {
      return value.map((item, index) =>
        applyToMember({ enum: rule.enum, fields: rule.fields }, item, [...path, index]),
      );
    }
    const word = typeof value === "string" ? own(rule.enum, value) : undefined;
    if (word !== undefined) return word;
    if (isRecord(value)) return rule.fields ? applyToObject(rule.fields, value, path) : value;
    if (rule.list) return value;

    const filled = rule.fields ? applyToObject(rule.fields, {}, path) : {};
    if (Object.keys(filled).length === 0) return value === undefined && rule.always ? {} : value;
    if (value === undefined || value === null) return filled;
    // Any other form would go without the pinned fields.
    throw new Stop("invalid_arguments", `${formatPath(path)} must be an object.`);
  };

  return applyToObject(rules, given, []);
}

export const cannotBeGiven = (name: string): Stop =>
  new Stop("invalid_arguments", `${name} cannot be given here. Leave it out.`);

/** Each rule, with the operation's field names that lead to it. */
export function* eachRule(
  rules: ArgumentRules | undefined,
  above: readonly string[] = [],
): Generator<[path: string[], rule: ArgumentRule]> {
  for (const [key, rule] of Object.entries(rules ?? {})) {
    yield [[...above, key], rule];
    yield* eachRule(rule.fields, [...above, key]);
  }
}

const lifted = new WeakMap<ArgumentRules, string[]>();

const liftedNames = (rules: ArgumentRules): string[] =>
  cached(lifted, rules, () =>
    [...eachRule(rules)].filter(([, rule]) => rule.lifted).map(([path, rule]) => rule.name ?? path.at(-1) ?? ""),
  );

const spell = (value: unknown): string => (typeof value === "string" ? value : canonical(value));

/** Equal on the wire, where 7 and "7" are one value. */
export const sameValue = (a: unknown, b: unknown): boolean => spell(a) === spell(b);

/** The caller's word for a wire value. */
export const callerWord = (rule: ArgumentRule | undefined, wire: unknown): unknown =>
  Object.entries(rule?.enum ?? {}).find(([, value]) => sameValue(value, wire))?.[0] ?? wire;

/** The caller's path to one of the operation's arguments, if the caller can give it. */
export function callerPath(
  path: readonly Step[],
  { input, arguments: rules }: Pick<Tool, "input" | "arguments">,
): string | undefined {
  let steps: Step[] = [];
  let level = rules;
  let isReachable = true;
  for (const step of path) {
    const rule = typeof step === "string" ? own(level, step) : undefined;
    if (typeof step === "string") level = rule?.fields;
    if (rule?.lifted) [steps, isReachable] = [[], true];
    else if (rule && (rule.hidden || isPinned(rule))) isReachable = false;
    steps.push(rule?.name ?? step);
  }
  return isReachable && own(input.properties, String(steps[0])) ? formatPath(steps) : undefined;
}
