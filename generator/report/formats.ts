import { sep } from "node:path";
import { formatPath } from "../../runtime/util/path.js";
import { capitalised } from "../model/naming/words.js";
import { displayPath, type Location, printable } from "../support/problems.js";
import { defined, sample, unique } from "../support/util.js";
import { countsByLevel, type Finding, type Place, type Report } from "./finding.js";

const MAX_USAGES_SHOWN = 20;
/** GitHub refuses a pull request whose text is longer than 65,536 characters. */
const MAX_MARKDOWN = 60_000;

const fileOf = ({ file }: Location): string => displayPath(file).replaceAll(sep, "/");
const position = (at: Location): string => `${fileOf(at)}${at.line === undefined ? "" : `:${at.line}`}`;
const fieldOf = (place: Place | undefined): string | undefined =>
  place?.path?.length ? formatPath(place.path) : undefined;
const toolsOf = ({ places }: Finding): string[] => unique(places.map(({ tool }) => tool));
const heading = ({ rule, id }: Finding): string => (id ? `${rule} ${id}` : rule);

/** The tools, each with its own path to the field where that is not the one in the message. */
function placesOf({ places }: Finding): string {
  const named = fieldOf(places[0]);
  const shown = places.map((place) => {
    const field = fieldOf(place);
    return field === named ? place.tool : `${place.tool} (${field ?? "as a whole"})`;
  });
  return sample(unique(shown), 20);
}

/** The labelled lines under a finding's message. */
function detailsOf(finding: Finding): [label: string, text: string][] {
  const { places, at, advice, reason, usages = [] } = finding;
  const hidden = usages.length - MAX_USAGES_SHOWN;
  const lines: [string, string | false | undefined][] = [
    [toolsOf(finding).length > 1 ? "Tools" : "Tool", places.length > 0 && placesOf(finding)],
    ["At", at && position(at)],
    ...usages.slice(0, MAX_USAGES_SHOWN).map((use): [string, string] => ["Used", `${position(use)}: ${use.code}`]),
    ["Used", hidden > 0 && `in ${hidden} more lines`],
    reason === undefined ? ["To do", advice] : ["Accepted", reason],
  ];
  return lines.flatMap(([label, text]) => (text ? [[label, printable(text)]] : []));
}

const fixLines = ({ fix, reason }: Finding): string[] => (fix && !reason ? fix.split("\n").map(printable) : []);

function text({ findings, accepted, notes, summary }: Report): string {
  const entry = (finding: Finding): string =>
    [
      `${finding.reason ? "accepted" : finding.level}: ${printable(finding.message)} [${heading(finding)}]`,
      ...detailsOf(finding).map(([label, detail]) => `  ${label}: ${detail}`),
      ...fixLines(finding).map((line) => `    ${line}`),
    ].join("\n");
  // A CI runner takes `##[` anywhere in a log line for a command.
  const whole = [...[...findings, ...accepted].map(entry), [...notes, summary].map(printable).join("\n")].join("\n\n");
  return whole.replaceAll("##[", "## [");
}

/** In a code span nothing is markup, a link, a mention or an issue number. */
function code(content: string): string {
  const line = printable(content);
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest > 0 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function markdown({ kind, levels, findings, accepted, notes, summary }: Report): string {
  const entry = (finding: Finding): string => {
    const fix = fixLines(finding);
    return [
      `- **${finding.rule}**${finding.id ? ` (id ${code(finding.id)})` : ""}: ${code(finding.message)}`,
      ...detailsOf(finding).map(([label, detail]) => `  - ${label}: ${label === "To do" ? detail : code(detail)}`),
      // An indented code block, since a line of the text could close a fenced one.
      ...(fix.length > 0 ? ["", ...fix.map((line) => `        ${line}`), ""] : []),
    ].join("\n");
  };
  const sections = [
    ...levels.map((level) => [level, findings.filter((finding) => finding.level === level)] as const),
    ["accepted", accepted] as const,
  ];
  const lines = [`## Reach ${kind} report`, "", summary, ...notes.flatMap((note) => ["", `Note: ${code(note)}`])];
  let room = MAX_MARKDOWN - lines.join("\n").length;
  for (const [title, members] of sections.filter(([, some]) => some.length > 0)) {
    const shown = members.map(entry).filter((one) => {
      room -= one.length + 1;
      return room > 0;
    });
    lines.push("", `### ${capitalised(title)} (${members.length})`, "", ...shown);
    if (shown.length < members.length) lines.push(`- ${members.length - shown.length} more are in the JSON report.`);
  }
  return lines.join("\n");
}

const escapeData = (data: string): string => data.replace(/[%\r\n]/g, encodeURIComponent);

function annotation(command: string, title: string, at: Location | undefined, lines: readonly string[]): string {
  const properties = Object.entries(defined({ file: at && fileOf(at), line: at?.line, col: at?.column, title })).map(
    ([key, value]) => `${key}=${escapeData(String(value)).replace(/[:,]/g, encodeURIComponent)}`,
  );
  return `::${command} ${properties.join(",")}::${escapeData(lines.map(printable).join("\n"))}`;
}

function github({ kind, levels, findings, accepted, notes, summary }: Report): string {
  const annotations = [...findings, ...accepted].flatMap((finding) => {
    const command = (!finding.reason && ["error", "warning"][levels.indexOf(finding.level)]) || "notice";
    const details = detailsOf({ ...finding, at: undefined, usages: undefined }).map((pair) => pair.join(": "));
    const lines = [finding.message, ...details, ...fixLines(finding)];
    return [finding.at, ...(finding.usages ?? [])].map((at) => annotation(command, heading(finding), at, lines));
  });
  return [...annotations, ...notes.map((note) => annotation("notice", kind, undefined, [note])), summary].join("\n");
}

function json({ kind, levels, findings, accepted, notes, data }: Report): string {
  const located = (at: Location) => ({ file: fileOf(at), line: at.line, column: at.column });
  const entry = (finding: Finding): object => {
    const { rule, level, message, places, at, usages, ...rest } = finding;
    return {
      tool: places[0]?.tool ?? "",
      rule,
      level,
      message,
      field: fieldOf(places[0]),
      ...rest,
      tools: toolsOf(finding),
      fields: places.flatMap((place) => (place.path?.length ? { tool: place.tool, field: fieldOf(place) } : [])),
      at: at && located(at),
      usages: usages?.map((use) => ({ ...located(use), code: use.code })),
    };
  };
  const counts = Object.fromEntries(countsByLevel(findings, levels));
  const list = { [kind === "drift" ? "changes" : "findings"]: findings.map(entry) };
  return JSON.stringify({ ...list, accepted: accepted.map(entry), counts, notes, ...data }, null, 2);
}

const RENDERERS = { text, json, markdown, github };

export type Format = keyof typeof RENDERERS;

export const render = (report: Report, format: Format = "text"): string => `${RENDERERS[format](report)}\n`;
