import type { Act } from "./acts.js";
import type { Request } from "./request.js";
import type { ToolIndex } from "./tool-index.js";
import type { Traits } from "./traits.js";

/** How well a tool's act, the inner key, serves the act that was asked for. */
const FIT: Record<Act, Record<Act, number>> = {
  read: { read: 1, create: 0.35, update: 0.35, delete: 0.35, write: 0.35 },
  create: { read: 0.35, create: 1, update: 0.6, delete: 0.4, write: 0.7 },
  update: { read: 0.35, create: 0.6, update: 1, delete: 0.4, write: 0.7 },
  delete: { read: 0.35, create: 0.4, update: 0.6, delete: 1, write: 0.7 },
  write: { read: 0.35, create: 1, update: 0.8, delete: 0.6, write: 1 },
};
const FACTOR = { personal: 1.6, needlesslyPersonal: 0.9, rightNumber: 1.15 };
/** For a tool whose name the request covers, and for one whose name ends in a thing that was asked about. */
const BONUS = { covered: 0.6, about: 0.15 };
/** A wording of this weight covers a word of a name as well as the word itself does. */
const COVERS = 0.7;

export interface Ranking {
  /** By each tool's position. One that does not match has 0. */
  scores: Float32Array;
  /** How likely each tool is for this kind of request, whatever its words. It is part of `scores`. */
  priors: Float32Array;
  /** The terms that the request says or may mean, each with its weight. */
  meant: ReadonlyMap<string, number>;
}

export function rankByWords(index: ToolIndex, request: Request): Ranking {
  const sums = new Float32Array(index.entries.length);
  const meant = new Map<string, number>();
  for (const concept of request.concepts) {
    const wordings = index.words.known(concept);
    if (wordings.length === 0) continue;
    for (const { terms, weight } of wordings) {
      for (const term of terms) meant.set(term, Math.max(weight, meant.get(term) ?? 0));
    }
    const matches = index.words.match(wordings);
    for (let at = 0; at < sums.length; at++) sums[at] = (sums[at] as number) + (matches[at] as number);
  }
  const priors = index.standing.map((standing, at) => standing * fitOf(index.traits[at] as Traits, request));
  const scores = sums.map(
    (sum, at) => sum && sum * (priors[at] as number) * focusOf(index.traits[at] as Traits, meant),
  );
  return { scores, priors, meant };
}

function fitOf({ act, isPersonal, isList }: Traits, request: Request): number {
  let fit = request.acts.length === 0 ? 1 : 0;
  for (const asked of request.acts) fit = Math.max(fit, FIT[asked][act]);
  if (isPersonal) fit *= request.isPersonal ? FACTOR.personal : FACTOR.needlesslyPersonal;
  return act === "read" && isList === request.isPlural ? fit * FACTOR.rightNumber : fit;
}

/** A resource comes before its parts: of two tools that match alike, the one whose name says nothing more. */
function focusOf({ subject }: Traits, meant: Ranking["meant"]): number {
  let covered = 0;
  for (const term of subject) covered += Math.min(1, (meant.get(term) ?? 0) / COVERS) / subject.length;
  return (1 + BONUS.covered * covered ** 2) * (1 + BONUS.about * (meant.get(subject.at(-1) ?? "") ?? 0));
}

export const highest = (scores: Float32Array): number => scores.reduce((a, b) => Math.max(a, b), 0);

/** The positions that have a score, best first. The many weak ones are sorted only if the reader gets to them. */
export function* bestFirst(scores: Float32Array): Generator<number> {
  const bar = highest(scores) / 2;
  const [strong, weak]: [number[], number[]] = [[], []];
  scores.forEach((score, at) => {
    if (score > 0) (score > bar ? strong : weak).push(at);
  });
  for (const tier of [strong, weak]) yield* tier.sort((a, b) => (scores[b] as number) - (scores[a] as number));
}
