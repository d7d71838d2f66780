import { cached } from "../../util/values.js";
import { stem, termsOf, wordsOf } from "./terms.js";
import { LEADS, SPELLINGS, SYNONYMS } from "./thesaurus.js";

/** One way to say something. A tool must have all of its terms. */
export interface Wording {
  terms: readonly string[];
  weight: number;
}

/** A word or a phrase of a request as it stands, then the other ways to say it. The one that fits a tool best counts. */
export type Concept = readonly Wording[];

const WEIGHT = { spelling: 1, synonym: 0.7, lead: 0.6, partOfPhrase: 0.5 };

const keyOf = (words: readonly string[]): string => words.map((word) => stem(word)).join(" ");
const linesOf = (table: string): string[] => table.trim().split(/\s*[|\n]\s*/);

const related = new Map<string, Wording[]>();
function relate(from: string, to: string, weight: number): void {
  const wordings = to.split(", ").map((phrase) => ({ terms: termsOf(phrase), weight }));
  for (const phrase of from.split(", ")) cached(related, keyOf(wordsOf(phrase)), (): Wording[] => []).push(...wordings);
}
for (const line of linesOf(SPELLINGS)) relate(line, line, WEIGHT.spelling);
for (const line of linesOf(SYNONYMS)) relate(line, line, WEIGHT.synonym);
for (const [from = "", to = ""] of linesOf(LEADS).map((line) => line.split(" > "))) relate(from, to, WEIGHT.lead);

/** Whether these words mean something together. */
export const isPhrase = (words: readonly string[]): boolean => related.has(keyOf(words));

export function conceptOf(words: readonly string[]): Concept {
  const own = termsOf(words.join(" "));
  const others = related.get(keyOf(words)) ?? [];
  // A synonym may be spelt otherwise, but a synonym's synonym is too far.
  const further = others.flatMap(({ terms, weight }) =>
    (related.get(terms.join(" ")) ?? [])
      .filter((next) => Math.max(weight, next.weight) === WEIGHT.spelling)
      .map((next) => ({ terms: next.terms, weight: weight * next.weight })),
  );
  const parts = own.length > 1 ? own.map((term) => ({ terms: [term], weight: WEIGHT.partOfPhrase })) : [];
  return [{ terms: own, weight: 1 }, ...others, ...further, ...parts];
}
