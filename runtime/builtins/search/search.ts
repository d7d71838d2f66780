import type { Context } from "../../contract/context.js";
import { accessFor, listed } from "../../core/listing.js";
import type { Entry, Registry } from "../../core/registry.js";
import type { Services } from "../../core/services.js";
import { head } from "../../util/text.js";
import { cached } from "../../util/values.js";
import { type SearchHit, withProducers } from "./hits.js";
import { DEFAULT_SEARCH_LIMIT, MAX_QUERY_LENGTH } from "./limits.js";
import { rankByBoth } from "./meaning/fuse.js";
import { Meaning } from "./meaning/meaning.js";
import { embedSettingsOf } from "./meaning/settings.js";
import { bestFirst, highest, rankByWords } from "./rank.js";
import { readRequest } from "./request.js";
import { ToolIndex } from "./tool-index.js";

export type { SearchHit };

export interface SearchOptions {
  /** Default 10. */
  limit?: number;
  /** Also offer the tools that produce the ids which a hit needs. Default true. */
  producers?: boolean;
  /** Called if the best match is a tool that this caller may not use, and so is no hit. */
  onForbidden?: () => void;
}

/** By how much a forbidden tool must beat the best hit to be what was asked for. */
const CLEAR_LEAD = 1.1;

const indexes = new WeakMap<Registry, Promise<ToolIndex>>();
const meanings = new WeakMap<Services, Meaning | false>();

export async function search(
  services: Services,
  given: string,
  context: Context,
  options: SearchOptions,
): Promise<SearchHit[]> {
  const { limit = DEFAULT_SEARCH_LIMIT, producers = true } = options;
  if (!Number.isInteger(limit) || limit < 1) throw new RangeError("limit must be a whole number, 1 or more.");
  const { registry } = services;
  const meaning = cached(meanings, services, () => meaningOf(services));
  const index = await cached(indexes, registry, () => ToolIndex.of(registry.all().filter(({ builtin }) => !builtin)));
  const entryAt = (at: number) => index.entries[at] as Entry;
  const allowed = new Map<number, boolean>();
  const mayUse = (at: number) => cached(allowed, at, () => accessFor(services, entryAt(at), context).allowed);

  const text = head(given, MAX_QUERY_LENGTH).trim();
  const request = readRequest(text);
  const fused = meaning && text && index.entries.length > 0 && (await rankByBoth(meaning, index, text, request));
  const { scores, meant } = fused || rankByWords(index, request);
  const named = index.entries.indexOf(registry.get(text) as Entry);
  if (named !== -1) scores[named] = 2 * highest(scores) || 1;
  const scoreOf = (at = -1) => scores[at] ?? 0;
  const matches: number[] = [];
  let best = -1;
  for (const at of bestFirst(scores)) {
    if (best === -1) best = at;
    if (mayUse(at) && matches.push(at) === limit) break;
  }

  // Only its name can give a forbidden tool away, so that searches cannot spell out its description.
  const isNamed = best === named || index.traits[best]?.subject.some((term) => meant.has(term));
  if (isNamed && scoreOf(best) > CLEAR_LEAD * scoreOf(matches[0])) options.onForbidden?.();

  if (!producers) return matches.map((at) => listed(entryAt(at)));
  return withProducers(matches, limit, { index, mayUse, relevanceOf: (at) => scoreOf(at) / scoreOf(matches[0]) });
}

function meaningOf(services: Services): Meaning | false {
  const settings = embedSettingsOf(services.options);
  if (settings === undefined) return false;
  const meaning = new Meaning(settings, services);
  services.opened.push(meaning);
  return meaning;
}
