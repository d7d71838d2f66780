import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { EmbedSettings } from "../../../contract/embed.js";
import { pacer } from "../pace.js";

const DIGEST_BYTES = 16;
/** Vectors that the present tools don't use are kept for a rollback, or for another catalog, up to this many. */
const MAX_SPARE = 20_000;

export const digestOf = (text: string): string =>
  createHash("sha256")
    .update(text)
    .digest("hex")
    .slice(0, DIGEST_BYTES * 2);

/** One model's vectors by their texts' digests. The file is the vectors' length, then each digest and its vector. */
export class VectorCache {
  readonly vectors = new Map<string, Float32Array>();
  readonly #file?: string;

  constructor({ cache, model, pooling, dtype }: EmbedSettings) {
    if (cache) this.#file = join(cache, `${digestOf(JSON.stringify([model, pooling, dtype]))}.bin`);
  }

  /** A file that is missing or damaged is an empty cache. */
  async load(): Promise<void> {
    const bytes = this.#file && (await readFile(this.#file).catch(() => undefined));
    if (!bytes || bytes.length < 4) return;
    const length = bytes.readUInt32LE(0);
    const size = DIGEST_BYTES + length * 4;
    if (length === 0 || (bytes.length - 4) % size !== 0) return;
    for (let at = 4; at < bytes.length; at += size) {
      const vector = new Float32Array(bytes.buffer, bytes.byteOffset + at + DIGEST_BYTES, length);
      this.vectors.set(bytes.toString("hex", at, at + DIGEST_BYTES), vector);
    }
  }

  /** Replaces the file whole, so that processes which share it never read a part. */
  async save(used: ReadonlySet<string>): Promise<void> {
    const spare = [...this.vectors.keys()].filter((digest) => !used.has(digest));
    for (const digest of spare.slice(0, -MAX_SPARE)) this.vectors.delete(digest);
    const [first] = this.vectors.values();
    if (this.#file === undefined || first === undefined) return;
    const bytes = Buffer.alloc(4 + this.vectors.size * (DIGEST_BYTES + first.byteLength));
    let at = bytes.writeUInt32LE(first.length);
    const pace = pacer();
    for (const [digest, { buffer, byteOffset, byteLength }] of [...this.vectors]) {
      await pace();
      at += bytes.write(digest, at, "hex");
      at += Buffer.from(buffer, byteOffset, byteLength).copy(bytes, at);
    }
    const folder = dirname(this.#file);
    // The folder above may be the store's, which is its owner's alone.
    if (await mkdir(folder, { recursive: true, mode: 0o700 })) await writeFile(join(folder, ".gitignore"), "*\n");
    const draft = `${this.#file}.${randomUUID()}`;
    try {
      await writeFile(draft, bytes);
      await rename(draft, this.#file);
    } finally {
      await rm(draft, { force: true });
    }
  }
}
