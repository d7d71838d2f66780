import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { UsageError } from "../../../runtime/util/command.js";
import { isInside } from "./workspace.js";

const SUBMODULE_MODE = "160000";

function git(cwd: string, args: string[], options: { input?: string; env?: NodeJS.ProcessEnv } = {}) {
  const { error, status, stdout, stderr } = spawnSync("git", args, {
    cwd,
    maxBuffer: Infinity,
    encoding: "utf8",
    ...options,
  });
  if (error) throw new UsageError(`--base needs git, which could not be run: ${error.message}`);
  return { ok: status === 0, stdout, stderr };
}

function outputOf(...call: Parameters<typeof git>): string {
  const { ok, stdout, stderr } = git(...call);
  if (!ok) throw new UsageError(`git failed in ${call[0]}: ${stderr.trim()}`);
  return stdout;
}

/** The real path of something that may not exist. */
const realPath = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));

/** A revision of the repository around the working folder. Its files are copied out, and the repository is not changed. */
export class Revision {
  readonly #top: string;
  readonly #tree: string;
  readonly #scratch: string;
  /** Stands for the top of the repository. */
  readonly folder: string;

  constructor(readonly name: string) {
    this.#top = realPath(outputOf(process.cwd(), ["rev-parse", "--show-toplevel"]).replace(/\r?\n$/, ""));
    const { ok, stdout } = git(this.#top, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{tree}`]);
    if (!ok) {
      throw new UsageError(`git has no revision "${name}". In a shallow clone, fetch it first, or raise fetch-depth.`);
    }
    this.#tree = stdout.trim();
    this.#scratch = mkdtempSync(join(tmpdir(), "reach-base-"));
    this.folder = join(this.#scratch, "files");
  }

  /** Where the copy of a path goes. Undefined for a path outside the repository. */
  placeOf(path: string): string | undefined {
    const real = realPath(resolve(path));
    return isInside(this.#top, real) ? join(this.folder, relative(this.#top, real)) : undefined;
  }

  isIgnored(path: string): boolean {
    return git(process.cwd(), ["check-ignore", "--quiet", "--", path]).ok;
  }

  /** Copies what the revision has at these places, as a checkout would write it. */
  copy(places: readonly string[]): void {
    this.#copy("", this.#tree, places);
  }

  remove(): void {
    rmSync(this.#scratch, { recursive: true, force: true });
  }

  #copy(submodule: string, tree: string, places: readonly string[]): void {
    const [source, target] = [join(this.#top, submodule), join(this.folder, submodule)];
    if (!existsSync(join(source, ".git")) && submodule !== "") {
      throw new UsageError(`${this.name} has the submodule ${submodule}, which is not checked out here.`);
    }
    const env = { ...process.env, GIT_INDEX_FILE: join(this.#scratch, "index") };
    outputOf(source, ["-c", "core.sparseCheckout=false", "read-tree", tree], { env });
    const files: string[] = [];
    const submodules: [path: string, commit: string][] = [];
    const listing = outputOf(source, ["ls-files", "--stage", "-z"], { env });
    for (const [, mode, id = "", path = ""] of listing.matchAll(/(\d+) (\w+) \d\t([^\0]+)\0/g)) {
      const copy = join(target, path);
      const isWanted = places.some(
        (place) => isInside(place, copy) || (mode === SUBMODULE_MODE && isInside(copy, place)),
      );
      if (isWanted && mode === SUBMODULE_MODE) submodules.push([join(submodule, path), id]);
      else if (isWanted) files.push(path);
    }
    outputOf(source, ["checkout-index", "-z", "--stdin", `--prefix=${target}/`], { env, input: files.join("\0") });
    for (const [path, commit] of submodules) this.#copy(path, commit, places);
  }
}
