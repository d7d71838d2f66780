import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { proxyChooser, proxySecrets, proxyVariables } from "../../runtime/net/proxy.js";
import { scrubError } from "../../runtime/util/scrub.js";
import { clip } from "../../runtime/util/text.js";
import type { Source } from "../config/schema.js";
import { matchesGlob } from "../support/glob.js";
import { SPEC_FILE } from "../support/source/kinds.js";
import { isEmpty } from "../support/util.js";
import { checkSize, commonFolder, Fetched, MAX_PULLED_BYTES, PULL_TIMEOUT_MS, PullError } from "./fetched.js";
import { referencesIn } from "./references.js";

type GitSource = Extract<Source, { git: string }>;

interface Entry {
  id: string;
  size: number;
}

type Git = (args: readonly string[], input?: string) => Buffer;

/** Others, such as `ext`, run a command that the address names. */
const PROTOCOLS = "https:http:ssh:git:file";
/** Set inside a git hook, where they point at the user's own repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|SHALLOW_FILE)$/;

/** Git reads the proxy variables by other rules, so it is told the outcome of ours. */
function proxyFor(remote: string): Record<string, string> {
  if (!/^https?:/i.test(remote) || !URL.canParse(remote) || isEmpty(proxyVariables())) return {};
  const proxy = proxyChooser()(new URL(remote).origin);
  if (!proxy) return { no_proxy: "*", NO_PROXY: "*" };
  const address = process.env[proxy.variable] ?? "";
  return { http_proxy: address, https_proxy: address };
}

function gitIn(cwd: string, remote: string): Git {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...proxyFor(remote),
    GIT_DIR: cwd,
    GIT_ALLOW_PROTOCOL: PROTOCOLS,
    GIT_TERMINAL_PROMPT: "0",
  };
  return (args, input) => {
    const options = { cwd, env, input, timeout: PULL_TIMEOUT_MS, maxBuffer: 2 * MAX_PULLED_BYTES };
    const { status, stdout, stderr, error } = spawnSync("git", args, options);
    if (error) throw new PullError(`git could not be run to its end (${error.message}).`);
    if (status === 0) return stdout;
    const said = scrubError(stderr.toString().trim(), { values: proxySecrets(process.env) });
    throw new PullError(`git ${args[0]} failed: ${clip(said, 400)}`);
  };
}

/** The plain files of the fetched commit. Links and submodules could lead anywhere. */
function listTree(git: Git): Map<string, Entry> {
  const lines = git(["ls-tree", "-r", "-l", "-z", "FETCH_HEAD"]).toString().split("\0");
  return new Map(
    lines.flatMap((line) => {
      const [, id, size, path] = /^100\d+ blob (\w+) +(\d+)\t(.+)$/s.exec(line) ?? [];
      return id && path ? [[path, { id, size: Number(size) }] as const] : [];
    }),
  );
}

function select(tree: ReadonlyMap<string, Entry>, paths: GitSource["paths"] = ""): string[] {
  return [paths].flat().flatMap((given) => {
    const pattern = posix.normalize(`/${given}`).replace(/^\/|\/$/g, "");
    if (tree.has(pattern)) return pattern;
    const globs = [pattern.replaceAll("**/", "*"), posix.join(pattern, "*")];
    const found = [...tree.keys()].filter(
      (path) =>
        SPEC_FILE.test(path) &&
        !/(^|\/)\./.test(path.slice(pattern.length)) &&
        globs.some((glob) => matchesGlob(glob, path)),
    );
    if (found.length === 0)
      throw new PullError(`The repository has no spec file at "${given}". Check "paths" and "ref".`);
    return found;
  });
}

/** The chosen files, and those that they refer to. */
function readFiles(git: Git, tree: ReadonlyMap<string, Entry>, chosen: readonly string[]): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  let bytes = 0;
  for (let wave = new Set(chosen); wave.size > 0; ) {
    const entries = [...wave].flatMap((path) => {
      const entry = tree.get(path);
      return entry && !files.has(path) ? { ...entry, path } : [];
    });
    bytes += entries.reduce((sum, { size }) => sum + size, 0);
    checkSize(files.size + entries.length, bytes);
    const output = git(["cat-file", "--batch"], entries.map(({ id }) => `${id}\n`).join(""));
    wave = new Set();
    let offset = 0;
    for (const { path, size } of entries) {
      const start = output.indexOf("\n", offset) + 1;
      const content = output.subarray(start, start + size);
      offset = start + size + 1;
      files.set(path, content);
      for (const address of referencesIn(path, content).keys()) {
        wave.add(posix.join(posix.dirname(path), percentDecode(address)));
      }
    }
  }
  return files;
}

/** Reads one commit without checking it out, so no hook, filter or link of the repository takes effect. */
export function fetchGit({ git: address, ref = "HEAD", paths }: GitSource, base: string): Fetched {
  const folder = mkdtempSync(join(tmpdir(), "reach-git-"));
  try {
    const remote = existsSync(resolve(base, address)) ? resolve(base, address) : address;
    const git = gitIn(folder, remote);
    git(["init", "--quiet", "--bare"]);
    git(["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", remote, ref]);
    const tree = listTree(git);
    const files = readFiles(git, tree, select(tree, paths));
    // Proto files import each other by their whole paths.
    const skip = [...files.keys()].some((path) => path.endsWith(".proto")) ? 0 : commonFolder([...files.keys()]);
    const fetched = new Fetched();
    for (const [path, content] of files) fetched.add(path.slice(skip), content);
    return fetched;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
