import { head } from "../../runtime/util/text.js";
import { cached } from "../../runtime/util/values.js";
import { singular, words } from "../model/naming/words.js";
import type { BuiltTool } from "../overrides/links.js";
import { append, compareText } from "../support/util.js";
import type { Check, Flaw } from "./check.js";

const FILLER = new Set(
  `a an the of for by to in on with and or all this that it is are you your given specified specific single one some
  api endpoint method operation call function request response data info information thing stuff do doe handle process
  todo tbd fixme description summary string test n none`.split(/\s+/),
);
const SAME_VERBS = [
  ["get", "fetch", "retrieve", "read", "return", "show", "find", "list"],
  ["create", "add", "post", "new"],
  ["update", "edit", "modify", "patch", "put", "change"],
  ["delete", "remove"],
];
const VERBS = new Map(SAME_VERBS.flatMap((verbs) => verbs.map((verb) => [verb, verbs[0] ?? verb])));

const segmenter = new Intl.Segmenter("en", { granularity: "word" });

/** The words that carry meaning, in any script. */
function gist(text: string): Set<string> {
  const all = [...segmenter.segment(head(text, 240))]
    .filter(({ isWordLike }) => isWordLike)
    .flatMap(({ segment }) => (/^[ -~]+$/.test(segment) ? words(segment).map(singular) : segment));
  return new Set(all.filter((word) => !FILLER.has(word)).map((word) => VERBS.get(word) ?? word));
}

const hasNoDescription = ({ tool }: BuiltTool): boolean => tool.description.replace(/\.$/, "") === tool.operation;

export const checkDescription: Check = (built) => {
  const { name, description } = built.tool;
  const fix = { description: "<What it does, and what it returns.>", use_when: "<The request that calls for it.>" };
  if (hasNoDescription(built)) {
    return [{ rule: "description-missing", message: "It has no description, so a model has only its name.", fix }];
  }
  const [said, named] = [gist(description), gist(name)];
  if (said.size > 1 && [...said].some((word) => !named.has(word))) return [];
  return [{ rule: "description-vague", message: `Its description, "${description}", says no more than a name.`, fix }];
};

const ALIKE = 0.8;
/** Each word recalls only this many tools, which keeps thousands of similar ones from being compared in pairs. */
const MAX_RIVALS = 30;

function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return shared / (a.size + b.size - shared || 1);
}

function verbOf({ tool }: BuiltTool): string {
  const [verb = ""] = words(tool.name);
  return VERBS.get(verb) ?? verb;
}

/** The tools that read like another of the same effect, and do not say when to choose that one. */
export function lookAlikes(all: readonly BuiltTool[]): Map<BuiltTool, Flaw> {
  const byWord = new Map<string, BuiltTool[]>();
  const gists = new Map<BuiltTool, [text: Set<string>, name: Set<string>]>();
  const gistsOf = (built: BuiltTool): [text: Set<string>, name: Set<string>] =>
    cached(gists, built, () => {
      const [text = ""] = built.tool.description.split(/\n(?:Use|Avoid) when:/);
      return [gist(hasNoDescription(built) ? built.tool.name : text), gist(built.tool.name)];
    });
  const keysOf = (built: BuiltTool): string[] =>
    gistsOf(built).flatMap((set) => [...set].map((w) => `${built.tool.effect} ${w}`));
  for (const built of all) for (const key of new Set(keysOf(built))) append(byWord, key, built);

  const flaws = new Map<BuiltTool, Flaw>();
  for (const built of all.filter(({ settings }) => settings.values.avoid_when === undefined)) {
    const [text, name] = gistsOf(built);
    const rarest = keysOf(built)
      .map((key) => byWord.get(key) ?? [])
      .filter((tools) => tools.length > 1)
      .sort((a, b) => a.length - b.length);
    const [rival] = [...new Set(rarest.slice(0, 3).flatMap((tools) => tools.slice(0, MAX_RIVALS)))]
      .filter(
        (other) => other !== built && (verbOf(other) === verbOf(built) || likeness(text, gistsOf(other)[0]) === 1),
      )
      .map((other) => ({
        other: other.tool.name,
        text: likeness(text, gistsOf(other)[0]),
        name: likeness(name, gistsOf(other)[1]),
      }))
      .filter((alike) => alike.text >= ALIKE || (alike.text >= 0.6 && alike.name >= 0.6))
      .sort((a, b) => b.text + b.name - a.text - a.name || compareText(a.other, b.other));
    if (!rival) continue;
    flaws.set(built, {
      rule: "look-alike",
      message: `It reads much like ${rival.other}, and does not say when to use which.`,
      fix: { avoid_when: `<The case that is the other tool's.> Use ${rival.other}.` },
    });
  }
  return flaws;
}
