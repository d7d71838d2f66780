import type { Entry } from "../../core/registry.js";
import type { Ids, Need } from "./ids.js";
import type { ToolIndex } from "./tool-index.js";

const WEIGHT = { looksUp: 2, otherApi: 0.3, deprecated: 0.5 };

export interface Searching {
  index: ToolIndex;
  /** How well a tool matches the request, where the best hit has 1. */
  relevanceOf(tool: number): number;
  mayUse(tool: number): boolean;
}

/** The read that most likely gives an id which a hit needs. One that needs further ids of its own is less likely. */
export function bestProducer(hit: number, need: Need, { index, relevanceOf, mayUse }: Searching): number | undefined {
  const { api, tool } = index.entries[hit] as Entry;
  const known = (index.ids[hit] as Ids).needs.map(({ thing }) => thing);
  let best: { source: number; merit: number } | undefined;
  for (const source of index.sourcesOf(need)) {
    const [entry, ids] = [index.entries[source] as Entry, index.ids[source] as Ids];
    // An API's own routes hold its own ids. An argument elsewhere may be another system's.
    if (source === hit || (entry.api !== api && need.route.length > 0) || !isSameResource(need, ids)) continue;
    const unmet = ids.needs.filter(({ thing }) => !known.includes(thing));
    const merit =
      ((ids.looksUp ? WEIGHT.looksUp : 1) *
        (1 + relevanceOf(source)) *
        (entry.api === api ? 1 : WEIGHT.otherApi) *
        (entry.tool.deprecated ? WEIGHT.deprecated : 1) *
        (1 + sharedStart(entry.tool.operation, tool.operation))) /
      (1 + unmet.length);
    if (merit > (best?.merit ?? 0) && mayUse(source)) best = { source, merit };
  }
  return best?.source;
}

const within = (some: readonly string[], all: readonly string[]): boolean => some.every((term) => all.includes(term));

/** A wrong hint sends a write to the wrong object, so a doubtful one is not given. */
function isSameResource(need: Need, { gives, kinds, route }: Ids): boolean {
  const name = gives.get(need.thing) ?? [];
  if (kinds && !kinds.has(need.kind)) return false;
  // A `gift_card` is no `card`.
  if (!within(need.name, name) || !within(name, [...need.name, ...need.route])) return false;
  // `/issues/comments` and `/pulls/comments` are numbered apart.
  return within(need.route, route) || within(route, need.route);
}

/** How much of the source's route, from 0 to a half, leads to the hit's too: `/orders` does to `/orders/{id}/items`. */
function sharedStart(source: string, hit: string): number {
  const [ours = [], theirs = []] = [source, hit].map((operation) => operation.split("/").slice(1));
  const differs = ours.findIndex((part, at) => part !== theirs[at]);
  return ours.length === 0 ? 0 : (differs === -1 ? 1 : differs / ours.length) / 2;
}
