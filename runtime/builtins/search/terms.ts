import pluralize from "pluralize";
import { UNSPACED } from "../../util/text.js";

const LETTER = String.raw`[\p{L}\p{M}\p{N}]`;
const RUN = new RegExp(`((?:(?=${LETTER})[${UNSPACED}])+)|(?:(?![${UNSPACED}])${LETTER})+`, "gu");
const CASE_BREAK = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const MAX_WORD_LENGTH = 64;

/** English words that only hold a sentence together. */
const FUNCTION_WORDS = new Set(
  `a an the and or of to in at by for from with as into that this these those it its is are was were be been being do
  does did has have had can could would should will i you your we our he she his her they them their what which who
  whom how when where why please some any there s t m re ll ve d me my mine us on up out off so if else someone
  somebody something somewhere anyone anything everything one another much many just also too about than then`.split(
    /\s+/,
  ),
);

/** The words of a text or an identifier, in lower case. A script without spaces gives each character and each pair. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const [run, unspaced] of text.normalize("NFKC").matchAll(RUN)) {
    if (unspaced === undefined) {
      for (const word of run.split(CASE_BREAK)) words.push(word.slice(0, MAX_WORD_LENGTH).toLowerCase());
      continue;
    }
    let previous = "";
    for (const character of unspaced) {
      words.push(character);
      if (previous) words.push(previous + character);
      previous = character;
    }
  }
  return words;
}

/** One form for `create`, `created`, `creating` and `creation`. It need not be a word. */
export function stem(word: string): string {
  const bare = word.normalize("NFD").replace(/(?<=\p{Script=Latin})\p{M}+/gu, "");
  if (!/^[a-z]{3,}$/.test(bare)) return word.length === bare.length && /[^a-z]/.test(bare) ? word : bare;
  return pluralize
    .singular(bare)
    .replace(/(?<=[a-z]{3})ied$/, "y")
    .replace(/(?<=[a-z]{3})(?:ing|(?<!e)ed)$|(?<=[a-z]{3}[st])ion$|(?<=[a-z]{4})ly$/, "")
    .replace(/(?<=[a-z]{4})ate?$|(?<=[a-z]{3})e$/, "")
    .replace(/(?<=[a-z]{2}([a-z]))\1$/, "");
}

export const isFunctionWord = (word: string): boolean => FUNCTION_WORDS.has(word);

/** What a text is searched by. `stemOf` may remember its answers. */
export const termsOf = (text: string, stemOf = stem): string[] =>
  wordsOf(text)
    .filter((word) => !isFunctionWord(word))
    .map((word) => stemOf(word));

/** What the terms for `deploy` and `deployment`, or for `assign` and `assignee`, have in common. */
export const rootOf = (term: string): string =>
  term
    .replace(/(?<=scri)pt$/, "b")
    .replace(/(?<=[a-z]{3})ment$|(?<=[a-z]{4})(?:er|or|ator|ship|[ae]ncy?|ent|al|abl|ic|y|e)$/, "")
    .replace(/(?<=[a-z]{2}([a-z]))\1$/, "");

/** `termsOf`, with a memory. */
export type Terms = (text: string) => readonly string[];
