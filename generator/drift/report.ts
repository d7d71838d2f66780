import type { Catalog } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { formatPath } from "../../runtime/util/path.js";
import { canonical } from "../../runtime/util/values.js";
import type { Build } from "../build/build.js";
import { LEVELS, type Level, RULES } from "../config/drift-rules.js";
import { applyAcceptances } from "../report/accept.js";
import { type Finding, type Place, type Report, tally, worstFirst } from "../report/finding.js";
import { compareText, counted, digest, groupBy, unique } from "../support/util.js";
import { compareCatalogs } from "./catalogs.js";
import type { Change } from "./change.js";
import { explain } from "./explain.js";
import { overrideChanges } from "./overrides.js";

function levelOf({ rule, sites }: Change): Level {
  return own(RULES[rule].levelIn, sites[0]?.tool.binding.protocol ?? "") ?? RULES[rule].level;
}

function messageOf({ subject, text }: Change, place: Place | undefined): string {
  if (subject === undefined) return text;
  if (place?.path?.length) return `The ${subject} "${formatPath(place.path)}" ${text}.`;
  return `The ${subject === "argument" ? "input" : subject.replace(" field", "")} ${text}.`;
}

/** The nearest use first, since the message names its field. */
const byNearness = (a: Place, b: Place): number =>
  (a.path?.length ?? 0) - (b.path?.length ?? 0) || compareText(a.tool, b.tool);

/** One finding for each distinct change, with all the tools that it touches. */
function judge(changes: readonly Change[]): Map<Finding, Change> {
  const apiOf = (change: Change): string | undefined => change.api ?? change.sites[0]?.tool.api;
  const groups = groupBy(changes, (change) => {
    const { rule, subject, label, text, before, after, at } = change;
    return canonical([apiOf(change), rule, subject, label, text, before, after, levelOf(change), at]);
  });
  const judged = [...groups].flatMap(([key, group]) => {
    const [change] = group;
    if (!change) return [];
    const { rule, before, after, at, fix } = change;
    const places = group.flatMap(({ sites }) => sites.map(({ tool, path }) => ({ tool: tool.name, path })));
    const { advice, mustFix } = RULES[rule];
    const finding: Finding = {
      rule,
      level: levelOf(change),
      message: messageOf(change, places.sort(byNearness)[0]),
      advice: levelOf(change) === "safe" ? undefined : `${advice}${fix ? " This override mends it:" : ""}`,
      places,
      api: apiOf(change),
      id: mustFix ? undefined : `d${digest(key, 7)}`,
      before,
      after,
      fix,
      at,
    };
    return [[finding, change] as const];
  });
  const byLevel = worstFirst(LEVELS);
  const order = ({ places, rule, message }: Finding): string => `${places[0]?.tool ?? ""} ${rule} ${message}`;
  return new Map(judged.sort(([a], [b]) => byLevel(a, b) || compareText(order(a), order(b))));
}

/** What drifted between a catalog and a build whose only problems are drift. `more` was found elsewhere. */
export function driftReport(before: Catalog, after: Build, more: readonly Change[] = []): Report {
  const stale = overrideChanges(before, after);
  // A new origin also changes the API's `origins`. One finding is enough.
  const hasNewOrigin = new Set(stale.filter(({ rule }) => rule === "origin-added").map(({ api }) => api));
  const compared = compareCatalogs(before, after.catalog).filter(
    ({ rule, api }) => !(rule === "guard-changed" && api !== undefined && hasNewOrigin.has(api)),
  );
  const changes = judge([...more, ...stale, ...explain(compared, before, after)]);

  const narrow = (finding: Finding, places: Finding["places"]): Finding => {
    const change = changes.get(finding);
    return { ...finding, places, message: change ? messageOf(change, places[0]) : finding.message };
  };
  const sorted = applyAcceptances([...changes.keys()], after.overrides.accept ?? [], RULES, narrow);
  const { findings, accepted } = sorted;
  const tools = unique(findings.flatMap(({ places }) => places.map(({ tool }) => tool))).length;
  const touching = tools > 0 ? ` in ${counted(tools, "tool")}` : "";
  const summary = [
    findings.length > 0 && `${counted(findings.length, "change")}${touching}: ${tally(findings, LEVELS)}.`,
    accepted.length > 0 &&
      `${counted(accepted.length, "accepted change")}${findings.length > 0 ? "" : ", and no other"}.`,
  ];
  return { kind: "drift", levels: LEVELS, ...sorted, summary: summary.filter(Boolean).join(" ") || "No drift." };
}
