import { resolve } from "node:path";
import type { Catalog } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { loadOverrides, overridesPath } from "../config/load.js";
import type { Overrides } from "../config/schema.js";
import { Scope } from "../config/scope.js";
import { strayOverrides } from "../config/stray.js";
import { linkTools } from "../overrides/links.js";
import { apiSlug, discoverApis, type NamedSource } from "../readers/discover.js";
import { unreadFiles } from "../readers/unread.js";
import { attempt, keepProblems, type Problem } from "../support/problems.js";
import { isFile, Workspace } from "../support/source/workspace.js";
import { compareText, defined, sample } from "../support/util.js";
import { type BuiltApi, buildApi } from "./build-api.js";
import { giveNames, unreadableNames } from "./catalog-names.js";
import { importExtension } from "./import-extension.js";
import { shareTables, withSharedSpecs } from "./shared-spec.js";
import { sourcesOf } from "./sources.js";

export interface BuildOptions {
  specs: string;
  /** The overrides file, where it is not in `specs`. */
  overrides?: string;
  /** The output folder, which is not searched for specs. */
  out?: string;
  /** The last run's catalog, whose names and origins hold. */
  locked?: Catalog;
  /** Takes a lone spec for the one API that the overrides or `locked` have, whatever its file is called. */
  pairsLoneApi?: boolean;
  /** Lets a run without overrides pass over a file that looks like them. */
  acceptLostGuards?: boolean;
  progress?(text: string): void;
}

export interface Build {
  /** As much of it as could be made, even where there are problems. */
  catalog: Catalog;
  apis: BuiltApi[];
  overrides: Overrides;
  /** Where they are, or would be. */
  overridesFile: string;
  /** What follows the path where the output imports its own modules. */
  importExtension: string;
  /** Any of these stops generation. */
  problems: Problem[];
  warnings: Problem[];
  /** Files that look like specs and were not read. */
  unread: Problem[];
}

/** Turns specs and overrides into a catalog. It writes nothing, and throws BadInput only if `specs` cannot be listed. */
export async function build(options: BuildOptions): Promise<Build> {
  const { locked, progress = () => {} } = options;
  const problems: Problem[] = [];
  const warnings: Problem[] = [];
  const workspace = new Workspace(
    options.specs,
    [options.out, options.overrides].flatMap((path) => (path ? [resolve(path)] : [])),
  );
  const file = overridesPath(workspace.root, options.overrides);
  const { overrides, locate } = await loadOverrides(file, options.overrides !== undefined, problems);
  const scope = new Scope(locate, (problem) => problems.push(problem));

  progress("Finding specs");
  const before = problems.length;
  const found = discoverApis(workspace, problems);
  const withOwnSpec = Object.entries(overrides.apis ?? {}).flatMap(([name, api]) => (api?.spec ? [] : name));
  const known = [withOwnSpec, locked?.apis.flatMap(({ name, spec }) => (spec ? [] : name)) ?? []];
  const [name] = (options.pairsLoneApi && found.length === 1 && known.find((names) => names.length === 1)) || [];
  const paired = name === undefined ? found : found.map((source) => ({ ...source, name, slug: apiSlug(name) }));
  const sources = withSharedSpecs(paired, overrides, problems.length === before ? scope : Scope.UNHEARD);
  const unread = unreadFiles(
    workspace,
    found.map(({ path }) => path),
  );
  // A spec that could not be parsed would make every override for it look wrong.
  if (problems.length === before) checkApiNames(sources, overrides, workspace, scope, problems);
  if (found.length === 0) problems.push(...unread);
  if (options.overrides === undefined && !isFile(file) && !options.acceptLostGuards)
    problems.push(
      ...strayOverrides(
        workspace,
        sources.map((source) => source.name),
      ),
    );

  const apis: BuiltApi[] = [];
  for (const source of sources) {
    const job = {
      source,
      overrides: own(overrides.apis, source.name) ?? {},
      scope: scope.at("apis", source.name),
      locked,
    };
    const built = await buildApi({ ...job, problems, warnings, progress }).catch((error) =>
      keepProblems(problems, error),
    );
    if (built) apis.push(built);
  }
  warnings.push(...workspace.documents.flatMap((document) => document.duplicates));

  const policy = defined({
    roles: overrides.roles,
    rate_limit: overrides.rate_limit,
    circuit_breaker: overrides.circuit_breaker,
    notify: overrides.notify,
  });
  giveNames(apis, locked);
  warnings.push(...apis.flatMap((api) => unreadableNames(api, scope)));
  const builtTools = apis.flatMap((api) => api.builtTools.sort((a, b) => compareText(a.tool.name, b.tool.name)));
  if (apis.length === sources.length) linkTools(builtTools, policy);
  for (const api of apis) attempt(problems, () => api.complete(builtTools));
  shareTables(apis, scope, warnings);
  return {
    catalog: {
      apis: apis.map(({ api }) => api),
      tools: builtTools.map(({ tool }) => tool),
      policy,
      ...(options.out && { sources: sourcesOf(options.specs, file, apis) }),
    },
    apis,
    overrides,
    importExtension: importExtension(overrides, options.out ?? "."),
    overridesFile: file,
    problems,
    warnings,
    unread,
  };
}

function checkApiNames(
  sources: readonly NamedSource[],
  overrides: Overrides,
  workspace: Workspace,
  scope: Scope,
  problems: Problem[],
): void {
  const names = sources.map((source) => source.name);
  if (names.length === 0) {
    const message =
      'There is no spec here. Reach reads OpenAPI (.json or .yaml, with an "openapi" or "swagger" version), .proto files ' +
      "with a service, GraphQL schemas, WSDL, saved MCP tool lists and NAME.tools.yaml.";
    problems.push({ at: { file: workspace.path }, message });
    return;
  }
  for (const name of Object.keys(overrides.apis ?? {}).filter((key) => !names.includes(key))) {
    const hint = didYouMean(name, names) || ` An API is named after its file or folder: ${sample(names)}.`;
    scope.at("apis", name).stale(`There is no API "${name}".${hint}`);
  }
}
