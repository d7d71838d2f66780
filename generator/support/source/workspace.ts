import { closeSync, openSync, readdirSync, readFileSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { cached } from "../../../runtime/util/values.js";
import { MAX_FILE_BYTES } from "../limits.js";
import { BadInput } from "../problems.js";
import { compareText } from "../util.js";
import { Document } from "./document.js";

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Runs a file system call, and reports its failure as a problem with that file. */
export function onFile<T>(file: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (syscall === undefined) throw error;
    const cause = code === "ENOENT" ? "There is no such file or folder. Check the path." : `${message}.`;
    throw new BadInput({ at: { file }, message: cause });
  }
}

export function readBytes(file: string): Buffer {
  if (onFile(file, () => statSync(file)).size > MAX_FILE_BYTES) {
    const message = `The file is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB. Split it into several.`;
    throw new BadInput({ at: { file }, message });
  }
  return onFile(file, () => readFileSync(file));
}

/** At most the first `length` bytes. */
export function readStart(file: string, length: number): Buffer {
  const start = Buffer.alloc(length);
  const handle = onFile(file, () => openSync(file, "r"));
  try {
    return start.subarray(0, readSync(handle, start));
  } finally {
    closeSync(handle);
  }
}

export function readText(file: string): string {
  const bytes = readBytes(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new BadInput({ at: { file }, message: "The file is not UTF-8 text. Save it as UTF-8." });
  }
}

/** The SPECS folder or file: what it holds, with each file read once. */
export class Workspace {
  /** SPECS itself. */
  readonly path: string;
  /** The folder that references may not leave. */
  readonly root: string;
  /** Absolute paths, sorted. */
  readonly files: readonly string[];
  readonly #realRoot: string;
  readonly #texts = new Map<string, string>();
  readonly #documents = new Map<string, Document>();

  /** `leaveOut` has absolute paths that are not specs, such as the output folder. */
  constructor(specs: string, leaveOut: readonly string[] = []) {
    const path = resolve(specs);
    const isFolder = onFile(path, () => statSync(path)).isDirectory();
    this.path = path;
    this.root = isFolder ? path : dirname(path);
    this.#realRoot = realpathSync(this.root);
    this.files = isFolder ? listFiles(path, new Set(leaveOut)) : [path];
  }

  /** Whether a spec may refer to this path. A link counts as the place that it points to. */
  contains(file: string): boolean {
    if (!isInside(this.root, file)) return false;
    return !isFile(file) || isInside(this.#realRoot, realpathSync(file));
  }

  text(file: string): string {
    return cached(this.#texts, file, () => readText(file));
  }

  document(file: string): Document {
    return cached(this.#documents, file, () => new Document(file, this.text(file)));
  }

  /** The file's value if it may be of the kind that `marker` is a sign of. Parsing takes longer than the search. */
  candidate(file: string, marker: RegExp): unknown {
    return this.#documents.has(file) || marker.test(this.text(file)) ? this.document(file).value : undefined;
  }

  /** The documents that have been read so far. */
  get documents(): Document[] {
    return [...this.#documents.values()];
  }
}

/** The folder directly in SPECS that holds a file, or the file itself if it lies there. */
export const topOf = ({ root }: Workspace, file: string): string =>
  join(root, relative(root, file).split(sep)[0] ?? "");

/** `shop.openapi.yaml` is `shop`; `shop.v2.yaml` is `shop.v2`. */
export function fileStem(path: string): string {
  return basename(path).replace(
    /(\.(openapi|swagger|oas\d?|schema|introspection|overlay|tools|mcp))*\.[A-Za-z]+$/i,
    "",
  );
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function listFiles(folder: string, leaveOut: ReadonlySet<string>, visited = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  return onFile(folder, () => readdirSync(folder))
    .sort(compareText)
    .map((name) => join(folder, name))
    .filter((path) => !/^\.|^node_modules$/.test(basename(path)) && !leaveOut.has(path))
    .flatMap((path) => {
      const entry = onFile(path, () => statSync(path));
      if (entry.isDirectory()) return listFiles(path, leaveOut, visited);
      return entry.isFile() ? [path] : [];
    });
}
