import { html } from "hono/html";
import type { AuditRecord } from "../../../contract/audit-record.js";
import { cached } from "../../../util/values.js";
import { type Content, type Html, outcomeBadge } from "../view/parts.js";
import { brief, duration, OUTCOMES } from "../view/words.js";

/** A model thinks for seconds between calls that take milliseconds. Longer pauses are left out of the axis, and named. */
const MAX_PAUSE_MS = 250;
const MAX_DEPTH = 3;
/** Most steps take no time to speak of, and their rows would bury the rest. */
const MIN_STEP_MS = 0.5;

const STEPS: Readonly<Record<string, string>> = {
  start: "Start",
  find: "Find the tool",
  permissions: "Permissions",
  validate: "Check the arguments",
  ownership: "Check the owner",
  prepare: "Build the request",
  repeats: "Look for repeats",
  approval: "Approval",
  limits: "Rate limits",
  claim: "Claim",
  send: "Send",
  shape: "Shape the reply",
};

/** Where each call begins on the axis, the pauses that were left out, and the axis's length. */
function layOut(records: readonly AuditRecord[]) {
  const [starts, pauses] = [new Map<AuditRecord, number>(), new Map<AuditRecord, number>()];
  let zero = Date.parse(records[0]?.time ?? "");
  let end = zero;
  for (const record of records) {
    const start = Date.parse(record.time);
    if (start - end > MAX_PAUSE_MS) {
      pauses.set(record, start - end);
      zero += start - end;
    }
    starts.set(record, start - zero);
    end = Math.max(end, start + record.duration_ms);
  }
  return { starts, pauses, length: Math.max(end - zero, 1) };
}

const pauseOf = (ms: number): string => (ms < 120_000 ? duration(ms) : `${Math.round(ms / 60_000)} min`);

/** The calls, oldest first, as bars on one axis. Each stands under the call that it was made for, and opens into its steps and attempts. */
export function waterfall(records: readonly AuditRecord[], isOpen = false): Html {
  const { starts, pauses, length } = layOut(records);
  const percent = (ms: number) => Math.min((ms / length) * 100, 99.6);
  const row = (
    name: Content,
    start: number,
    ms: number,
    tone: string,
    state?: Content,
  ) => html`<span class="name">${name}</span>
    <svg class="track" aria-hidden="true"><rect class="${tone}" x="${percent(start).toFixed(2)}%" width="${Math.max(percent(ms), 0.4).toFixed(2)}%" height="100%" rx="2"/></svg>
    <span class="took">${duration(ms)}</span><span class="result">${state}</span>`;

  const ids = new Set(records.map(({ call_id }) => call_id));
  const children = new Map<string | undefined, AuditRecord[]>();
  for (const record of records)
    cached(children, ids.has(record.parent_id ?? "") ? record.parent_id : undefined, (): AuditRecord[] => []).push(
      record,
    );

  function callRows(record: AuditRecord, depth: number): Content {
    const { call_id, tool, outcome, settled, steps, attempts, duration_ms } = record;
    const [start = 0, pause] = [starts.get(record), pauses.get(record)];
    const attemptRows = attempts.map(({ status, start_ms, duration_ms: ms, applied }, at) => {
      const code = html`<code>${brief(status, 30)}</code>`;
      return html`<div class="row attempt">${row(`Attempt ${at + 1}`, start + start_ms, ms, applied ? "bad" : "good", code)}</div>`;
    });
    let elapsed = start;
    const stepRows = Object.entries(steps).map(([step, ms], at, all) => {
      elapsed += ms;
      // The last step is where a refused call stopped.
      const isShown = ms >= MIN_STEP_MS || step === "send" || at === all.length - 1;
      return [
        isShown && html`<div class="row">${row(STEPS[step] ?? step, elapsed - ms, ms, "step")}</div>`,
        step === "send" && attemptRows,
      ];
    });
    const name = html`<b>${brief(tool)}</b>${attempts.length > 1 && html` <small>${attempts.length} attempts</small>`}`;
    return [
      pause && html`<p class="pause">${pauseOf(pause)} later</p>`,
      html`<details class="depth-${Math.min(depth, MAX_DEPTH)}" ${isOpen && "open"}>
        <summary class="row">${row(name, start, duration_ms, OUTCOMES[outcome]?.[1] ?? "plain", outcomeBadge(outcome, settled?.as))}</summary>
        ${stepRows}${!("send" in steps) && attemptRows}${!isOpen && html`<p><a href="calls/${call_id}">See its arguments and result</a></p>`}
      </details>`,
      children.get(call_id)?.map((child) => callRows(child, depth + 1)),
    ];
  }
  return html`<div class="waterfall">${children.get(undefined)?.map((record) => callRows(record, 0))}</div>`;
}
