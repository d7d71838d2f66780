import type { Step } from "../../runtime/util/path.js";
import { cached, canonical } from "../../runtime/util/values.js";
import { groupBy } from "../support/util.js";
import type { Site } from "./change.js";

/** A field of a base type changes in each type that extends it. Past this many, a tool shows only its nearest. */
const MAX_TRACED_APART = 8;

interface Link<D> {
  pair: Pair<D>;
  step?: Step;
}

/** Something before, and what it became. */
export interface Pair<D> {
  /** The field by which it was first reached. */
  label: string;
  differences: D[];
  parents: Link<D>[];
  /** Set on the pair at which a tool's input or result begins. */
  site?: Site;
}

/**
 * Compares cyclic types for many tools at once. Each pair is visited once, from a queue, and each difference is then
 * traced back to the tools that reach it.
 */
export class PairGraph<D extends { step?: Step }> {
  readonly #pairs = new Map<string, Pair<D>>();
  readonly #queue: (() => void)[] = [];

  root(site: Site): Pair<D> {
    const label = site.path?.findLast((step) => typeof step === "string") ?? "";
    return cached(this.#pairs, `root ${this.#pairs.size}`, () => ({ label, differences: [], parents: [], site }));
  }

  /** `compare` runs later, and only for the first parent to reach `key`. */
  reach(key: string, parent: Pair<D>, step: Step | undefined, compare: (pair: Pair<D>) => void): void {
    const pair = cached(this.#pairs, key, () => {
      const created = { label: typeof step === "string" ? step : parent.label, differences: [], parents: [] };
      this.#queue.push(() => compare(created));
      return created;
    });
    pair.parents.push({ pair: parent, step });
  }

  /** Each distinct difference once. `labelOf` gives what tells it from the same difference elsewhere. */
  finish(labelOf = (_: D, field: string): string => field): (D & { label: string; sites: Site[] })[] {
    for (const visit of this.#queue) visit();
    const found = [...this.#pairs.values()].flatMap((pair) =>
      pair.differences.map((difference) => {
        const link: Link<D> = { pair, step: difference.step };
        return {
          ...link,
          difference,
          label: labelOf(difference, typeof link.step === "string" ? link.step : pair.label),
        };
      }),
    );
    const alone = new Map<Pair<D>, Site[]>();
    const sitesOfOne = ({ pair, step }: Link<D>): Site[] => {
      const sites = cached(alone, pair, () => sitesOf([{ pair }]));
      return step === undefined ? sites : sites.map(({ tool, path = [] }) => ({ tool, path: [...path, step] }));
    };
    const groups = groupBy(found, ({ difference, label }) => canonical([{ ...difference, step: 0 }, label]));
    return [...groups.values()].flatMap((group) => {
      const shared = group.filter(({ pair }) => !isNearRoot(pair));
      const apart = shared.length > MAX_TRACED_APART ? group.filter(({ pair }) => isNearRoot(pair)) : group;
      const sites = [...apart.flatMap(sitesOfOne), ...(apart === group ? [] : sitesOf(shared))];
      return group.slice(0, 1).map(({ difference, label }) => ({ ...difference, label, sites }));
    });
  }
}

/** A tool's own input or result, from which the way back is short. */
const isNearRoot = <D>({ site, parents }: Pair<D>): boolean =>
  site !== undefined || (parents.length === 1 && parents[0]?.pair.parents.every(({ pair }) => pair.site) === true);

/** The tools that reach any of these, each by its shortest path. */
function sitesOf<D>(ends: readonly Link<D>[]): Site[] {
  const onward = new Map<Pair<D>, Partial<Link<D>>>(ends.map(({ pair, step }) => [pair, { step }]));
  const sites: Site[] = [];
  for (const [pair, first] of onward) {
    for (const { pair: parent, step } of pair.parents) if (!onward.has(parent)) onward.set(parent, { pair, step });
    if (!pair.site) continue;
    const path = [...(pair.site.path ?? [])];
    for (let next: typeof first | undefined = first; next; next = next.pair && onward.get(next.pair)) {
      if (next.step !== undefined) path.push(next.step);
    }
    sites.push({ tool: pair.site.tool, path });
  }
  return sites;
}
