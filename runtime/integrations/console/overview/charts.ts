// The shapes are SVG that stretches, and the labels are text beside it, so a chart is legible at any width.
import { html } from "hono/html";
import { type Html, time } from "../view/parts.js";

export interface Series {
  name: string;
  /** A class of the style sheet. */
  tone: "calls" | "errors" | "slow";
  /** One for each period. Undefined where there is nothing to measure. */
  values: readonly (number | undefined)[];
}

export interface Chart {
  title: string;
  /** The start of each period. */
  times: readonly number[];
  shows: "clock" | "day";
  series: readonly Series[];
  format(value: number): string;
}

/** The least of 2, 4, 6, 8, 10, 20… that is no less than the value, so that its half is round too. */
function ceilingOf(value: number): number {
  const unit = 10 ** Math.max(Math.floor(Math.log10(value || 1)), 0);
  return ([1, 2, 4, 6, 8, 10].find((step) => step * unit >= Math.max(value, 2)) ?? 10) * unit;
}

function figure({ title, times, shows, series, format }: Chart, draw: (y: (value: number) => number) => Html[]): Html {
  const highest = Math.max(0, ...series.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const top = ceilingOf(highest);
  const readings = (at: number) =>
    series.map(({ name, values }) => `${name}: ${values[at] === undefined ? "none" : format(values[at])}`).join(", ");
  const labelled = [0, 1, 2, 3].map((quarter) => times[Math.floor((times.length * quarter) / 4)] ?? 0);
  return html`<figure class="chart panel">
    <figcaption><h2>${title}</h2>${series.length > 1 && series.map(({ name, tone }) => html`<span class="key ${tone}">${name}</span>`)}</figcaption>
    <div class="y" aria-hidden="true">${[top, top / 2, 0].map((value) => html`<span>${value === 0 ? 0 : format(value)}</span>`)}</div>
    <svg viewBox="0 0 ${times.length} 100" preserveAspectRatio="none" role="img" aria-label="${title} over time. The highest is ${format(highest)}.">
      <path class="grid" d="${[0, 50, 100].map((y) => `M0 ${y}H${times.length}`).join("")}"/>
      ${draw((value) => Number((100 - (value / top) * 100).toFixed(2)))}
      ${times.map((_, at) => html`<rect class="probe" x="${at}" width="1" height="100"><title>${readings(at)}</title></rect>`)}
    </svg>
    <div class="x" aria-hidden="true">${labelled.map((at) => time(at, shows))}</div>
  </figure>`;
}

export const barChart = (chart: Chart): Html =>
  figure(chart, (y) =>
    chart.series.map(({ tone, values }) => {
      const bars = values.map((value, at) => (value ? `M${at + 0.14} 100V${Math.min(y(value), 99)}h.72V100z` : ""));
      return html`<path class="bars ${tone}" d="${bars.join("")}"/>`;
    }),
  );

/** A line breaks where a period has no value. A lone value is a dot. */
export const lineChart = (chart: Chart): Html =>
  figure(chart, (y) =>
    chart.series.map(({ tone, values }) => {
      const points = values.map((value, at) =>
        value === undefined ? "" : `${values[at - 1] === undefined ? "M" : "L"}${at + 0.5} ${y(value)}h0`,
      );
      return html`<path class="line ${tone}" d="${points.join("")}"/>`;
    }),
  );
