import { setImmediate } from "node:timers/promises";
import type { EmbedSettings } from "../../../contract/embed.js";
import type { Services } from "../../../core/services.js";
import { unlessAborted, withDeadline } from "../../../util/signals.js";
import { messageOf } from "../../../util/text.js";
import { pacer } from "../pace.js";
import { digestOf, VectorCache } from "./cache.js";
import { type Embedder, embedderOf } from "./embedder.js";
import { dot, unitVectors } from "./vectors.js";

const BATCH_SIZE = 32;
/** Long enough for a local model's download. */
const BATCH_TIMEOUT_MS = 600_000;
const SAVE_EVERY_MS = 30_000;
/** A model without a name is known by its vector for this. */
const PROBE = "Which model is this?";

/** An embedding model and its cache. */
export class EmbeddingModel {
  readonly #embedder: Embedder;
  readonly #cache: VectorCache;
  readonly #closing = new AbortController();
  #loaded?: Promise<void>;
  /** One list at a time, so that a reload during the first embeds nothing twice. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly settings: EmbedSettings,
    private readonly services: Services,
  ) {
    this.#embedder = embedderOf(settings, services.env);
    this.#cache = new VectorCache(settings);
  }

  get isClosed(): boolean {
    return this.#closing.signal.aborted;
  }

  /** Vectors that are not kept: a request's text may be private. */
  embed(texts: string[], timeoutMs: number): Promise<Float32Array[]> {
    return withDeadline(timeoutMs, this.#closing.signal, async (signal) => {
      const late = () => new Error(`It did not answer within ${timeoutMs} ms.`);
      if (signal.aborted) throw late();
      return unitVectors(await unlessAborted(this.#embedder.run(texts, { signal }), signal, late), texts.length);
    });
  }

  /** Vectors from the cache, to which those that it lacks are added. */
  embedCached(texts: readonly string[]): Promise<Float32Array[]> {
    const vectors = this.#queue.then(() => this.#fill(texts));
    this.#queue = vectors.catch(() => {});
    return vectors;
  }

  /** For when another model has turned up under the same name. */
  forget(): void {
    this.#cache.vectors.clear();
  }

  async #fill(texts: readonly string[]): Promise<Float32Array[]> {
    this.#loaded ??= this.#cache.load();
    await this.#loaded;
    const { vectors } = this.#cache;
    if (this.settings.model === undefined) await this.#identify();
    const pace = pacer();
    const digests: string[] = [];
    const missing = new Map<string, string>();
    for (const text of texts) {
      await pace();
      const digest = digestOf(text);
      digests.push(digest);
      if (!vectors.has(digest)) missing.set(digest, text);
    }
    // A batch is padded to its longest text.
    const pending = [...missing].sort(([, a], [, b]) => a.length - b.length);
    let [isSaved, savedAt] = [true, Date.now()];
    const save = async () => {
      await this.#cache.save(new Set([...digests, digestOf(PROBE)])).catch((error: unknown) => {
        this.services.report(new Error(`Search cannot cache its vectors. ${messageOf(error)}`));
      });
      [isSaved, savedAt] = [true, Date.now()];
    };
    try {
      for (let at = 0; at < pending.length; at += BATCH_SIZE) {
        const batch = pending.slice(at, at + BATCH_SIZE);
        const made = await this.embed(
          batch.map(([, text]) => text),
          BATCH_TIMEOUT_MS,
        );
        const [known] = vectors.values();
        if (known && known.length !== made[0]?.length) {
          this.forget();
          throw new Error("Its vectors have changed in length, so all will be made again.");
        }
        for (const [index, [digest]] of batch.entries()) vectors.set(digest, made[index] as Float32Array);
        isSaved = false;
        await (Date.now() - savedAt > SAVE_EVERY_MS ? save() : setImmediate());
      }
    } finally {
      if (!isSaved) await save();
    }
    const all = digests.flatMap((digest) => vectors.get(digest) ?? []);
    if (all.length < digests.length) throw new Error("It changed while the tools were embedded.");
    return all;
  }

  async #identify(): Promise<void> {
    const [probe = new Float32Array()] = await this.embed([PROBE], BATCH_TIMEOUT_MS);
    const known = this.#cache.vectors.get(digestOf(PROBE));
    const isSame = known?.length === probe.length && (dot(known, probe) > 0.999 || known.join() === probe.join());
    if (!isSame) this.forget();
    this.#cache.vectors.set(digestOf(PROBE), probe);
  }

  /** Keeps the vectors that have been made so far. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#queue;
    await this.#embedder.close();
  }
}
