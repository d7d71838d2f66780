import { resolve } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Lock } from "../../runtime/contract/index.js";
import type { ExitStatus } from "../../runtime/util/command.js";
import { type Build, build } from "../build/build.js";
import { fileChanges, missingFile, outdatedFiles, staleLock } from "../drift/files.js";
import { driftReport } from "../drift/report.js";
import { renderOutput } from "../emit/modules.js";
import type { Report } from "../report/finding.js";
import { counted, sample } from "../support/util.js";
import { type GenerateOptions, previousLock } from "./generate.js";
import { addUsages, allowingDrift, deliver } from "./reporting.js";
import { printProblems, withProgress } from "./terminal.js";

/** No drift is not the same as no change: order, schema names and fields that no tool uses are in the files too. */
function noteRewrites(report: Report, built: Build, locked: Lock): Report {
  if (report.findings.length + report.accepted.length > 0) return report;
  const files = outdatedFiles(renderOutput(built), locked);
  if (files.length === 0) return { ...report, summary: "No drift. The output is up to date." };
  const note =
    `Generating would rewrite ${counted(files.length, "module")} (${sample(files, 3)}), ` +
    "but not what any tool sends, returns or tells a model.";
  return { ...report, notes: [...report.notes, note], data: { outdated_files: files } };
}

/** `reach-gen SPECS --check`. Gives the exit status, or throws BadInput. */
export async function check(options: GenerateOptions): Promise<ExitStatus> {
  const { out } = options;
  const locked = previousLock(out);
  const built = allowingDrift(await withProgress((progress) => build({ ...options, locked, progress })));
  printProblems(built.warnings, "warning: ");
  if (!locked) {
    const report = driftReport(built.catalog, built, [missingFile(resolve(out, LOCK_FILE))]);
    const summary = "There is no output to compare with. Run reach-gen without --check, or name it with --out.";
    // Nothing was checked, so no threshold lets this pass.
    return deliver({ ...report, summary }, { ...options, failOn: "any" }, "any");
  }
  const files = fileChanges(out, locked, () => renderOutput(built));
  const drift = driftReport(locked, built, files);
  // A breaking finding already fails the check.
  const stale = drift.findings.some(({ level }) => level === "breaking") ? [] : staleLock(locked, built);
  const report = noteRewrites(stale.length > 0 ? driftReport(locked, built, stale) : drift, built, locked);
  return deliver(await addUsages(report, options), options, "any");
}
