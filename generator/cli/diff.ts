import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Catalog } from "../../runtime/contract/index.js";
import { type ExitStatus, UsageError } from "../../runtime/util/command.js";
import { type Build, build } from "../build/build.js";
import { driftReport } from "../drift/report.js";
import { BadInput, type Problem } from "../support/problems.js";
import { Revision } from "../support/source/git.js";
import { isFile, isInside } from "../support/source/workspace.js";
import { isEmpty } from "../support/util.js";
import { previousLock } from "./generate.js";
import { addUsages, allowingDrift, deliver, type ReportOptions } from "./reporting.js";
import { printProblems, withProgress } from "./terminal.js";

export interface DiffOptions extends ReportOptions {
  /** With `base`, the specs as they are now. */
  before: string;
  after?: string;
  /** A git revision. */
  base?: string;
  /** For both sides. Without it, each has its own. */
  overrides?: string;
}

/** The older side of a comparison. */
interface Baseline {
  catalog: Catalog;
  /** Whether it has an output of its own, as another checkout has. Each side then has the names in its own lock. */
  isLocked: boolean;
  /** Undefined where only a lock was read. */
  hasOverrides?: boolean;
  problems?: Problem[];
  note?: string;
}

const read = (specs: string, { overrides, out }: DiffOptions, locked?: Catalog): Promise<Build> =>
  withProgress(async (progress) =>
    allowingDrift(await build({ specs, overrides, out, locked, progress, pairsLoneApi: true })),
  );

async function baselineOf(specs: string, options: DiffOptions, lock: Catalog | undefined): Promise<Baseline> {
  const { catalog, overrides, problems } = await read(specs, options, lock);
  return { catalog, isLocked: lock !== undefined, hasOverrides: !isEmpty(overrides), problems };
}

function folderBaseline(after: string, options: DiffOptions): Promise<Baseline> {
  const out = resolve(options.before, relative(after, options.out));
  return baselineOf(options.before, options, out === resolve(options.out) ? undefined : previousLock(out));
}

/** The specs, the overrides and the lock as a revision has them, each in the place where it is now. */
async function revisionBaseline(revision: Revision, options: DiffOptions): Promise<Baseline> {
  const { before: now } = options;
  const specs = revision.placeOf(now);
  if (specs === undefined)
    throw new UsageError(`${now} is outside this git repository. Run the command inside its own.`);
  const out = revision.placeOf(options.out);
  const overrides = options.overrides && (revision.placeOf(options.overrides) ?? resolve(options.overrides));
  // A lone spec may refer to the files beside it.
  revision.copy([isFile(now) ? dirname(specs) : specs, out ? join(out, LOCK_FILE) : [], overrides ?? []].flat());

  const lock = out === undefined ? undefined : previousLock(out);
  const fromLock = (catalog: Catalog, why: string): Baseline => {
    return { catalog, isLocked: true, note: `${revision.name} ${why}, so its lock was compared.` };
  };
  if (!existsSync(specs)) {
    if (lock) return fromLock(lock, `has no ${now}`);
    if (revision.isIgnored(now))
      throw new UsageError(`git ignores ${now}, and ${revision.name} has no lock in ${options.out}. Commit either.`);
    const note = `${revision.name} has neither ${now} nor a lock in ${options.out}, so every tool is new.`;
    return { catalog: { apis: [], tools: [], policy: {} }, isLocked: true, note };
  }
  try {
    const theirs = {
      ...options,
      out: out ?? options.out,
      overrides: overrides && isFile(overrides) ? overrides : undefined,
    };
    return await baselineOf(specs, theirs, lock);
  } catch (error) {
    // The change that repairs broken specs must be able to pass.
    if (error instanceof BadInput && lock) return fromLock(lock, "has specs that cannot be built");
    throw error;
  }
}

/** As `revisionBaseline`, with each problem placed at `REF:PATH`, since the copy is gone when it is read. */
async function gitBaseline(name: string, options: DiffOptions): Promise<Baseline> {
  const revision = new Revision(name);
  const placed = (problems: readonly Problem[] = []): Problem[] =>
    problems.map(({ at, ...problem }) => {
      const isCopy = isInside(revision.folder, at.file);
      return { ...problem, at: isCopy ? { ...at, file: `${name}:${relative(revision.folder, at.file)}` } : at };
    });
  try {
    const baseline = await revisionBaseline(revision, options);
    return { ...baseline, problems: placed(baseline.problems) };
  } catch (error) {
    throw error instanceof BadInput ? new BadInput(...placed(error.problems)) : error;
  } finally {
    revision.remove();
  }
}

/** `reach-gen diff BEFORE AFTER` and `reach-gen diff --base REF SPECS`. Gives the exit status, or throws BadInput. */
export async function diff(options: DiffOptions): Promise<ExitStatus> {
  const { base, after: specs = options.before } = options;
  if ((base === undefined) === (options.after === undefined)) {
    throw new UsageError("Give two versions of the specs, or one with --base REF.");
  }
  const old = await (base === undefined ? folderBaseline(specs, options) : gitBaseline(base, options));
  const { tools } = (old.isLocked && previousLock(options.out)) || old.catalog;
  const after = await read(specs, options, { ...old.catalog, tools });
  printProblems([...(old.problems ?? []), ...after.warnings], "warning: ");

  const report = await addUsages(driftReport(old.catalog, after), options);
  const isLopsided = base === undefined && old.hasOverrides === isEmpty(after.overrides);
  const note = isLopsided ? "Only one side has overrides. To use one file for both, give --overrides." : old.note;
  return deliver({ ...report, notes: [...report.notes, ...(note ? [note] : [])] }, options, "breaking");
}
