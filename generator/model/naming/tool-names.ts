import { BUILT_IN_NAMES, MAX_NAME_LENGTH } from "../../../runtime/contract/names.js";
import { digest, groupBy, unique } from "../../support/util.js";

export interface NameRequest {
  api: string;
  apiSlug: string;
  operation: string;
  /** Its best name, as words, and in later rounds the ones that settle a clash. */
  candidate(round: number): readonly string[] | undefined;
  /** Set by an override. */
  chosen?: string;
  locked?: string;
}

/** Joins words into a name that fits, giving up filler and then the middle, where the least is said. */
function fit(phrase: readonly string[]): string {
  const whole = phrase.join("_");
  if (whole.length <= MAX_NAME_LENGTH && /^[a-z]/.test(whole)) return whole;
  let kept = [...phrase];
  const length = (): number => kept.join("_").length;
  if (length() > MAX_NAME_LENGTH) kept = unique(kept.filter((word) => !/^(a|an|the|of|api)$/.test(word)));
  if (kept.length > 32) kept.splice(8, kept.length - 32);
  while (length() > MAX_NAME_LENGTH && kept.length > 2) kept.splice(Math.floor((kept.length - 1) / 2), 1);
  return kept
    .join("_")
    .replace(/^(?=\d|$)/, "_")
    .slice(0, MAX_NAME_LENGTH);
}

function withDigest(name: string, request: NameRequest): string {
  return `${name.slice(0, MAX_NAME_LENGTH - 9)}_${digest(`${request.api} ${request.operation}`, 8)}`;
}

/** Gives each request its first candidate that no other wants in the same round, so that order plays no part. */
function settle(
  requests: readonly NameRequest[],
  candidate: (request: NameRequest, round: number) => string | undefined,
  reserved: Iterable<string>,
): Map<NameRequest, string> {
  const taken = new Set(reserved);
  const names = new Map<NameRequest, string>();
  for (let round = 0, waiting = requests; waiting.length > 0; round++) {
    for (const [wanted, rivals] of groupBy(waiting, (request) => candidate(request, round))) {
      if (wanted !== undefined && (rivals.length > 1 || taken.has(wanted))) continue;
      for (const request of rivals) {
        const name = wanted ?? withDigest(candidate(request, 0) ?? "", request);
        names.set(request, name);
        taken.add(name);
      }
    }
    waiting = waiting.filter((request) => !names.has(request));
  }
  return names;
}

function inOwnApi(request: NameRequest, round: number): string | undefined {
  const phrase = request.candidate(round);
  return phrase && fit(phrase);
}

/** Names every tool. An override's name wins, then the lock's; a clash between APIs adds the API after the verb. */
export function nameTools(requests: readonly NameRequest[]): Map<NameRequest, string> {
  const fixed = new Map<NameRequest, string>();
  const taken = new Set<string>(BUILT_IN_NAMES);
  for (const key of ["chosen", "locked"] as const) {
    for (const request of requests) {
      const name = request[key];
      if (name === undefined || fixed.has(request) || (key === "locked" && taken.has(name))) continue;
      fixed.set(request, name);
      taken.add(name);
    }
  }

  const inApi = new Map<NameRequest, string>();
  for (const siblings of groupBy(requests, (request) => request.api).values()) {
    const open = siblings.filter((request) => !fixed.has(request));
    const reserved = siblings.flatMap((request) => fixed.get(request) ?? []);
    for (const [request, name] of settle(open, inOwnApi, reserved)) inApi.set(request, name);
  }

  const acrossApis = (request: NameRequest, round: number): string | undefined => {
    const name = inApi.get(request) ?? "";
    if (round !== 1) return round === 0 ? name : undefined;
    const [verb = "", ...rest] = name.split("_");
    return fit([verb, request.apiSlug, ...rest]);
  };
  return new Map([...fixed, ...settle([...inApi.keys()], acrossApis, taken)]);
}
