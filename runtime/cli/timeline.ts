import type { AuditRecord, Usage } from "../contract/audit-record.js";
import { formatTable } from "./print.js";

const WIDTH = 30;

export const milliseconds = (ms: number): string => `${ms < 100 ? ms.toFixed(1) : Math.round(ms)} ms`;

/** A trace's calls as bars on one time axis, each with its steps and attempts. */
export function formatTimeline(records: readonly AuditRecord[], usage: readonly (Usage & { time: string })[]): string {
  const startOf = ({ time }: { time: string }) => Date.parse(time);
  const events = [...records, ...usage].sort((a, b) => startOf(a) - startOf(b));
  const start = events[0] ? startOf(events[0]) : 0;
  const endOf = (event: (typeof events)[number]) => startOf(event) + ("tool" in event ? event.duration_ms : 0);
  const span = events.reduce((most, event) => Math.max(most, endOf(event) - start), 1);
  const bar = (from: number, ms: number, mark: string) => {
    const left = Math.min(WIDTH - 1, Math.floor((from / span) * WIDTH));
    return `|${(" ".repeat(left) + mark.repeat(Math.max(1, Math.round((ms / span) * WIDTH)))).slice(0, WIDTH).padEnd(WIDTH)}|`;
  };

  const rows = events.flatMap((event) => {
    const at = startOf(event) - start;
    if (!("tool" in event)) {
      return [
        [event.model ?? "model", bar(at, 0, "*"), "", `${event.input_tokens} tokens in, ${event.output_tokens} out`],
      ];
    }
    const indent = event.parent_id ? "  " : "";
    let elapsed = at;
    const steps = Object.entries(event.steps).map(([step, ms]) => {
      elapsed += ms;
      return [`${indent}  ${step}`, bar(elapsed - ms, ms, "-"), milliseconds(ms), ""];
    });
    const attempts = event.attempts.map(({ status, start_ms, duration_ms }, index) => {
      return [
        `${indent}  attempt ${index + 1}`,
        bar(at + start_ms, duration_ms, "="),
        milliseconds(duration_ms),
        status,
      ];
    });
    const note = [event.outcome, event.rule, event.call_id].filter(Boolean).join("  ");
    return [
      [indent + event.tool, bar(at, event.duration_ms, "#"), milliseconds(event.duration_ms), note],
      ...steps,
      ...attempts,
    ];
  });
  return formatTable(rows);
}
