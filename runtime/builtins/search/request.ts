import { type Act, undoes, VERBS } from "./acts.js";
import { englishFor, GLOSSARY_TERM } from "./glossary.js";
import { isFunctionWord, termsOf, wordsOf } from "./terms.js";
import { type Concept, conceptOf, isPhrase } from "./wordings.js";

/** What a request asks to do, and to what. */
export interface Request {
  concepts: Concept[];
  /** Those that its clauses show. */
  acts: Act[];
  /** It is about the user's own things. */
  isPersonal: boolean;
  /** It is about several things. */
  isPlural: boolean;
}

const MAX_PHRASE_WORDS = 3;
const MAX_CONCEPTS = 100;
/** A plain verb still tells `set_name` from `update_name`, and may be a noun: "list price". */
const PLAIN_VERB_WEIGHT = 0.2;

const CLAUSE_BREAK = /[.;?!]\s|[。；？！]|\b(?:and|then)\b/i;
const COURTESY =
  /^(?:(?:please|just|now|also|help me|let s|(?:can|could|would|will) you|how (?:do|can) (?:i|we)|how to|(?:i|we) (?:want|need|would like|d like|have) to|can (?:i|we))(?: |$))+/;
/** Turns of phrase, and the same said plainly. */
const IDIOMS: readonly [RegExp, string][] = [
  [COURTESY, ""],
  [/\bwho ?am ?i\b|\bwho i am\b/, "show my user"],
  [/^(?:start|open|begin) (?=an? new )/, "create "],
  [/^(?:stop|quit) (following|watching|sharing|blocking)\b/, "un$1"],
  [/^(?:take|get) (.+?) (?:off|out of)\b/, "remove $1"],
  [/^(turn|switch) (.+) (on|off)$/, "$1 $3 $2"],
  [/^(bring|roll) (.+) back\b/, "$1 back $2"],
  [/^make (?=(?:my|our|the|this|that|it) )/, "change "],
];
const QUESTION =
  /^(?:what|which|who|whom|whose|where|when|why|how|is|are|am|was|were|do|does|did|has|have|any)\b|[吗哪谁几]|什么|多少|是否|有没有/;
/** An unknown word that an object follows is a verb: "star this", "book Ann a room". */
const COMMAND =
  /^\w+(?<![^su]s)(?: (?!(?:of|in|for|on|to|from) )\w+)? (?:an?|the|this|that|these|those|my|our|it|me|them|him|her|some\w*|all|every\w*|up|off|out)\b/;
const PERSONAL =
  /\b(?:my|mine|myself|i)\b|(?<!\b(?:show|give|tell|help|get|find|let) )\bme\b|(?<![帮给] |[帮给])我(?! ?[们想要])/;
const PLURAL = /^(?:list|who|any)\b|哪些|所有|列出/;
const CHINESE_VERB = new RegExp([...VERBS.keys()].filter((verb) => /^\p{Script=Han}/u.test(verb)).join("|"));

export function readRequest(text: string): Request {
  const concepts = new Map<string, Concept>();
  const acts = new Set<Act>();
  let [isPersonal, isPlural] = [false, false];
  for (const clause of text.replace("我是谁", "who am I").split(CLAUSE_BREAK)) {
    const sentence = IDIOMS.reduce((said, [idiom, plain]) => said.replace(idiom, plain), wordsOf(clause).join(" "));
    const words = sentence.split(" ").filter(Boolean);
    const { act, plainWords = 0 } = openingOf(words, clause);
    if (act) acts.add(act);
    isPersonal ||= PERSONAL.test(/\p{Script=Han}/u.test(clause) ? clause : sentence);
    isPlural ||= PLURAL.test(sentence) || words.some(isPluralNoun);
    const verb = words.slice(0, plainWords).join(" ");
    if (verb) concepts.set(verb, [{ terms: termsOf(verb), weight: PLAIN_VERB_WEIGHT }]);
    for (let at = plainWords; at < words.length && concepts.size < MAX_CONCEPTS; ) {
      const phrase = phrasesAt(words, at).find((each) => each.length === 1 || isPhrase(each)) ?? [];
      concepts.set(phrase.join(" "), conceptOf(phrase));
      at += phrase.length;
    }
  }
  for (const term of new Set(text.match(GLOSSARY_TERM))) {
    concepts.set(
      `${term} in English`,
      englishFor(term).flatMap((phrase) => conceptOf(wordsOf(phrase))),
    );
  }
  return { concepts: [...concepts.values()], acts: [...acts], isPersonal, isPlural };
}

const isPluralNoun = (word = ""): boolean => /^[a-z]{2,}[^sui]s$/.test(word) && !isFunctionWord(word);

/** The runs of words that begin at one, longest first. */
function phrasesAt(words: readonly string[], at: number): string[][] {
  const longest = words.slice(at, at + MAX_PHRASE_WORDS);
  return longest.map((_, less) => longest.slice(0, longest.length - less));
}

/** The act of a clause, and how many of its first words say nothing else. */
function openingOf(words: readonly string[], clause: string): { act?: Act; plainWords?: number } {
  const sentence = words.join(" ");
  if (QUESTION.test(sentence)) return { act: "read" };
  for (const phrase of phrasesAt(words, 0)) {
    const verb = VERBS.get(phrase.join(" "));
    if (verb === undefined) continue;
    if (verb.isPlain) return { act: verb.act, plainWords: phrase.length };
    // "Open issues" opens none.
    return verb.act === "create" && isPluralNoun(words[phrase.length]) ? {} : { act: verb.act };
  }
  const [first = ""] = words;
  if (undoes(first)) return { act: "delete" };
  if (COMMAND.test(sentence) && !isFunctionWord(first)) return { act: "write" };
  // In Chinese the verb may come late, as after 把, which shows only that something is changed.
  return {
    act: VERBS.get(CHINESE_VERB.exec(clause)?.[0] ?? "")?.act ?? (/[把将让]/.test(clause) ? "write" : undefined),
  };
}
