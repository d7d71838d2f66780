import { distance } from "fastest-levenshtein";
import { cached } from "../../util/values.js";
import type { Texts } from "./profile.js";
import { rootOf } from "./terms.js";
import type { Concept, Wording } from "./wordings.js";

/** What a match in each field is worth, and the number of terms above which it is worth less. */
const FIELDS: Record<keyof Texts, { weight: number; usual: number }> = {
  name: { weight: 1, usual: 4 },
  route: { weight: 0.8, usual: 6 },
  summary: { weight: 0.8, usual: 6 },
  abilities: { weight: 0.5, usual: 25 },
  description: { weight: 0.3, usual: 30 },
  arguments: { weight: 0.2, usual: 60 },
  result: { weight: 0.15, usual: 40 },
};
const WEIGHT = { furtherField: 0.2, relative: 0.55, misspelt: 0.5, phrase: 1.2 };
/** Shorter words have too many neighbours to guess at. */
const MIN_GUESSED_LENGTH = 6;

interface Postings {
  tools: number[];
  strengths: number[];
  /** The sum of the strengths, so that a word in every tool's small print is still rare in names. */
  total: number;
}

/** Which tools have each term, and how prominently. A tool is known by its position. */
export class WordIndex {
  readonly #postings = new Map<string, Postings>();
  readonly #families = new Map<string, string[]>();
  #size = 0;

  add(fields: Record<keyof Texts, readonly string[]>): void {
    const strengths = new Map<string, number>();
    for (const [field, { weight: full, usual }] of Object.entries(FIELDS)) {
      const terms = new Set(fields[field as keyof Texts]);
      const weight = full * Math.min(1, usual / terms.size) ** 0.3;
      for (const term of terms) {
        const known = strengths.get(term) ?? 0;
        strengths.set(term, Math.max(known, weight) + WEIGHT.furtherField * Math.min(known, weight));
      }
    }
    for (const [term, strength] of strengths) {
      const postings = cached(this.#postings, term, (): Postings => {
        cached(this.#families, rootOf(term), (): string[] => []).push(term);
        return { tools: [], strengths: [], total: 0 };
      });
      postings.tools.push(this.#size);
      postings.strengths.push(strength);
      postings.total += Math.min(strength, 1);
    }
    this.#size++;
  }

  /** A concept's wordings that some tool has, with their words' relatives, or else what it may be a misspelling of. */
  known(wordings: Concept): Wording[] {
    const best = new Map<string, Wording>();
    const offer = (terms: readonly string[], weight: number) => {
      const key = terms.join(" ");
      if (key && weight > (best.get(key)?.weight ?? 0) && terms.every((term) => this.#postings.has(term)))
        best.set(key, { terms, weight });
    };
    for (const { terms, weight } of wordings) {
      offer(terms, weight);
      if (terms.length > 1) offer([terms.join("")], weight);
      else for (const kin of this.#families.get(rootOf(terms[0] ?? "")) ?? []) offer([kin], weight * WEIGHT.relative);
    }
    const [term = ""] = wordings[0]?.terms ?? [];
    // What undoes or repeats a thing is often named for the thing: `delete_star` for "unstar".
    offer([term.replace(/^un(?=.{3})|^re(?=.{5})/, "")], WEIGHT.relative);
    if (best.size > 0 || term.length < MIN_GUESSED_LENGTH) return [...best.values()];
    for (const known of this.#postings.keys()) {
      if (Math.abs(known.length - term.length) <= 1 && distance(known, term) === 1) offer([known], WEIGHT.misspelt);
    }
    return [...best.values()];
  }

  /** Each tool's score for the wording that fits it best. */
  match(wordings: readonly Wording[]): Float32Array {
    const scores = new Float32Array(this.#size);
    // A rare synonym must not outweigh the common word that was said.
    const said = wordings.find(({ weight }) => weight === 1);
    const ceiling = said ? this.#rarity(said.terms) : Infinity;
    for (const { terms, weight } of wordings) {
      const worth = weight * Math.min(this.#rarity(terms), ceiling);
      const { tools, strengths } = terms.map((term) => this.#postings.get(term) as Postings).reduce(both);
      for (let at = 0; at < tools.length; at++) {
        const tool = tools[at] as number;
        scores[tool] = Math.max(scores[tool] as number, worth * (strengths[at] as number));
      }
    }
    return scores;
  }

  #rarity(terms: readonly string[]): number {
    const least = Math.min(...terms.map((term) => this.#postings.get(term)?.total ?? 0));
    return Math.log(1 + this.#size / (least + 3)) * (terms.length > 1 ? WEIGHT.phrase : 1);
  }
}

/** The tools that have both terms, each as strongly as the weaker. */
function both(first: Postings, second: Postings): Postings {
  const common: Postings = { tools: [], strengths: [], total: 0 };
  let other = 0;
  for (const [at, tool] of first.tools.entries()) {
    while ((second.tools[other] ?? tool) < tool) other++;
    if (second.tools[other] !== tool) continue;
    common.tools.push(tool);
    common.strengths.push(Math.min(first.strengths[at] as number, second.strengths[other] as number));
  }
  return common;
}
