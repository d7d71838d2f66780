import { MAX_FILE_BYTES } from "../support/limits.js";

const MAX_PULLED_FILES = 5000;
export const MAX_PULLED_BYTES = 2 * MAX_FILE_BYTES;
/** For one request, or one git command. */
export const PULL_TIMEOUT_MS = 300_000;

/** The source could not be fetched, or is not a spec. The message says why. */
export class PullError extends Error {}

/** A spec's files as they arrive, by paths with forward slashes that stay inside one folder. */
export class Fetched {
  readonly files = new Map<string, Buffer>();
  readonly #folded = new Set<string>();
  #bytes = 0;

  static of(path: string, content: Buffer): Fetched {
    const fetched = new Fetched();
    fetched.add(path, content);
    return fetched;
  }

  add(path: string, content: Buffer): void {
    if (path.split("/").some((part) => /^\.{0,2}$|^\.git$|[\\:\p{Cc}]/iu.test(part))) {
      throw new PullError(`The source has a file "${path}", which is no safe name for one.`);
    }
    // Many file systems would write both to one place.
    if (this.#folded.has(path.toLowerCase())) throw new PullError(`The source has two files that would be "${path}".`);
    this.#folded.add(path.toLowerCase());
    this.#bytes += content.length;
    checkSize(this.#folded.size, this.#bytes);
    this.files.set(path, content);
  }
}

export function checkSize(files: number, bytes: number): void {
  if (files > MAX_PULLED_FILES) throw new PullError(`The source has more than ${MAX_PULLED_FILES} files.`);
  if (bytes > MAX_PULLED_BYTES) throw new PullError(`The source is larger than ${MAX_PULLED_BYTES / 2 ** 20} MiB.`);
}

/** How many leading characters all these paths have as their common folder. */
export function commonFolder(paths: readonly string[]): number {
  let folder = paths[0]?.replace(/[^/]*$/, "") ?? "";
  while (!paths.every((path) => path.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
  return folder.length;
}
