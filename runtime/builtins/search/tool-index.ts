import type { Entry } from "../../core/registry.js";
import { cached } from "../../util/values.js";
import { type Ids, idsOf, type Need } from "./ids.js";
import { pacer } from "./pace.js";
import { resultFieldsOf, type Texts, textsOf } from "./profile.js";
import { stem, type Terms, termsOf } from "./terms.js";
import { type Traits, traitsOf } from "./traits.js";
import { WordIndex } from "./word-index.js";

const DEPRECATED = 0.5;
const CENTRALITY = 0.05;
const COST_OF_DEPTH = 0.05;

/** What search knows of every tool, by its position in `entries`. Whose tools they are is the searcher's concern. */
export class ToolIndex {
  readonly words = new WordIndex();
  readonly traits: Traits[] = [];
  /** How likely a tool is to be wanted, before anything is asked. */
  readonly standing: Float32Array;
  readonly ids: Ids[] = [];
  readonly #sources = new Map<string, number[]>();

  private constructor(readonly entries: readonly Entry[]) {
    this.standing = new Float32Array(entries.length);
  }

  /** Thousands of tools take seconds, so other calls get their turn meanwhile. */
  static async of(entries: readonly Entry[]): Promise<ToolIndex> {
    const index = new ToolIndex(entries);
    const [stems, texts] = [new Map<string, string>(), new Map<string, string[]>()];
    const terms: Terms = (text) =>
      cached(texts, text, () => termsOf(text, (word) => cached(stems, word, () => stem(word))));
    const pace = pacer();
    for (const [at, entry] of entries.entries()) {
      await pace();
      index.#add(at, entry, terms);
    }
    await index.#weigh(pace);
    return index;
  }

  #add(at: number, entry: Entry, terms: Terms): void {
    const result = resultFieldsOf(entry);
    const traits = traitsOf(entry.tool, terms);
    const texts = Object.entries(textsOf(entry, result)).map(([field, text]) => [field, terms(text)]);
    const fields = Object.fromEntries(texts) as Record<keyof Texts, readonly string[]>;
    this.words.add({ ...fields, name: [...fields.name, ...traits.subject] });
    this.traits.push(traits);
    const ids = idsOf(entry, result, terms);
    this.ids.push(ids);
    if (entry.tool.effect !== "read") return;
    for (const thing of ids.gives.keys()) cached(this.#sources, thing, (): number[] => []).push(at);
  }

  /** An API's main resources are those that many of its tools are named for, and their routes are short. */
  async #weigh(pace: () => unknown): Promise<void> {
    const counts = new Map<string, number>();
    const keys: string[][] = [];
    for (const [at, { tool }] of this.entries.entries()) {
      await pace();
      keys[at] = (this.traits[at] as Traits).subject.map((term) => `${tool.api} ${term}`);
      for (const key of keys[at]) counts.set(key, (counts.get(key) ?? 0) + 1);
    }
    for (const [at, { tool }] of this.entries.entries()) {
      await pace();
      const { depth, subject } = this.traits[at] as Traits;
      const mentions = Math.max(1, ...(keys[at] ?? []).map((key) => counts.get(key) ?? 0));
      this.standing[at] =
        (mentions ** CENTRALITY * (tool.deprecated ? DEPRECATED : 1)) /
        (1 + COST_OF_DEPTH * Math.max(depth, subject.length));
    }
  }

  /** The reads whose results may hold this id. */
  sourcesOf({ thing }: Need): readonly number[] {
    return this.#sources.get(thing) ?? [];
  }
}
