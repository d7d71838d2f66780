import { type ExitStatus, UsageError } from "../util/command.js";
import { clip } from "../util/text.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { formatTable, print, printJson } from "./print.js";
import type { ReplayReport } from "./replay/replay.js";
import { withReach } from "./session.js";

export const replay = defineCommand({
  name: "replay",
  summary: "Run a trace again under today's tools, against its recorded replies",
  operands: { trace: { required: true, describe: "A trace_id, or an exported file" } },
  flags: {
    export: { type: "boolean", describe: "Print the trace as JSON, and run nothing" },
    ...REPORT_FLAGS,
  },
  run: ({ trace: source, reveal, ...flags }) =>
    withReach(
      flags,
      async (reach, context, options): Promise<ExitStatus> => {
        const { isFile, loadTrace } = await import("./replay/trace.js");
        if (flags.export) {
          if (isFile(source)) throw new UsageError("--export takes a trace_id, and prints to standard output.");
          await printJson(await loadTrace(reach, source, reveal));
          return 0;
        }
        const { replayTrace } = await import("./replay/replay.js");
        const trace = await loadTrace(reach, source, true);
        // A file does not say which of its values are sensitive, but today's tools do.
        const mask = isFile(source) ? <T>(value: T) => value : await reach.audit.masker(source);
        // While it is open it resumes abandoned jobs, and a replay must touch nothing.
        await reach.close();
        const report = await replayTrace(options, trace, {
          context: flags.context === undefined ? undefined : context,
          mask: reveal ? undefined : mask,
        });
        await (flags.format === "json" ? printJson(report) : print(formatReport(report)));
        if (report.first_difference) return 1;
        return report.steps.some(({ status }) => status === "masked") ? 2 : 0;
      },
      { needsTools: !flags.export },
    ),
});

function formatReport({ steps, first_difference: first }: ReplayReport): string {
  const rows = steps.map((step) => {
    const note = step.status === "same" ? "" : step.status === "differs" ? step.at : step.message;
    return [step.step, step.tool, step.status, note];
  });
  const table = formatTable([["STEP", "TOOL", "STATUS", ""], ...rows]);
  if (first?.status !== "differs") return `${table}\n\nNo step that was compared differs.`;
  const shown = (value: unknown) => (value === undefined ? "nothing" : clip(JSON.stringify(value), 300));
  const values =
    "recorded" in first
      ? [
          ["  recorded", shown(first.recorded)],
          ["  today", shown(first.today)],
        ]
      : [];
  const details = formatTable([
    ["  call", first.call_id],
    ["  at", first.at],
    ...values,
    ...(first.message ? [["  why", first.message]] : []),
  ]);
  return `${table}\n\nStep ${first.step} is the first that differs.\n${details}`;
}
