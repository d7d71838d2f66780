// The pieces that the pages share. `html` escapes whatever it is given, unless that is one of these pieces.
import { html } from "hono/html";
import type { Outcome, Settlement } from "../../../contract/audit-record.js";
import { formatJson, revealHidden } from "../../../util/display.js";
import { clip, head } from "../../../util/text.js";
import { brief, nameOf, number, OUTCOMES, type Tone } from "./words.js";

export type Html = ReturnType<typeof html>;
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const MAX_TEXT_LENGTH = 20_000;

export const badge = (text: string, tone: Tone = "plain"): Html => html`<span class="badge ${tone}">${text}</span>`;

export function outcomeBadge(outcome: Outcome, settled?: Settlement["as"] | null): Html {
  if (settled && outcome !== "ok") return badge(settled === "applied" ? "Settled: applied" : "Settled: not applied");
  return badge(...(OUTCOMES[outcome] ?? [outcome]));
}

/** In UTC, until the page's script puts it in the reader's own zone. */
export function time(at: string | number, shows: "full" | "clock" | "day" = "full"): Html {
  const iso = new Date(at).toISOString();
  const text = {
    full: `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC`,
    clock: iso.slice(11, 16),
    day: iso.slice(5, 10),
  };
  return html`<time datetime="${iso}" data-shows="${shows}">${text[shows]}</time>`;
}

type Ids = Partial<Record<"user_id" | "tenant_id" | "app_id", string | null>>;

export const caller = (ids: Ids): Html =>
  html`<b>${nameOf(ids)}</b>${ids.tenant_id && ` of ${brief(ids.tenant_id)}`}${ids.app_id && `, in ${brief(ids.app_id)}`}`;

export const said = (message: unknown, length = 4000): Content =>
  typeof message === "string" &&
  message !== "" &&
  html`<blockquote><small>The user said</small>${revealHidden(clip(message, length))}</blockquote>`;

/** Rows with nothing to say are left out. */
export const facts = (rows: readonly (readonly [label: string, value: Content])[]): Html =>
  html`<dl class="facts">${rows.map(([label, value]) => (value || value === 0) && html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;

export const empty = (title: string, advice: Content): Html =>
  html`<div class="empty"><p class="title">${title}</p><p>${advice}</p></div>`;

export const note = (tone: Tone, text: Content): Html => html`<p class="note ${tone}">${text}</p>`;

export const panel = (title: Content, body: Content): Html =>
  html`<section class="panel"><h2>${title}</h2>${body}</section>`;

export const hidden = (name: string, value: string): Html =>
  html`<input type="hidden" name="${name}" value="${value}">`;

export const field = (label: string, name: string, value = ""): Html =>
  html`<label>${label}<input name="${name}" value="${value}" autocomplete="off" autocapitalize="off"></label>`;

/** A heading that begins with `#` is of numbers. On a narrow screen each row becomes a block, with the headings beside its cells. */
export function table(headings: readonly string[], rows: readonly (readonly Content[])[]): Html {
  const columns = headings.map((text) => ({
    text: text.replace(/^#/, ""),
    kind: text.startsWith("#") ? "number" : "",
  }));
  const cell = (content: Content, at: number) =>
    html`<td class="${columns[at]?.kind}" data-label="${columns[at]?.text}">${content}</td>`;
  return html`<table><thead><tr>${columns.map(({ text, kind }) => html`<th scope="col" class="${kind}">${text}</th>`)}</tr></thead>
    <tbody>${rows.map((cells) => html`<tr>${cells.map(cell)}</tr>`)}</tbody></table>`;
}

export const pager = (...links: (false | undefined | readonly [text: string, href: string])[]): Content =>
  links.some(Boolean) &&
  html`<nav class="pager" aria-label="Pages">${links.map((link) => link && html`<a class="button" href="${link[1]}">${link[0]}</a>`)}</nav>`;

/** Cut here, so that no page grows with it. `whole` says where the rest is. */
export function preformatted(text: string, whole?: Content): Html {
  const shown = head(text, MAX_TEXT_LENGTH);
  const cut = html`This shows the first ${number(shown.length)} of ${number(text.length)} characters. ${whole}`;
  return html`<pre tabindex="0">${shown}</pre>${shown.length < text.length && note("warn", cut)}`;
}

export const json = (value: unknown, whole?: Content): Html => preformatted(formatJson(value ?? null), whole);
