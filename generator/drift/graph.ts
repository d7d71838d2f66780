import type { Step } from "../../runtime/path.js";
import { cached } from "../../runtime/values.js";
import type { Site } from "./change.js";

/** Something before, and what it became. */
export interface Pair<D> {
  /** The field by which it was first reached. */
  label: string;
  differences: D[];
  parents: { pair: Pair<D>; step?: Step }[];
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

  finish(): (D & { label: string; sites: Site[] })[] {
    for (const visit of this.#queue) visit();
    return [...this.#pairs.values()].flatMap((pair) => {
      const sites = pair.differences.length > 0 ? sitesOf(pair) : [];
      return pair.differences.map((difference) => {
        const { step } = difference;
        return {
          ...difference,
          label: typeof step === "string" ? step : pair.label,
          sites: step === undefined ? sites : sites.map(({ tool, path = [] }) => ({ tool, path: [...path, step] })),
        };
      });
    });
  }
}

/** The tools that reach a pair, each by its shortest path. */
function sitesOf<D>(target: Pair<D>): Site[] {
  const onward = new Map<Pair<D>, { pair: Pair<D>; step?: Step } | undefined>([[target, undefined]]);
  const sites: Site[] = [];
  for (const pair of onward.keys()) {
    for (const { pair: parent, step } of pair.parents) if (!onward.has(parent)) onward.set(parent, { pair, step });
    if (!pair.site) continue;
    const path = [...(pair.site.path ?? [])];
    for (let next = onward.get(pair); next; next = onward.get(next.pair)) {
      if (next.step !== undefined) path.push(next.step);
    }
    sites.push({ tool: pair.site.tool, path });
  }
  return sites;
}
