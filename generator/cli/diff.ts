import { relative, resolve } from "node:path";
import type { Catalog } from "../../runtime/contract/index.js";
import type { ExitStatus } from "../../runtime/util/command.js";
import { type Build, build } from "../build/build.js";
import { driftReport } from "../drift/report.js";
import { isEmpty } from "../support/util.js";
import { previousLock } from "./generate.js";
import { addUsages, allowingDrift, deliver, type ReportOptions } from "./reporting.js";
import { printProblems, withProgress } from "./terminal.js";

export interface DiffOptions extends ReportOptions {
  before: string;
  after: string;
  /** For both sides. Without it, each has its own. */
  overrides?: string;
}

/** In two checkouts of one project each side has an output of its own, whose names are those in use. */
function ownLocks({ before, after, out }: DiffOptions): (Catalog | undefined)[] {
  const outBefore = resolve(before, relative(after, out));
  const lock = outBefore === resolve(out) ? undefined : previousLock(outBefore);
  return lock ? [lock, previousLock(out)] : [];
}

/** `reach-gen diff BEFORE AFTER`. Gives the exit status, or throws BadInput. */
export async function diff(options: DiffOptions): Promise<ExitStatus> {
  const { overrides, out } = options;
  const { old, after } = await withProgress(async (progress) => {
    const read = async (specs: string, locked?: Catalog): Promise<Build> =>
      allowingDrift(await build({ specs, overrides, out, locked, progress, pairsLoneApi: true }));
    const [lockBefore, lockAfter] = ownLocks(options);
    const old = await read(options.before, lockBefore);
    const { tools } = lockAfter ?? old.catalog;
    return { old, after: await read(options.after, { ...old.catalog, tools }) };
  });
  printProblems([...old.problems, ...after.warnings], "warning: ");

  const report = await addUsages(driftReport(old.catalog, after), options);
  const isLopsided = isEmpty(old.overrides) !== isEmpty(after.overrides);
  const notes = isLopsided ? ["Only one side has overrides. To use one file for both, give --overrides."] : [];
  return deliver({ ...report, notes: [...report.notes, ...notes] }, options, "breaking");
}
