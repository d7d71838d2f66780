import type { Catalog } from "../../runtime/contract/index.js";
import { type Build, build } from "../build.js";
import { driftReport } from "../drift/report.js";
import { isEmpty } from "../util.js";
import { addUsages, allowingDrift, deliver, type ReportOptions } from "./reporting.js";
import { printProblems, withProgress } from "./terminal.js";

export interface DiffOptions extends ReportOptions {
  before: string;
  after: string;
  /** For both sides. Without it, each has its own. */
  overrides?: string;
}

/** `reach-gen diff BEFORE AFTER`. Gives the exit status, or throws BadInput. */
export async function diff(options: DiffOptions): Promise<number> {
  const { overrides, out } = options;
  const { old, after } = await withProgress(async (progress) => {
    const read = async (specs: string, locked?: Catalog): Promise<Build> =>
      allowingDrift(await build({ specs, overrides, out, locked, progress, pairsLoneApi: true }));
    const old = await read(options.before);
    return { old, after: await read(options.after, old.catalog) };
  });
  printProblems([...old.problems, ...after.warnings], "warning: ");

  const report = await addUsages(driftReport(old.catalog, after), options);
  const isLopsided = isEmpty(old.overrides) !== isEmpty(after.overrides);
  const notes = isLopsided ? ["Only one side has overrides. To use one file for both, give --overrides."] : [];
  return deliver({ ...report, notes: [...report.notes, ...notes] }, options, "breaking");
}
