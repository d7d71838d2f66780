import type { Context } from "../context.js";
import { accessFor, type ListedTool, listed } from "../listing.js";
import type { Entry, Registry } from "../registry.js";
import type { Services } from "../services.js";
import { head } from "../text.js";
import { cached } from "../values.js";
import type { Need } from "./ids.js";
import { DEFAULT_SEARCH_LIMIT, MAX_QUERY_LENGTH } from "./limits.js";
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

const indexes = new WeakMap<Registry, ToolIndex>();

export function search(services: Services, text: string, context: Context, options: SearchOptions): SearchHit[] {
  const { limit = DEFAULT_SEARCH_LIMIT, producers = true } = options;
  if (!Number.isInteger(limit) || limit < 1) throw new RangeError("limit must be a whole number, 1 or more.");
  const { registry } = services;
  const index = cached(indexes, registry, () => new ToolIndex(registry.all().filter(({ builtin }) => !builtin)));
  const allowed = new Map<Entry, boolean>();
  const mayUse = (entry: Entry) => cached(allowed, entry, () => accessFor(services, entry, context).allowed);

  const scores = index.scores(head(text, MAX_QUERY_LENGTH));
  const named = registry.get(text.trim());
  const ranked = [...scores].sort(([a, x], [b, y]) => y - x || (a.tool.name < b.tool.name ? -1 : 1));
  const candidates = new Set([...(named && !named.builtin ? [named] : []), ...ranked.map(([entry]) => entry)]);
  const topScore = ranked.find(([entry]) => mayUse(entry))?.[1] ?? 1;

  function bestSource(hit: Entry, need: Need): Entry | undefined {
    let best: { source: Entry; merit: number } | undefined;
    for (const source of index.sourcesOf(need)) {
      const { gives, needs, looksUp } = index.idsOf(source);
      const unmet = needs.filter(({ thing }) => !index.idsOf(hit).needs.some((own) => own.thing === thing));
      const merit =
        ((gives.get(need.thing) ?? 0) *
          (looksUp ? 2 : 1) *
          (1 + (scores.get(source) ?? 0) / topScore) *
          (source.api === hit.api ? 1 : 0.3) *
          (source.tool.deprecated ? 0.5 : 1) *
          (1 + sharedStart(source.tool.operation, hit.tool.operation))) /
        (1 + unmet.length);
      if (merit > (best?.merit ?? 0) && source !== hit && mayUse(source)) best = { source, merit };
    }
    return best?.source;
  }

  const hits = new Map<Entry, SearchHit>();
  let places = producers ? Math.floor(limit * PRODUCER_SHARE) : 0;
  for (const entry of candidates) {
    if (hits.size >= limit) break;
    if (!mayUse(entry)) continue;
    cached(hits, entry, () => listed(entry));
    for (const need of producers ? index.idsOf(entry).needs : []) {
      const source = bestSource(entry, need);
      if (source === undefined || (!hits.has(source) && (hits.size >= limit || places-- <= 0))) continue;
      const hit = cached(hits, source, (): SearchHit => listed(source));
      hit.supplies = [...(hit.supplies ?? []), { tool: entry.tool.name, argument: need.argument }];
    }
  }
  return [...hits.values()];
}

/** How much of the source's route, from 0 to 1, leads to the hit's too: `/orders` does to `/orders/{id}/items`. */
function sharedStart(source: string, hit: string): number {
  const [ours = [], theirs = []] = [source, hit].map((operation) => operation.split("/").slice(1));
  const differs = ours.findIndex((part, at) => part !== theirs[at]);
  return ours.length === 0 ? 0 : (differs === -1 ? 1 : differs / ours.length) / 2;
}
