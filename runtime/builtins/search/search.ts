import type { Context } from "../../contract/context.js";
import { accessFor, type ListedTool, listed } from "../../core/listing.js";
import type { Entry, Registry } from "../../core/registry.js";
import type { Services } from "../../core/services.js";
import { head } from "../../util/text.js";
import { cached } from "../../util/values.js";
import { DEFAULT_SEARCH_LIMIT, MAX_QUERY_LENGTH } from "./limits.js";
import { bestProducer } from "./producers.js";
import { ToolIndex } from "./tool-index.js";

export interface SearchOptions {
  /** Default 10. */
  limit?: number;
  /** Also offer the tools that produce the ids which a hit needs. Default true. */
  producers?: boolean;
}

export interface SearchHit extends ListedTool {
  /** The arguments of other hits that this tool's result may supply. */
  supplies?: { tool: string; argument: string }[];
}

/** The most that producers may take of the places, so that they never crowd out what was asked for. */
const PRODUCER_SHARE = 0.4;

const indexes = new WeakMap<Registry, Promise<ToolIndex>>();

export async function search(
  services: Services,
  text: string,
  context: Context,
  options: SearchOptions,
): Promise<SearchHit[]> {
  const { limit = DEFAULT_SEARCH_LIMIT, producers = true } = options;
  if (!Number.isInteger(limit) || limit < 1) throw new RangeError("limit must be a whole number, 1 or more.");
  const { registry } = services;
  const index = await cached(indexes, registry, () => ToolIndex.of(registry.all().filter(({ builtin }) => !builtin)));
  const allowed = new Map<Entry, boolean>();
  const mayUse = (entry: Entry) => cached(allowed, entry, () => accessFor(services, entry, context).allowed);

  const scores = index.scores(head(text, MAX_QUERY_LENGTH));
  const named = registry.get(text.trim());
  const ranked = [...scores].sort(([a, x], [b, y]) => y - x || (a.tool.name < b.tool.name ? -1 : 1));
  const candidates = new Set([...(named && !named.builtin ? [named] : []), ...ranked.map(([entry]) => entry)]);
  const topScore = ranked.find(([entry]) => mayUse(entry))?.[1] ?? 1;
  const relevanceOf = (entry: Entry) => (scores.get(entry) ?? 0) / topScore;

  const hits = new Map<Entry, SearchHit>();
  let places = producers ? Math.floor(limit * PRODUCER_SHARE) : 0;
  for (const entry of candidates) {
    if (hits.size >= limit) break;
    if (!mayUse(entry)) continue;
    cached(hits, entry, () => listed(entry));
    for (const need of producers ? index.idsOf(entry).needs : []) {
      const source = bestProducer(entry, need, { index, relevanceOf, mayUse });
      if (source === undefined || (!hits.has(source) && (hits.size >= limit || places-- <= 0))) continue;
      const hit = cached(hits, source, (): SearchHit => listed(source));
      hit.supplies = [...(hit.supplies ?? []), { tool: entry.tool.name, argument: need.argument }];
    }
  }
  return [...hits.values()];
}
