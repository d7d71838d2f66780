import { existsSync } from "node:fs";
import type { ReachOptions } from "../core/options.js";
import { Registry } from "../core/registry.js";
import { type ExitStatus, UsageError } from "../util/command.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import type { EvalReport } from "./eval/baseline.js";
import type { EvalCase } from "./eval/file.js";
import type { CaseResult, ModelSettings } from "./eval/run-case.js";
import type { Scores } from "./eval/score.js";
import { MODEL_FLAGS, modelOf } from "./model-flags.js";
import { formatTable, print, printJson } from "./print.js";
import { withReach } from "./session.js";

interface Suite {
  options: ReachOptions;
  registry: Registry;
  cases: EvalCase[];
  format: string;
}

export const evaluate = defineCommand({
  name: "eval",
  summary: "Score a model's tool choice and arguments, or check reads against the real upstream",
  operands: { file: { describe: "A YAML file of cases" } },
  flags: {
    ...MODEL_FLAGS,
    baseline: { describe: "Default: NAME.baseline.json beside the file" },
    "save-baseline": { type: "boolean", describe: "Make these scores the baseline" },
    tolerance: { type: "number", describe: "The drop that passes, from 0 to 1. Default: 0" },
    live: { type: "boolean", conflicts: ["baseline", "save-baseline"], describe: "Make the expected reads for real" },
    trace: {
      conflicts: ["file", "live"],
      describe: "Print cases made from a trace",
    },
    ...REPORT_FLAGS,
  },
  run: (flags) =>
    withReach(
      flags,
      async (reach, caller, options): Promise<ExitStatus> => {
        const { file, format, tolerance = 0 } = flags;
        if (flags.trace !== undefined) {
          const trace = await (await import("./replay/trace.js")).loadTrace(reach, flags.trace, flags.reveal);
          const tools = (await import("./replay/sandbox.js")).toolsByName(options);
          await print((await import("./eval/from-trace.js")).casesFromTrace(trace, tools));
          return 0;
        }
        // While it is open it resumes abandoned jobs, and an eval must send no write.
        await reach.close();
        if (file === undefined)
          throw new UsageError("Name a file of cases, or make one with: reach eval --trace TRACE_ID");
        if (!(tolerance >= 0 && tolerance <= 1)) throw new UsageError("--tolerance must be from 0 to 1.");
        const registry = new Registry(options.catalog, options.tools ?? []);
        const cases = (await import("./eval/file.js")).readEvalFile(file, registry).map((each) => ({
          ...each,
          context: flags.context === undefined ? { ...caller, ...each.context } : { ...each.context, ...caller },
        }));
        const suite = { options, registry, cases, format };
        if (flags.live) return checkLive(suite);

        const { judge, readBaseline, saveBaseline } = await import("./eval/baseline.js");
        const baselineFile = flags.baseline ?? `${file.replace(/\.(ya?ml|json)$/i, "")}.baseline.json`;
        const isCompared = !flags.saveBaseline && (flags.baseline !== undefined || existsSync(baselineFile));
        let baseline = isCompared ? readBaseline(baselineFile) : new Map<string, Scores>();
        const { tools, strict, maxSteps } = flags;
        const results = await runCases(suite, { model: await modelOf(flags), tools, strict, maxSteps });
        if (flags.saveBaseline) {
          saveBaseline(baselineFile, results);
          baseline = readBaseline(baselineFile);
          console.error(`Saved ${baselineFile}.`);
        } else if (!isCompared)
          console.error("There is no baseline, so each case needs full marks. --save-baseline makes one.");
        const report = judge(results, baseline, tolerance);
        await (format === "json" ? printJson(report) : print(formatReport(report)));
        return report.passed ? 0 : 1;
      },
      { waitsForVectors: true },
    ),
});

async function runCases({ options, registry, cases }: Suite, settings: ModelSettings): Promise<CaseResult[]> {
  const { runCase } = await import("./eval/run-case.js");
  const asked = cases.filter(({ request }) => request !== undefined);
  if (asked.length === 0) throw new UsageError("No case has a request. Add one, or run the reads with --live.");
  if (asked.length < cases.length)
    console.error(`Cases with no request, left for --live: ${cases.length - asked.length}.`);
  const results: CaseResult[] = [];
  for (const each of asked) results.push(await runCase(options, registry, each, settings));
  return results;
}

async function checkLive({ options, registry, cases, format }: Suite): Promise<ExitStatus> {
  const report = await (await import("./eval/live.js")).runLive(options, registry, cases);
  if (report.checks.every(({ status }) => status === "skipped")) {
    throw new UsageError("No case expects a read, so --live has nothing to check.");
  }
  const rows = report.checks.map(({ name, tool, status, message = "" }) => [name, tool, status, message]);
  await (format === "json" ? printJson(report) : print(formatTable([["CASE", "TOOL", "STATUS", ""], ...rows])));
  return report.passed ? 0 : 1;
}

function formatReport({ passed, scores, baseline, cases }: EvalReport): string {
  const row = (name: string, of: Scores, note = "") => [name, of.tool_choice.toFixed(2), of.arguments.toFixed(2), note];
  const table = formatTable([
    ["CASE", "TOOL CHOICE", "ARGUMENTS", ""],
    ...cases.map((each) => row(each.name, each, [...(each.dropped ? ["Dropped."] : []), ...each.notes].join(" "))),
    row("Mean", scores),
    row("Baseline", baseline),
  ]);
  return `${table}\n\n${passed ? "Passed." : "Failed: the scores dropped."}`;
}
