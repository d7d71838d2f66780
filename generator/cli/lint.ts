import type { ExitStatus } from "../../runtime/util/command.js";
import { build } from "../build/build.js";
import { lintReport } from "../lint/report.js";
import { specFindings } from "../lint/spec.js";
import { BadInput } from "../support/problems.js";
import { type GenerateOptions, previousLock } from "./generate.js";
import { deliver } from "./reporting.js";
import { withProgress } from "./terminal.js";

/** `reach-gen lint SPECS`. Gives the exit status, or throws BadInput. */
export async function lint(options: GenerateOptions): Promise<ExitStatus> {
  const built = await withProgress((progress) => build({ ...options, locked: previousLock(options.out), progress }));
  if (built.problems.length > 0) throw new BadInput(...built.problems);
  const inSpecs = (await Promise.all(built.apis.map(specFindings))).flat();
  return deliver(lintReport(built, inSpecs), options, "any");
}
