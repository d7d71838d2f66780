import type { Acceptance } from "../config/schema.js";
import { matchesGlob } from "../support/glob.js";
import type { Finding, Report } from "./finding.js";

/**
 * Sets aside the findings that the overrides accept, tool by tool. `rules` are those that this report could have,
 * so that an acceptance meant for another report is not called unused.
 */
export function applyAcceptances(
  all: readonly Finding[],
  acceptances: readonly Acceptance[],
  rules: object,
  /** The finding for some of its tools only. */
  narrow: (finding: Finding, places: Finding["places"]) => Finding = (finding, places) => ({ ...finding, places }),
): Pick<Report, "findings" | "accepted" | "notes"> {
  const today = new Date().toISOString().slice(0, 10);
  const mine = acceptances.filter(({ rule }) => Object.hasOwn(rules, rule));
  const hasExpired = ({ until = today }: Acceptance): boolean => until < today;
  const unused = new Set(mine);
  const accepted: Finding[] = [];

  const findings = all.flatMap((finding) => {
    let open = finding.places;
    for (const acceptance of mine) {
      const { rule, tool = "*", id = finding.id, reason } = acceptance;
      if (rule !== finding.rule || id !== finding.id || hasExpired(acceptance)) continue;
      const covered = new Set(open.filter((place) => matchesGlob(tool, place.tool)));
      if (covered.size === 0 && (open.length > 0 || tool !== "*")) continue;
      unused.delete(acceptance);
      accepted.push({ ...narrow(finding, [...covered]), reason });
      open = open.filter((place) => !covered.has(place));
      if (open.length === 0) return [];
    }
    return open === finding.places ? finding : narrow(finding, open);
  });

  const notes = [...unused].map((acceptance) => {
    const fault = hasExpired(acceptance) ? `ran out on ${acceptance.until}` : "matches no finding";
    return `The acceptance of ${acceptance.rule} for ${acceptance.tool ?? "*"} ${fault}. Remove it from "accept" once its change is merged.`;
  });
  return { findings, accepted, notes };
}
