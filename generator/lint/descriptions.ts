import { head } from "../../runtime/util/text.js";
import { cached } from "../../runtime/util/values.js";
import { singular, words } from "../model/naming/words.js";
import type { Made } from "../overrides/links.js";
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

const hasNoDescription = ({ tool }: Made): boolean => tool.description.replace(/\.$/, "") === tool.operation;

export const checkDescription: Check = (made) => {
  const { name, description } = made.tool;
  const fix = { description: "<What it does, and what it returns.>", use_when: "<The request that calls for it.>" };
  if (hasNoDescription(made)) {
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

function verbOf({ tool }: Made): string {
  const [verb = ""] = words(tool.name);
  return VERBS.get(verb) ?? verb;
}

/** The tools that read like another of the same effect, and do not say when to choose that one. */
export function lookAlikes(all: readonly Made[]): Map<Made, Flaw> {
  const byWord = new Map<string, Made[]>();
  const gists = new Map<Made, [text: Set<string>, name: Set<string>]>();
  const gistsOf = (made: Made): [text: Set<string>, name: Set<string>] =>
    cached(gists, made, () => {
      const [text = ""] = made.tool.description.split(/\n(?:Use|Avoid) when:/);
      return [gist(hasNoDescription(made) ? made.tool.name : text), gist(made.tool.name)];
    });
  const keysOf = (made: Made): string[] =>
    gistsOf(made).flatMap((set) => [...set].map((w) => `${made.tool.effect} ${w}`));
  for (const made of all) for (const key of new Set(keysOf(made))) append(byWord, key, made);

  const flaws = new Map<Made, Flaw>();
  for (const made of all.filter(({ settings }) => settings.values.avoid_when === undefined)) {
    const [text, name] = gistsOf(made);
    const rarest = keysOf(made)
      .map((key) => byWord.get(key) ?? [])
      .filter((tools) => tools.length > 1)
      .sort((a, b) => a.length - b.length);
    const [rival] = [...new Set(rarest.slice(0, 3).flatMap((tools) => tools.slice(0, MAX_RIVALS)))]
      .filter((other) => other !== made && (verbOf(other) === verbOf(made) || likeness(text, gistsOf(other)[0]) === 1))
      .map((other) => ({
        other: other.tool.name,
        text: likeness(text, gistsOf(other)[0]),
        name: likeness(name, gistsOf(other)[1]),
      }))
      .filter((alike) => alike.text >= ALIKE || (alike.text >= 0.6 && alike.name >= 0.6))
      .sort((a, b) => b.text + b.name - a.text - a.name || compareText(a.other, b.other));
    if (!rival) continue;
    flaws.set(made, {
      rule: "look-alike",
      message: `It reads much like ${rival.other}, and does not say when to use which.`,
      fix: { avoid_when: `<The case that is the other tool's.> Use ${rival.other}.` },
    });
  }
  return flaws;
}
