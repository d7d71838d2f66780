import { distance } from "fastest-levenshtein";

const fold = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, "");

/** The candidate that `word` most likely meant, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = fold(word.slice(0, 200));
  let best: string | undefined;
  let bestDistance = Math.max(2, wanted.length * 0.4) + 0.01;
  for (const candidate of candidates) {
    const folded = fold(candidate);
    const apart = distance(wanted, folded);
    // Two short words are always few edits apart, however unrelated.
    if (apart < bestDistance && apart < Math.max(wanted.length, folded.length)) {
      best = candidate;
      bestDistance = apart;
    }
  }
  return best;
}

/** A sentence to append to a message, with its leading space, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}
