import { callerName, eachRule, isPinned } from "../../contract/argument-rules.js";
import type { Tool } from "../../contract/index.js";
import { own } from "../../util/json.js";
import { listOf } from "../../util/text.js";

/** A sentence for each of the tool's choices that the caller's arguments break. */
export function brokenChoices(tool: Tool, given: Readonly<Record<string, unknown>>): string[] {
  const isGiven = (argument: string): boolean => {
    const rule = own(tool.arguments, argument);
    if (rule === undefined) return Object.hasOwn(given, argument);
    return [...eachRule({ [argument]: rule })].some(([path, inner]) => {
      const isOffered = inner.lifted || (path.length === 1 && !inner.hidden);
      return isPinned(inner) || (isOffered && Object.hasOwn(given, inner.name ?? path.at(-1) ?? ""));
    });
  };
  const inWords = (options: readonly (readonly string[])[], conjunction: "and" | "or") =>
    listOf(
      options.map((names) => names.map((name) => callerName(tool.arguments, name)).join(" with ")),
      conjunction,
    );
  return (tool.choices ?? []).flatMap(({ options, required, when, exclusive }) => {
    const complete = options.filter((names) => names.every(isGiven));
    if (required && complete.length === 0 && (when?.some(isGiven) ?? true)) return [`Give ${inWords(options, "or")}.`];
    // A set that lies within a larger given one is no second choice.
    const distinct = complete.filter(
      (names) => !complete.some((other) => other.length > names.length && names.every((name) => other.includes(name))),
    );
    return exclusive && distinct.length > 1 ? [`Give only one of ${inWords(distinct, "and")}.`] : [];
  });
}
