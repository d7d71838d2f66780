import { callerName, eachRule, isPinned } from "../../runtime/contract/argument-rules.js";
import type { Tool } from "../../runtime/contract/index.js";
import { brokenChoices } from "../../runtime/core/arguments/choices.js";
import { own } from "../../runtime/util/json.js";
import { formatPath } from "../../runtime/util/path.js";
import { listOf } from "../../runtime/util/text.js";
import { canonical } from "../../runtime/util/values.js";
import { unique } from "../support/util.js";
import type { Change } from "./change.js";

/** The operation's top-level arguments that a tool can send, by the name that the caller knows. */
export function sentArguments({ input, arguments: rules }: Tool): Map<string, string> {
  const sent = new Map(Object.keys(input.properties).map((name) => [name, name]));
  for (const [path, rule] of eachRule(rules)) if (rule.lifted) sent.delete(rule.name ?? path.at(-1) ?? "");
  for (const [name, rule] of Object.entries(rules ?? {})) {
    if (!rule.hidden || rule.fields || rule.always) sent.set(rule.name ?? name, name);
  }
  return sent;
}

/** An argument that goes where it did, under another name. `argument` is the operation's name for it. */
export function renamed(tool: Tool, before: string, after: string, argument: string): Change {
  const text = `The argument "${before}" is now called "${after}".`;
  const fix = `params: { ${argument}: { name: ${before} } }`;
  return { rule: "argument-renamed", text, before, after, sites: [{ tool, path: [before] }], fix };
}

/** Without the removal and the addition that each renaming also looks like. */
export function withoutEchoes(changes: readonly Change[]): Change[] {
  const renames = changes.filter(({ rule }) => rule === "argument-renamed");
  const names = new Set(
    renames.flatMap(({ sites, before, after }) => [before, after].map((name) => `${sites[0]?.tool.name} ${name}`)),
  );
  return changes.flatMap((change) => {
    if (!/^input-(required-)?field-(added|removed)$/.test(change.rule)) return change;
    const sites = change.sites.filter(({ tool, path = [] }) => !names.has(`${tool.name} ${formatPath(path)}`));
    return sites.length > 0 ? { ...change, sites } : [];
  });
}

/** What a tool's argument rules do that its input does not show, by a phrase for each. */
export function ruleFacts({ arguments: rules }: Tool): Record<string, unknown> {
  const facts = [...eachRule(rules)].flatMap(([path, rule]): [string, unknown][] => {
    const place = path.join(".");
    const name = rule.name ?? place;
    return [
      [`the pinned value of "${place}"`, rule.value],
      [`the context path that fills "${place}"`, rule.from],
      [`the wire values of "${name}"`, rule.enum],
      [`the field that "${name}" fills`, path.length > 1 && rule.name && !isPinned(rule) ? place : undefined],
    ];
  });
  return Object.fromEntries(facts.filter(([, value]) => value !== undefined));
}

/** Sets of arguments are tried in pairs, so their number is bounded. */
const MAX_TRIED = 60;

/** Looks for a call that one side's choices allow and the other's refuse. */
export function compareChoices(before: Tool, after: Tool): Change[] {
  if (canonical(before.choices) === canonical(after.choices)) return [];
  const sets = [before, after].flatMap((tool) =>
    (tool.choices ?? [])
      .flatMap(({ options, when = [] }) => [...options, ...[...options.flat(), ...when].map((name) => [name])])
      .map((names) => names.map((name) => callerName(tool.arguments, name))),
  );
  // Arguments that came, went or became required have findings of their own.
  const required = [before, after].flatMap((tool) => tool.input.required ?? []);
  const isShared = (name: string): boolean => [before, after].every((tool) => own(tool.input.properties, name));
  const tried = [[], ...new Map(sets.filter((set) => set.every(isShared)).map((set) => [String(set), set])).values()];
  const some = tried.slice(0, MAX_TRIED);
  const calls = [...tried, ...some.flatMap((a) => some.map((b) => unique([...a, ...b])))];
  const refusal = (tool: Tool, names: readonly string[]): string | undefined =>
    brokenChoices(tool, Object.fromEntries([...required, ...names].map((name) => [name, true])))[0];

  const witness = (allowing: Tool, refusing: Tool): [call: string, reason: string] | undefined => {
    const names = calls.find((call) => !refusal(allowing, call) && refusal(refusing, call));
    const call = names?.length ? `A call with ${listOf(names, "and")}` : "A call with no optional argument";
    return names && [call, refusal(refusing, names) ?? ""];
  };
  const sites = [{ tool: after }];
  const [refused, allowed] = [witness(before, after), witness(after, before)];
  if (refused) return [{ rule: "input-constraint-tightened", text: refused.join(" is now refused: "), sites }];
  return allowed ? [{ rule: "input-constraint-loosened", text: `${allowed[0]} is no longer refused.`, sites }] : [];
}
