import { applyRules, type Pins } from "../../contract/argument-rules.js";
import type { Context } from "../../contract/context.js";
import { Stop } from "../../contract/result.js";
import { placeOf } from "../../contract/schema/place.js";
import { checkerFor } from "../../contract/validation/checker.js";
import { takeArguments } from "../../contract/validation/intake.js";
import { formatProblems } from "../../contract/validation/problems.js";
import type { Fields } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { brokenChoices } from "../arguments/choices.js";
import { withoutNumerals, withSpelling } from "../arguments/spelling.js";
import type { Entry } from "../registry.js";
import { maskArguments } from "../secrets/arguments.js";
import type { Arrival, Call } from "./call.js";

/** Coerces and validates the caller's arguments, and turns them into the operation's. */
export function checkArguments(arrival: Arrival, entry: Entry, taken: Fields): Call {
  const { tool, api, input } = entry;
  const checker = checkerFor(api.schemas);
  const { value, problems } = checker.check(input, taken);
  const given = value as Fields;
  const invalid = (sentences: string[]) =>
    new Stop("invalid_arguments", `${sentences.join(" ")} Fix the arguments and call ${tool.name} again.`);
  if (problems.length > 0) throw invalid([formatProblems(problems), ...brokenChoices(tool, given)]);
  const broken = brokenChoices(tool, given);
  if (broken.length > 0) throw invalid(broken);
  const spell = (checked: unknown) => withSpelling(placeOf(input, api.schemas), checked, taken) as Fields;
  const args = applyRules(tool.arguments, spell(checker.encode(input, given)), pinsFrom(entry, arrival.context));
  return callOf(arrival, entry, withoutNumerals(spell(given), String), args);
}

/** Notes the secrets of a valid call, both as the caller gave them and as they are sent. */
export function callOf(arrival: Arrival, entry: Entry, given: Fields, spelledArgs: Fields): Call {
  const { trail } = arrival;
  const args = withoutNumerals(spelledArgs, Number);
  const { masked, values } = maskArguments(entry, withoutNumerals(spelledArgs, String), "operation");
  trail.finalArguments = args;
  trail.sensitive = [
    ...trail.sensitive,
    ...values,
    ...(given === args ? [] : maskArguments(entry, given, "caller").values),
  ];
  return { ...arrival, ...entry, given, args, spelledArgs, maskedArgs: masked };
}

export function pinsFrom({ tool, api }: Entry, context: Context): Pins {
  const checker = checkerFor(api.schemas);
  return ({ from, value: constant, schema = {} }) => {
    const forWire = (checked: unknown, written: unknown) =>
      withSpelling(placeOf(schema, api.schemas), checker.encode(schema, checked), written);
    // A constant was checked at build time, but bytes and long integers still need their wire form.
    if (from === undefined) return forWire(checker.check(schema, structuredClone(constant)).value, constant);
    const denied = (fault: string) =>
      new Stop(
        "denied",
        `${tool.name} needs context.${from}, which ${fault} Only the host can supply it: tell the user.`,
      ).by(`context:${from}`);
    const found = readPath(context, stepsOf(from));
    if (found === undefined || found === null || found === "") throw denied("is missing.");
    if (Array.isArray(found) && found.length === 0) throw denied("is empty.");
    const { value, problems } = checker.check(schema, takeArguments({ found }).found);
    if (problems[0]) throw denied(problems[0].text);
    return forWire(value, found);
  };
}
