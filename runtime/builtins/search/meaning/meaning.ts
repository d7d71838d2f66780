import type { EmbedSettings } from "../../../contract/embed.js";
import type { Tool } from "../../../contract/index.js";
import type { Services } from "../../../core/services.js";
import { unlessAborted, withDeadline } from "../../../util/signals.js";
import { head, messageOf } from "../../../util/text.js";
import { cached } from "../../../util/values.js";
import { pacer } from "../pace.js";
import { summaryOf } from "../profile.js";
import { highest } from "../rank.js";
import { isFunctionWord, wordsOf } from "../terms.js";
import { THESAURUS_WORDS } from "../thesaurus.js";
import type { ToolIndex } from "../tool-index.js";
import { EmbeddingModel } from "./model.js";
import { Space } from "./vectors.js";

const DEFAULT_WAIT_MS = 10_000;
/** How long words alone answer after the model has failed. */
const REST_MS = 30_000;
const MAX_VOCABULARY = 2000;
const MAX_TEXT_LENGTH = 300;
const NEIGHBOURS = { count: 4, nearness: 0.4, shareOfNearest: 0.7 };

interface Embedded {
  tools: Space;
  vocabulary: string[];
  words: Space;
}

/** A word that the tools or the thesaurus use, and how near it is to one of the request's. */
export interface Neighbour {
  word: string;
  nearness: number;
}

export interface Comparison {
  /** How near each tool is to the request. */
  tools: Float32Array;
  /** For each word that was asked about, nearest first. */
  neighbours: Neighbour[][];
}

/** Compares requests with tools by their embeddings. It never fails a search: without an answer, words rank alone. */
export class Meaning {
  readonly #model: EmbeddingModel;
  readonly #embedded = new WeakMap<ToolIndex, { since: number; work: Promise<Embedded | undefined> }>();
  #restsUntil = 0;

  constructor(
    private readonly settings: EmbedSettings,
    private readonly services: Services,
  ) {
    this.#model = new EmbeddingModel(settings, services);
  }

  async compare(index: ToolIndex, text: string, words: readonly string[]): Promise<Comparison | undefined> {
    if (Date.now() < this.#restsUntil) return undefined;
    const { waitMs = DEFAULT_WAIT_MS, prefixes } = this.settings;
    const { since, work } = cached(this.#embedded, index, () => ({
      since: Date.now(),
      work: this.#embedTools(index).catch((error: unknown) => {
        this.#embedded.delete(index);
        return this.#fail(error);
      }),
    }));
    // Only the first searches wait for the tools' vectors. The work goes on without them.
    const embedded = await withDeadline(Math.max(1, since + waitMs - Date.now()), undefined, (over) =>
      unlessAborted(work, over, () => new Error()).catch(() => undefined),
    );
    if (embedded === undefined) return undefined;
    try {
      // An endpoint refuses a text that is too long for its model, and one caller must not put it to rest for all.
      const texts = [text, ...words].map((each) => (prefixes?.request ?? "") + head(each, MAX_TEXT_LENGTH));
      const [whole, ...parts] = await this.#model.embed(texts, Math.min(waitMs || DEFAULT_WAIT_MS, 600_000));
      if (whole === undefined || whole.length !== embedded.tools.dimensions) {
        this.#model.forget();
        this.#embedded.delete(index);
        throw new Error("Its vectors have changed in length, so all will be made again.");
      }
      return {
        tools: embedded.tools.aboveAverage(whole),
        neighbours: parts.map((part) => neighboursOf(part, embedded)),
      };
    } catch (error) {
      return this.#fail(error);
    }
  }

  #fail(error: unknown): undefined {
    if (this.#model.isClosed || Date.now() < this.#restsUntil) return;
    this.#restsUntil = Date.now() + REST_MS;
    this.services.report(new Error(`Search ranks by words alone while its embedding model fails. ${messageOf(error)}`));
  }

  async #embedTools({ entries }: ToolIndex): Promise<Embedded> {
    const { tool: toolPrefix = "", request: wordPrefix = "" } = this.settings.prefixes ?? {};
    const pace = pacer();
    const texts: string[] = [];
    const counts = new Map<string, number>();
    for (const { tool } of entries) {
      await pace();
      texts.push(toolPrefix + textOf(tool));
      for (const word of wordsOf(tool.name)) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    const commonest = [...counts].sort(([, a], [, b]) => b - a).map(([word]) => word);
    const vocabulary = [...new Set([...THESAURUS_WORDS, ...commonest])]
      .filter((word) => word.length >= 3 && !isFunctionWord(word))
      .slice(0, MAX_VOCABULARY);
    const vectors = await this.#model.embedCached([...texts, ...vocabulary.map((word) => wordPrefix + word)]);
    return {
      tools: await Space.of(vectors.slice(0, texts.length)),
      vocabulary,
      words: await Space.of(vectors.slice(texts.length)),
    };
  }

  close(): Promise<void> {
    return this.#model.close();
  }
}

const textOf = (tool: Tool): string => head(`${tool.name.replaceAll("_", " ")}: ${summaryOf(tool)}`, MAX_TEXT_LENGTH);

function neighboursOf(vector: Float32Array, { vocabulary, words }: Embedded): Neighbour[] {
  const near = words.nearness(vector);
  const least = Math.max(NEIGHBOURS.nearness, NEIGHBOURS.shareOfNearest * highest(near));
  return vocabulary
    .map((word, at) => ({ word, nearness: near[at] as number }))
    .filter((each) => each.nearness > least)
    .sort((a, b) => b.nearness - a.nearness)
    .slice(0, NEIGHBOURS.count);
}
