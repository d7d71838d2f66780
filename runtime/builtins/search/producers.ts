import type { Entry } from "../../core/registry.js";
import type { Need } from "./ids.js";
import type { ToolIndex } from "./tool-index.js";

const WEIGHT = { looksUp: 2, otherApi: 0.3, deprecated: 0.5 };

interface Searching {
  index: ToolIndex;
  /** How well a tool matches the request, where the best hit has 1. */
  relevanceOf(entry: Entry): number;
  mayUse(entry: Entry): boolean;
}

/** The read that most likely gives an id which a hit needs. One that needs further ids of its own is less likely. */
export function bestProducer(hit: Entry, need: Need, { index, relevanceOf, mayUse }: Searching): Entry | undefined {
  const known = index.idsOf(hit).needs.map(({ thing }) => thing);
  let best: { source: Entry; merit: number } | undefined;
  for (const source of index.sourcesOf(need)) {
    const { gives, needs, looksUp } = index.idsOf(source);
    const unmet = needs.filter(({ thing }) => !known.includes(thing));
    const merit =
      ((gives.get(need.thing) ?? 0) *
        (looksUp ? WEIGHT.looksUp : 1) *
        (1 + relevanceOf(source)) *
        (source.api === hit.api ? 1 : WEIGHT.otherApi) *
        (source.tool.deprecated ? WEIGHT.deprecated : 1) *
        (1 + sharedStart(source.tool.operation, hit.tool.operation))) /
      (1 + unmet.length);
    if (merit > (best?.merit ?? 0) && source !== hit && mayUse(source)) best = { source, merit };
  }
  return best?.source;
}

/** How much of the source's route, from 0 to a half, leads to the hit's too: `/orders` does to `/orders/{id}/items`. */
function sharedStart(source: string, hit: string): number {
  const [ours = [], theirs = []] = [source, hit].map((operation) => operation.split("/").slice(1));
  const differs = ours.findIndex((part, at) => part !== theirs[at]);
  return ours.length === 0 ? 0 : (differs === -1 ? 1 : differs / ours.length) / 2;
}
