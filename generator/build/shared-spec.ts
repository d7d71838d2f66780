import { isDeepStrictEqual } from "node:util";
import { own } from "../../runtime/util/json.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import type { Overrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import { apiSlug, type NamedSource } from "../readers/discover.js";
import type { Problem } from "../support/problems.js";
import { compareText, sample } from "../support/util.js";
import type { BuiltApi } from "./build-api.js";

/** The sources that were found, and after them one for each API that takes another's `spec`. */
export function withSharedSpecs(found: readonly NamedSource[], overrides: Overrides, scope: Scope): NamedSource[] {
  const names = found.map(({ name }) => name);
  const sources = [...found];
  for (const [name, api] of Object.entries(overrides.apis ?? {}).sort(([a], [b]) => compareText(a, b))) {
    if (api?.spec === undefined) continue;
    const at = scope.at("apis", name, "spec");
    const slug = apiSlug(name);
    const original = found.find((source) => source.name === api.spec);
    const rival = sources.find((source) => source.slug === slug);
    if (rival) at.error(`There is already an API "${rival.name}". Give this one another name, or remove "spec".`);
    else if (api.source) at.error(`Give "source" on ${api.spec}, whose spec this API shares.`);
    else if (original) sources.push({ ...original, name, slug });
    else
      at.stale(`No spec is called "${api.spec}".${didYouMean(api.spec, names) || ` The specs are: ${sample(names)}.`}`);
  }
  return sources;
}

/** Gives the APIs of one spec one schema table, where their overrides have left each name with one meaning. */
export function shareTables(apis: readonly BuiltApi[], scope: Scope, warnings: Problem[]): void {
  for (const { api: original } of apis) {
    const sharing = [original];
    for (const { api } of apis.filter((other) => other.api.spec === original.name)) {
      if (api.base_url !== undefined && api.base_url === original.base_url) {
        const message = `${api.name} has the same address as ${original.name}. Set its "base_url", or ${api.env_prefix}_URL.`;
        warnings.push(scope.at("apis", api.name).problem(message));
      }
      const entries = Object.entries(api.schemas);
      if (!entries.every(([name, schema]) => isDeepStrictEqual(own(original.schemas, name) ?? schema, schema)))
        continue;
      const all = Object.entries({ ...api.schemas, ...original.schemas }).sort(([a], [b]) => compareText(a, b));
      const schemas = Object.fromEntries(all);
      sharing.push(api);
      for (const one of sharing) one.schemas = schemas;
    }
  }
}
