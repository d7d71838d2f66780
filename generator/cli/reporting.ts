import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import type { ExitStatus } from "../../runtime/util/command.js";
import { own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import { fails, type Report } from "../report/finding.js";
import { type Format, render } from "../report/formats.js";
import { BadInput, displayPath } from "../support/problems.js";
import { onFile } from "../support/source/workspace.js";
import { EXIT } from "./terminal.js";

export interface ReportOptions {
  format?: Format;
  /** A file for the report. */
  report?: string;
  failOn?: string;
  /** The tsconfig of the user's own code. */
  usages?: string;
  out: string;
}

const BY_EXTENSION: Readonly<Record<string, Format>> = { ".json": "json", ".md": "markdown", ".txt": "text" };

export const formatOfFile = (file: string): Format | undefined => own(BY_EXTENSION, extname(file).toLowerCase());

/** Throws BadInput unless all that is wrong with a build is drift, which a report can show. */
export function allowingDrift(built: Build): Build {
  if (built.problems.some((problem) => !problem.drift)) throw new BadInput(...built.problems);
  return built;
}

export async function addUsages(report: Report, { usages, out }: ReportOptions): Promise<Report> {
  if (usages === undefined) return report;
  const { findings, seesOutput } = (await import("../drift/usages.js")).withUsages(report.findings, usages, out);
  const blind = `${usages} reaches no tool in ${displayPath(resolve(out))}, so only calls by name were looked for.`;
  return { ...report, findings, notes: seesOutput ? report.notes : [...report.notes, blind] };
}

export function saveReport(report: Report, path: string, format: Format | undefined): void {
  const file = resolve(path);
  onFile(file, () => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, render(report, format));
  });
}

/** Prints a report, saves it if asked to, and gives the exit status. */
export function deliver(report: Report, options: ReportOptions, usualFailOn: string): ExitStatus {
  if (options.report !== undefined) saveReport(report, options.report, formatOfFile(options.report) ?? options.format);
  process.stdout.write(render(report, options.format));
  return fails(report, options.failOn ?? usualFailOn) ? EXIT.finding : EXIT.fine;
}
