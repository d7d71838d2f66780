import { resolve } from "node:path";
import { LOCK_FILE } from "../../runtime/contract/catalog.js";
import type { Lock } from "../../runtime/contract/index.js";
import { LockError, readLock } from "../../runtime/contract/lock.js";
import type { ExitStatus } from "../../runtime/util/command.js";
import { type Build, build } from "../build/build.js";
import { renderOutput } from "../emit/modules.js";
import { writeOutput } from "../emit/write.js";
import { BadInput, displayPath, type Problem } from "../support/problems.js";
import { counted } from "../support/util.js";
import { addUsages, allowingDrift, formatOfFile, type ReportOptions, saveReport } from "./reporting.js";
import { summarise } from "./summary.js";
import { EXIT, printProblems, withProgress } from "./terminal.js";

export interface GenerateOptions extends ReportOptions {
  specs: string;
  overrides?: string;
  verify?: boolean;
  acceptLostGuards?: boolean;
}

export function previousLock(out: string): Lock | undefined {
  const file = resolve(out, LOCK_FILE);
  try {
    return readLock(file);
  } catch (error) {
    throw error instanceof LockError ? new BadInput({ at: { file }, message: error.message }) : error;
  }
}

/** Written first: it is most wanted when drift stops the run, and it is about the output that will be replaced. */
async function reportDrift(file: string, built: Build, locked: Lock | undefined, options: GenerateOptions) {
  const [{ driftReport }, { fileChanges }] = await Promise.all([
    import("../drift/report.js"),
    import("../drift/files.js"),
  ]);
  const before = locked ?? { apis: [], tools: [], policy: built.catalog.policy };
  const report = driftReport(
    before,
    allowingDrift(built),
    locked && fileChanges(options.out, locked, () => renderOutput(built)),
  );
  saveReport(await addUsages(report, options), file, options.format ?? formatOfFile(file));
  console.error(`${report.summary} The report is in ${displayPath(resolve(file))}.`);
}

async function guardProblems(built: Build, locked: Lock | undefined, options: GenerateOptions): Promise<Problem[]> {
  // Overrides that could not be read look empty too.
  const isUnread = built.problems.some(({ at }) => at.file === built.overridesFile);
  if (!locked || options.acceptLostGuards || isUnread) return [];
  return (await import("../drift/lost-guards.js")).lostGuards(locked, built);
}

/** `reach-gen SPECS`. Gives the exit status, or throws BadInput. */
export async function generate(options: GenerateOptions): Promise<ExitStatus> {
  const { out } = options;
  const { built, typeErrors, written } = await withProgress(async (progress) => {
    const locked = previousLock(out);
    const built = await build({ ...options, locked, progress });
    if (options.report !== undefined) await reportDrift(options.report, built, locked, options);
    const problems = [...built.problems, ...(await guardProblems(built, locked, options))];
    if (problems.length > 0) throw new BadInput(...problems);
    progress("Writing modules");
    const files = renderOutput(built);
    if (options.verify) progress("Checking types");
    const typeErrors = options.verify ? (await import("../emit/verify.js")).verifyOutput(out, files) : [];
    return { built, typeErrors, written: typeErrors.length === 0 ? writeOutput(out, files, locked) : undefined };
  });

  printProblems(built.warnings, "warning: ");
  if (!written) {
    console.error(`${counted(printProblems(typeErrors), "type error")} in the generated code. Nothing was written.`);
    return EXIT.finding;
  }
  const changes = [
    written.changed > 0 && `${counted(written.changed, "file")} written`,
    written.removed > 0 && `${written.removed} removed`,
  ];
  const outcome = [...changes, !changes.some(Boolean) && "up to date", options.verify && "types checked"]
    .filter(Boolean)
    .join(", ");
  console.log(
    [
      ...summarise(built),
      "",
      `${counted(built.catalog.tools.length, "tool")} in ${displayPath(resolve(out))}: ${outcome}.`,
    ].join("\n"),
  );
  return EXIT.fine;
}
