import { isAct, isChangeVerb, isPlainVerb, isReadVerb, isVerb } from "../naming/verbs.js";
import { words } from "../naming/words.js";
import { type Sign, strictest } from "./evidence.js";
import { foreignSign, ifChange, isConjunction, type Name, namesThing, verbSign } from "./names.js";

/** What may come before a sentence's verb: "Permanently", "This endpoint will", "Allows you to". */
const LEAD_IN =
  /^(\w{3,}ly|this|the|api|endpoint|method|operation|call|request|route|action|function|service|will|can|be|is|used?|to|for|allows?|lets?|you|an?|users?|admins?|force|hard|soft|bulk|batch|deprecated|beta)$/;
const DETERMINER = /^(an?|the|all|any|every|each|this|that|these|those|your|my|its|their|one|it|them)$/;
/** These mostly compute or check something, so they make no write of a GET. */
const COMPUTES = /^(generate|convert|authorize|verify|run|execute|complete|apply|merge|accept|confirm|ignore)$/;
const FIGURATIVE = /^(remove|revoke|clear|drop|flush|discard)$/;
const READS = /^(search|query|lookup|check|read|get|list|download)$/;
const PREPOSITION = /^(of|for|by|in|on|from|to|with|at)$/;

/** The verb that a word is a form of: `deletes`, `applies`, `removing`. */
function baseForm(word: string): string | undefined {
  const stem = word.replace(/(s|ing)$/, "");
  const forms = [word, stem, stem.replace(/ie$/, "y"), `${stem}e`, stem.slice(0, -1)];
  return (stem === word ? [word] : forms).find(isVerb);
}

/** Whether a word that could be a noun is a verb here: "Closes the ticket" and "Clear cache", not "Change history". */
function acts(word: string, verb: string, rest: Name): boolean {
  const [next = ""] = rest;
  if (DETERMINER.test(next)) return true;
  if (word.endsWith("ing") || next === "of" || (word !== verb && (next === "" || PREPOSITION.test(next)))) return false;
  if (isAct(verb)) return isPlainVerb(verb) || word !== verb || !/^(date|time|off|point|rate|here)s?$/.test(next);
  const end = rest.findIndex((one) => PREPOSITION.test(one));
  const object = end === -1 ? rest : rest.slice(0, end);
  const isReport = /^(status|history|info|details|log)$/.test(object.join(" "));
  return isPlainVerb(verb) ? !isReport : word !== verb && !namesThing(object);
}

/** Openings that the table of verbs cannot hold, since their words mean other things in a name. */
const IDIOMS: readonly [phrase: RegExp, verb: string][] = [
  [/^(log|sign)s? (\w+ ){0,3}(out|off)\b(?! url| link| status)/, "logout"],
  [/^shuts? (\w+ ){0,3}down\b/, "shutdown"],
  [/^(turn|switch|power)s? (\w+ ){0,3}off\b/, "disable"],
  [/^(turn|switch|power)s? on\b/, "enable"],
  [/^tears? (\w+ ){0,3}down\b/, "destroy"],
  [/^(cleans? up|empt(y|ies) (the|an?|all|your))\b/, "clear"],
  [/^(trash(es)?|forgets?) (the|an?|all|your)\b/, "delete"],
];

const DESTROYS = "delet|remov|destroy|purg|eras|wip|revok|terminat";
/** A later sentence or clause whose subject is the call: "Admin only. Deletes the user", "This also deletes it". */
const DESTROYS_LATER = new RegExp(
  String.raw`(?:[.:;!)\]]\s+(?:(?:calling |doing )?(?:this|it) )?|\bwhen called, |^calling this )` +
    String.raw`(?:(?:endpoint|call|method|operation|also|then|\w+ly) ){0,3}(?:(${DESTROYS})e?s|will (?:also |\w+ly )?(${DESTROYS})e?) (?:the|an?|all|it|them|your)\b`,
  "i",
);
/** The whole first sentence: "The user is permanently deleted". */
const IS_DESTROYED = new RegExp(
  String.raw`^(?:the |all )?(?:\w+ ){1,2}(?:is|are|will be|gets?) (?:\w+ly )?(${DESTROYS})ed(?: \w+ly)?\W*$`,
  "i",
);
/** What stands before the sentence itself: "v2 - ", "Accounts: ", "[Internal] ". */
const LABEL = /^(?:[^:]{1,30}?(?::| [-–—|]) |[[(][^\])]{1,30}[\])] ?)(?=\p{L})/u;

/**
 * What an operation's text says that it changes. A sentence that says "get" is no evidence of a read.
 * `named` is what the operation's names say.
 */
export function summarySign(text: string, named: readonly (Sign | undefined)[] = []): Sign | undefined {
  const [sentence = ""] = text.slice(0, 160).split(/[.\n。]\s|。/, 1);
  const opening = sentenceSign(sentence);
  const unlabelled = !opening && LABEL.test(sentence) ? sentenceSign(sentence.replace(LABEL, "")) : undefined;
  const sign = opening ?? (unlabelled && isPlainVerb(unlabelled.text) ? unlabelled : undefined);
  // What a write also removes on its way, such as an old version, does not make it destructive.
  const isChange = sign !== undefined || named.some(ifChange);
  if (!isChange) return asideSign(sentence, text);
  // "Removes the pin" only explains `unpin`, and "Clears a notice" `dismiss`.
  const explains = sign && FIGURATIVE.test(sign.text) && named.some(ifChange);
  return explains ? undefined : sign;
}

/** A destroying verb that is not the opening one. */
function asideSign(sentence: string, text: string): Sign | undefined {
  const isPassive = !saysItReads(sentence) && !/^(if|whether|when)\b/i.test(sentence);
  const later = DESTROYS_LATER.exec(text.slice(0, 400));
  const stem = later?.[1] ?? later?.[2] ?? (isPassive ? IS_DESTROYED.exec(sentence)?.[1] : undefined);
  const verb = stem && baseForm(`${stem.toLowerCase()}ing`);
  return verb ? verbSign("summary", verb) : undefined;
}

/** Its opening verb counts, and one that is joined to that, as in "Returns the next message and deletes it". */
function sentenceSign(sentence: string): Sign | undefined {
  const all = words(sentence);
  const start = all.findIndex((word) => !LEAD_IN.test(word) || word === "apply");
  const isNoun = /^(the|an?)$/.test(all[start - 1] ?? "") || /^\W*update:/i.test(sentence);
  const first = isNoun ? undefined : baseForm(all[start] ?? "");
  const signs = all.map((word, index) => {
    const isJoined = isConjunction(all[index - 1]);
    const verb = index === start ? first : isJoined ? baseForm(word) : undefined;
    if (verb === undefined || !isChangeVerb(verb)) return undefined;
    const rest = all.slice(index + 1, index + 5);
    if (COMPUTES.test(verb) || (!isAct(verb) && rest.slice(0, 2).some((one) => READS.test(one)))) return undefined;
    // "Enables you to search" enables nothing.
    if (verb === "enable" && rest.includes("to")) return undefined;
    const isCertain =
      index === start || index === start + 2 || /^(it|them)$/.test(rest[0] ?? "") || word === `${verb}s`;
    const isVerbHere = index === start ? acts(word, verb, rest) : isCertain && joinedActs(word, verb, rest);
    return isVerbHere ? verbSign("summary", verb, rest) : undefined;
  });
  const isEnglish = first !== undefined || all[start] === "returns";
  if (isEnglish) return strictest(signs);
  const phrase = isNoun ? "" : all.slice(start, start + 6).join(" ");
  const [, idiom] = IDIOMS.find(([pattern]) => pattern.test(phrase)) ?? [];
  return strictest([...signs, idiom ? verbSign("summary", idiom) : ifChange(foreignSign(sentence, "summary"))]);
}

/** "Get or create a cart" acts twice. "Lists commits and updates" does not. */
const joinedActs = (word: string, verb: string, rest: Name): boolean =>
  DETERMINER.test(rest[0] ?? "") || (word === verb && isPlainVerb(verb) && acts(word, verb, rest));

/** Whether a text begins by saying that it reads. */
export function saysItReads(text: string): boolean {
  const opening = /^\W*([a-z]+?)s?\b/i.exec(text)?.[1]?.toLowerCase() ?? "";
  return isReadVerb(opening) || opening === "return";
}
