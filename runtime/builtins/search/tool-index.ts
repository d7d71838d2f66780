import { setImmediate } from "node:timers/promises";
import MiniSearch from "minisearch";
import type { Entry } from "../../core/registry.js";
import { cached } from "../../util/values.js";
import { type Ids, idsOf, type Need } from "./ids.js";
import { resultFieldsOf, type Texts, textsOf } from "./profile.js";
import { kinOf, stem, termsOf } from "./terms.js";

const BOOST: Record<keyof Texts, number> = {
  name: 2,
  route: 1,
  description: 1,
  details: 0.3,
  arguments: 0.3,
  result: 0.3,
};
const WEIGHT = { kin: 0.5, misspelt: 0.4, deprecated: 0.5 };
/** Shorter words have too many neighbours to guess at. */
const MIN_GUESSED_LENGTH = 6;
const TOOLS_PER_TURN = 20;

/** The words and ids of every tool. Whose tools they are is the searcher's concern. */
export class ToolIndex {
  readonly #words = new MiniSearch<Texts & { id: number }>({
    fields: Object.keys(BOOST),
    tokenize: (text) => this.#termsOf(text),
    processTerm: (term) => term,
    searchOptions: { boost: BOOST, tokenize: (term) => [term], bm25: { k: 1.2, b: 0.6, d: 0 } },
  });
  readonly #stems = new Map<string, string>();
  readonly #names = new Map<string, string[]>();
  readonly #termsOfName = (name: string) => cached(this.#names, name, () => this.#termsOf(name));
  readonly #ids = new Map<Entry, Ids>();
  readonly #sources = new Map<string, Entry[]>();

  private constructor(private readonly entries: readonly Entry[]) {}

  /** Thousands of tools take seconds, so other calls get their turn meanwhile. */
  static async of(entries: readonly Entry[]): Promise<ToolIndex> {
    const index = new ToolIndex(entries);
    for (const [id, entry] of entries.entries()) {
      if (id > 0 && id % TOOLS_PER_TURN === 0) await setImmediate();
      index.#add(id, entry);
    }
    return index;
  }

  #add(id: number, entry: Entry): void {
    const result = resultFieldsOf(entry);
    this.#words.add({ id, ...textsOf(entry, result) });
    const ids = idsOf(entry, result, this.#termsOfName);
    this.#ids.set(entry, ids);
    if (entry.tool.effect !== "read") return;
    for (const thing of ids.gives.keys()) cached(this.#sources, thing, (): Entry[] => []).push(entry);
  }

  /** How well each tool's words match, for those that match at all. */
  scores(text: string): Map<Entry, number> {
    const scores = new Map<Entry, number>();
    const asked = new Set(termsOf(text));
    for (const term of asked) {
      const best = new Map<Entry, number>();
      const match = (form: string, weight: number, fuzzy = 0) => {
        for (const { id, score } of this.#words.search(form, { fuzzy })) {
          const entry = this.entries[id] as Entry;
          best.set(entry, Math.max(best.get(entry) ?? 0, score * weight));
        }
      };
      match(term, 1);
      for (const verb of kinOf(term)) match(verb, WEIGHT.kin);
      if (best.size === 0 && term.length >= MIN_GUESSED_LENGTH) match(term, WEIGHT.misspelt, 1);
      for (const [entry, score] of best) scores.set(entry, (scores.get(entry) ?? 0) + score);
    }
    const meant = new Set([...asked].flatMap((term) => [term, ...kinOf(term)]));
    for (const [entry, score] of scores) {
      // Of two tools that match alike, the one whose name says nothing more is the likelier.
      const name = this.#termsOfName(entry.tool.name);
      const covered = name.filter((term) => meant.has(term)).length / Math.max(name.length, 1);
      scores.set(entry, score * (1 + covered) * (entry.tool.deprecated ? WEIGHT.deprecated : 1));
    }
    return scores;
  }

  idsOf(entry: Entry): Ids {
    return this.#ids.get(entry) as Ids;
  }

  /** The reads whose results may hold this id. */
  sourcesOf({ thing }: Need): readonly Entry[] {
    return this.#sources.get(thing) ?? [];
  }

  #termsOf(text: string): string[] {
    return termsOf(text, (word) => cached(this.#stems, word, () => stem(word)));
  }
}
