import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import { html } from "hono/html";
import { watch } from "../../../builtins/watch.js";
import type { Services } from "../../../core/services.js";
import { unlessOutage } from "../../../store/store.js";
import {
  addTotals,
  countCalls,
  countedUntil,
  noTotals,
  quantileOf,
  readTotals,
  SPANS,
  startOf,
  type Totals,
} from "../../../store/totals.js";
import { own } from "../../../util/json.js";
import { DRIFT_KINDS } from "../calls/record.js";
import { page } from "../view/layout.js";
import { type Content, empty, type Html, note, panel, table, time } from "../view/parts.js";
import { brief, duration, number } from "../view/words.js";
import { type Env, linkTo, operatorIn, type Request, type Visit } from "../visit.js";
import { barChart, lineChart } from "./charts.js";

const COUNT_EVERY_MS = 15_000;
/** How long a page waits for the first count, which takes a while in a large store. */
const FIRST_COUNT_MS = 2000;
const MAX_ROWS = 10;

const DAY = { name: "24 hours", span: SPANS.hour, periods: 24, shows: "clock" } as const;
const RANGES = {
  hour: { name: "1 hour", span: SPANS.minutes, periods: 12, shows: "clock" },
  day: DAY,
  month: { name: "30 days", span: SPANS.day, periods: 30, shows: "day" },
} as const;

const share = (part: number, whole: number): string => `${((part / (whole || 1)) * 100).toFixed(1)}%`;

function tiles(sum: Totals): Content {
  const figures = [
    ["Calls", number(sum.calls)],
    ["Errors", html`${number(sum.errors)} <small>${share(sum.errors, sum.calls)}</small>`],
    ["Median time", duration(quantileOf(sum, 0.5) ?? 0)],
    ["95% took under", duration(quantileOf(sum, 0.95) ?? 0)],
  ];
  return html`<dl class="tiles">${figures.map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function busiest({ tools }: Totals): Content {
  const rows = Object.entries(tools)
    .sort(([, a], [, b]) => b.calls - a.calls)
    .slice(0, MAX_ROWS)
    .map(([tool, { calls, errors, sum_ms }]) => [
      html`<a href="${linkTo("calls", { tool })}">${brief(tool)}</a>`,
      number(calls),
      errors > 0
        ? html`<a href="${linkTo("calls", { tool, outcome: "error" })}">${number(errors)} (${share(errors, calls)})</a>`
        : "0",
      duration(sum_ms / calls),
    ]);
  return panel("Busiest tools", table(["Tool", "#Calls", "#Errors", "#Mean time"], rows));
}

/** The totals name a call for each finding, since the field's name is encrypted with the record. */
async function strays({ reach, context }: Visit, { tools }: Totals): Promise<Content> {
  const audit = reach.auditFor(context);
  const drifted = Object.entries(tools).filter(([, { findings }]) => findings);
  const worst = drifted.sort(([, a], [, b]) => b.drifted - a.drifted).slice(0, MAX_ROWS);
  const rows = await Promise.all(
    worst.map(async ([tool, { calls, drifted: replies, findings = {} }]) => {
      const ids = [...new Set(Object.values(findings))].sort();
      const lines = new Map<string, Html>();
      for (const record of await Promise.all(ids.map((id) => audit.record(id)))) {
        for (const { path, kind, message } of record?.drift ?? []) {
          const field = html`<a href="calls/${record?.call_id}"><code>${brief(path, 200) || "The reply"}</code></a>`;
          lines.set(
            `${kind} ${path}`,
            html`<div>${field} ${DRIFT_KINDS[kind]}. <span class="quiet">${brief(message, 300)}</span></div>`,
          );
        }
      }
      return [
        html`<a href="${linkTo("calls", { tool })}">${brief(tool)}</a>`,
        html`<div>${[...lines.values()]}</div>`,
        `${number(replies)} of ${number(calls)}`,
      ];
    }),
  );
  const body =
    rows.length > 0
      ? table(["Tool", "Fields", "#Calls"], rows)
      : html`<p class="quiet">Every reply in this time matched its spec.</p>`;
  return panel("Where upstreams stray from their specs", body);
}

async function overview(request: Request) {
  const visit = operatorIn(request);
  const range = own<(typeof RANGES)[keyof typeof RANGES]>(RANGES, request.req.query("range") ?? "") ?? DAY;
  const { span, periods, shows } = range;
  const now = Date.now();
  const times = Array.from({ length: periods }, (_, at) => startOf(span, now) - (periods - 1 - at) * span);
  const { db } = await visit.services.store.open();
  const [stored, until = 0] = await Promise.all([
    readTotals(db, visit.actor.tenant, span, times[0] ?? 0),
    countedUntil(db),
  ]);
  const totals = times.map((at) => stored.get(at) ?? noTotals());
  const sum = totals.reduce(addTotals, noTotals());

  const counts = (title: string, tone: "calls" | "errors") =>
    barChart({
      title,
      times,
      shows,
      format: number,
      series: [{ name: title, tone, values: totals.map((each) => each[tone]) }],
    });
  const series = [
    { name: "Median", tone: "calls", values: totals.map((each) => quantileOf(each, 0.5)) },
    { name: "95%", tone: "slow", values: totals.map((each) => quantileOf(each, 0.95)) },
  ] as const;
  const body = [
    now - until > SPANS.minutes && note("plain", "Reach is still counting the calls. Reload in a moment for the rest."),
    sum.calls === 0
      ? empty(
          "No calls in this time",
          html`New calls are counted within half a minute. Choose a longer time, or <a href="tools">try a tool</a>.`,
        )
      : [
          tiles(sum),
          counts("Calls", "calls"),
          html`<div class="pair">${counts("Errors", "errors")}${lineChart({ title: "Time taken", times, shows, format: duration, series })}</div>`,
          await strays(visit, sum),
          busiest(sum),
        ],
  ];
  const tabs = Object.entries(RANGES).map(
    ([key, each]) => html`<a href="overview?range=${key}" aria-current="${String(each === range)}">${each.name}</a>`,
  );
  const lead = until > 0 && html`Counted until ${time(until)}. Asking for approval is not an error.`;
  return page(request, {
    section: "overview",
    title: "Overview",
    lead,
    aside: html`<nav class="tabs" aria-label="Time">${tabs}</nav>`,
    body,
  });
}

/** Also keeps the totals up to date, for as long as the Reach is open. */
export function overviewRoutes(services: Services): Hono<Env> {
  const { store, pending } = services;
  const count = async () => countCalls(await store.open(), () => !pending.isClosing);
  const first = pending.add(count().catch(unlessOutage)).catch(() => {});
  first.then(() => watch(services, count, COUNT_EVERY_MS));
  const ready = Promise.race([first, sleep(FIRST_COUNT_MS, undefined, { ref: false })]);
  return new Hono<Env>().get("/overview", async (request) => {
    await ready;
    return overview(request);
  });
}
