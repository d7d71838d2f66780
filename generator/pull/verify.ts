import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { ApiOverrides } from "../config/schema.js";
import { Scope } from "../config/scope.js";
import { selectOperations } from "../overrides/select.js";
import { discoverApis, type NamedSource } from "../readers/discover.js";
import type { ReadApi } from "../readers/reader.js";
import { keepProblems, type Problem } from "../support/problems.js";
import { readBytes, Workspace } from "../support/source/workspace.js";
import { sample } from "../support/util.js";
import { PullError } from "./fetched.js";
import type { Plan } from "./plan.js";

/** One API to pull, as it is now. */
export interface Target {
  name: string;
  envPrefix: string;
  overrides: ApiOverrides;
  /** Absent until it has a spec that can be read. */
  read?: ReadApi;
}

/** Reads an API's spec. Whether the overrides still fit it is for the drift check to say. */
export function readQuietly(source: NamedSource, { envPrefix, overrides }: Target, problems: Problem[]) {
  const ignore = (): void => {};
  return source
    .read({ envPrefix, overrides, lockedTool: () => undefined, stale: ignore, warn: ignore, progress: ignore })
    .catch((error) => keepProblems(problems, error));
}

/** Reads a copy of the specs as the plan would leave them, and throws a PullError unless the API is whole there. */
export async function verifyPlan(
  plan: Plan,
  target: Target,
  workspace: Workspace,
  known: readonly string[],
): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "reach-pull-"));
  const root = join(scratch, basename(workspace.root));
  const staged = (file: string): string => join(root, relative(workspace.root, file));
  const fail = ({ at, message }: Problem): never => {
    const place = `${relative(root, at.file)}${at.line === undefined ? "" : `:${at.line}`}`;
    throw new PullError(`What was fetched cannot be used. ${place}: ${message}`);
  };
  try {
    mkdirSync(root, { recursive: true });
    for (const file of new Set([...workspace.files, ...plan.write.keys()])) {
      if (plan.remove.includes(file)) continue;
      mkdirSync(dirname(staged(file)), { recursive: true });
      writeFileSync(staged(file), plan.write.get(file) ?? readBytes(file));
    }
    const problems: Problem[] = [];
    const sources = discoverApis(new Workspace(root), problems);
    const fresh = new Set([...plan.write.keys()].map(staged));
    for (const problem of problems) if (fresh.has(problem.at.file)) fail(problem);

    const strangers = sources.map(({ name }) => name).filter((name) => name !== target.name && !known.includes(name));
    if (strangers.length > 0) {
      throw new PullError(
        `The source holds other specs (${sample(strangers)}). Narrow it to the one for ${target.name}.`,
      );
    }
    const source = sources.find(({ name }) => name === target.name);
    if (!source) throw new PullError("What was fetched is not a spec that Reach reads.");
    const faults: Problem[] = [];
    const read = await readQuietly(source, target, faults);
    if (!read) return fail(faults[0] ?? { at: { file: source.path }, message: "It cannot be read." });

    // YAML and SDL that were cut short may still parse, but not with all that their operations need.
    const worked = new Set(target.read?.operations.map(({ operation }) => operation));
    const { skipped } = selectOperations(read, target.overrides, Scope.UNHEARD, () => {});
    const isMostlyFaulty = !target.read && skipped.filter(({ faulty }) => faulty).length >= read.operations.length;
    const broken = skipped.find(({ faulty, operation }) => faulty && (worked.has(operation) || isMostlyFaulty));
    if (broken) fail({ ...broken.reason(), message: `${broken.operation}: ${broken.reason().message}` });
    if (read.operations.length === 0) throw new PullError("What was fetched has no operation that could be a tool.");
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
