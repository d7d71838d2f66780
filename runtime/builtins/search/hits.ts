import { type ListedTool, listed } from "../../core/listing.js";
import type { Entry } from "../../core/registry.js";
import { cached } from "../../util/values.js";
import { bestProducer, type Searching } from "./producers.js";

export interface SearchHit extends ListedTool {
  /** The arguments of other hits that this tool's result may supply. */
  supplies?: { tool: string; argument: string }[];
}

/** The most that producers may take of the places, so that they never crowd out what was asked for. */
const PRODUCER_SHARE = 0.4;
/** Among the first places, a producer comes only before a match that is this much weaker than the hit which needs it. */
const FIRST_PLACES = 5;
const WEAK = 0.4;

/** The matches in order, and among them the reads that give the ids which they need. */
export function withProducers(matches: readonly number[], limit: number, searching: Searching): SearchHit[] {
  const { index, relevanceOf } = searching;
  const entryAt = (at: number) => index.entries[at] as Entry;
  const hits = new Map<number, SearchHit>();
  const waiting: { source: number; hit: number; argument: string }[] = [];
  const supplied: typeof waiting = [];
  let places = Math.floor(limit * PRODUCER_SHARE);
  const admitBefore = (relevance: number) => {
    for (let next = waiting[0]; next; next = waiting[0]) {
      if (hits.size < FIRST_PLACES && relevance > WEAK * relevanceOf(next.hit)) return;
      supplied.push(...waiting.splice(0, 1));
      if (!hits.has(next.source) && hits.size < limit && places-- > 0)
        hits.set(next.source, listed(entryAt(next.source)));
    }
  };
  for (const hit of matches) {
    admitBefore(relevanceOf(hit));
    if (hits.size >= limit) break;
    cached(hits, hit, () => listed(entryAt(hit)));
    for (const need of index.ids[hit]?.needs ?? []) {
      const source = bestProducer(hit, need, searching);
      if (source !== undefined) waiting.push({ source, hit, argument: need.argument });
    }
  }
  admitBefore(0);
  for (const { source, hit, argument } of supplied) {
    const producer = hits.get(source);
    if (producer) producer.supplies = [...(producer.supplies ?? []), { tool: entryAt(hit).tool.name, argument }];
  }
  return [...hits.values()];
}
