import { VERBS } from "../acts.js";
import { GLOSSARY_TERM } from "../glossary.js";
import { highest, type Ranking, rankByWords } from "../rank.js";
import type { Request } from "../request.js";
import { isFunctionWord, wordsOf } from "../terms.js";
import type { ToolIndex } from "../tool-index.js";
import { type Concept, conceptOf } from "../wordings.js";
import type { Meaning, Neighbour } from "./meaning.js";

/** Beside the best match by words, and a word that the request itself has. */
const WEIGHT = { meaning: 1, translation: 0.8 };
const MAX_STRANGE_WORDS = 12;
/** Chinese words that only hold a sentence together. */
const PARTICLES = /^[的了吗呢吧个把给这那我们在是有一些里请帮和让被从向为已还没某它用上成]+$|哪|什么/;

let segmenter: Intl.Segmenter | undefined;

/** Ranks by words and by meaning together. Undefined if the model has no answer. */
export async function rankByBoth(
  meaning: Meaning,
  index: ToolIndex,
  text: string,
  request: Request,
): Promise<Ranking | undefined> {
  const comparison = await meaning.compare(index, text, strangeWords(index, text));
  if (comparison === undefined) return undefined;
  const concepts = [...request.concepts, ...comparison.neighbours.map(translationOf)];
  const ranking = rankByWords(index, { ...request, concepts });
  const byMeaning = comparison.tools.map((near, at) => near * (ranking.priors[at] as number));
  const [topWords, topMeaning] = [highest(ranking.scores) || 1, highest(byMeaning) || 1];
  const scores = ranking.scores.map(
    (score, at) => score / topWords + WEIGHT.meaning * ((byMeaning[at] as number) / topMeaning),
  );
  return { ...ranking, scores };
}

/** The request's words that lead to no tool, such as those of another language. */
function strangeWords(index: ToolIndex, text: string): string[] {
  segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
  const segments = Array.from(
    segmenter.segment(text.toLowerCase().replace(GLOSSARY_TERM, " ")),
    ({ segment }) => segment,
  );
  // The segmenter lacks many compounds, and a lone character says little, so it joins the word before it.
  const words: string[] = [];
  for (const segment of segments) {
    const last = words.at(-1) ?? "";
    if (
      /^\p{Script=Han}$/u.test(segment) &&
      /^\p{Script=Han}{1,2}$/u.test(last) &&
      !PARTICLES.test(last) &&
      !PARTICLES.test(segment)
    )
      words[words.length - 1] += segment;
    else words.push(segment);
  }
  const isStrange = (word: string) =>
    /\p{L}/u.test(word) &&
    !PARTICLES.test(word) &&
    !VERBS.get(word)?.isPlain &&
    !wordsOf(word).every(isFunctionWord) &&
    index.words.known(conceptOf(wordsOf(word))).length === 0;
  return [...new Set(words)].filter(isStrange).slice(0, MAX_STRANGE_WORDS);
}

/** A strange word stands for the known words that are nearest to it. */
const translationOf = (neighbours: readonly Neighbour[]): Concept =>
  neighbours.flatMap(({ word, nearness }) =>
    conceptOf(wordsOf(word)).map(({ terms, weight }) => ({
      terms,
      weight: weight * WEIGHT.translation * nearness ** 2,
    })),
  );
