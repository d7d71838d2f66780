import type { Api, Catalog } from "../../runtime/contract/index.js";
import { mapValues } from "../../runtime/util/json.js";
import type { ApiOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import { Auth } from "../overrides/auth.js";
import { withoutUnacceptedConnections } from "../overrides/connections.js";
import { Defaults } from "../overrides/defaults.js";
import { chosenVariant } from "../overrides/http.js";
import type { BuiltTool } from "../overrides/links.js";
import { withOwnSettings } from "../overrides/own-settings.js";
import { checkerIfNeeded } from "../overrides/parameter-default.js";
import { selectOperations } from "../overrides/select.js";
import { applyOverrides, ToolSettings } from "../overrides/tool.js";
import { envPrefixOf, type NamedSource } from "../readers/discover.js";
import { checkOrigins } from "../readers/origins.js";
import type { ReadApi } from "../readers/reader.js";
import type { SpecFlaw } from "../support/faults.js";
import type { Problem } from "../support/problems.js";
import { defined, unlessEmpty } from "../support/util.js";
import { completeApi } from "./complete.js";

export interface SkippedOperation {
  operation: string;
  reason: Problem;
}

export interface BuiltApi extends Pick<ReadApi, "validate"> {
  api: Api;
  slug: string;
  /** Its tools, still without their names. */
  builtTools: BuiltTool[];
  skipped: SkippedOperation[];
  excluded: number;
  /** They are among the warnings too. */
  misspelt: SpecFlaw[];
  /** Finishes its tools and fills its tables, once `all` tools have their names. Throws BadInput. */
  complete(all: readonly BuiltTool[]): void;
}

export interface ApiJob {
  source: NamedSource;
  overrides: ApiOverrides;
  scope: Scope;
  locked: Catalog | undefined;
  problems: Problem[];
  warnings: Problem[];
  progress(text: string): void;
}

/** Reads one API and applies its overrides. Throws BadInput if its spec cannot be used at all. */
export async function buildApi({
  source,
  overrides,
  scope,
  locked,
  problems,
  warnings,
  progress,
}: ApiJob): Promise<BuiltApi> {
  const { name } = source;
  const envPrefix = envPrefixOf(name);
  const warn = (problem: Problem): void => void warnings.push(problem);
  const lockedTools = new Map(locked?.tools.filter((tool) => tool.api === name).map((tool) => [tool.operation, tool]));
  const lockedApi = locked?.apis.find((api) => api.name === name);
  const fromSpec = await source.read({
    lockedTool: (operation) => lockedTools.get(operation),
    envPrefix,
    overrides,
    warn,
    stale: (path, message) => scope.at(...path).stale(message),
    progress: (done, total) => progress(`Reading ${name}: ${done} of ${total} operations`),
  });
  const read = withoutUnacceptedConnections(fromSpec, overrides, lockedApi);

  const selection = selectOperations(read, overrides, scope, warn, [...lockedTools.values()]);
  const skipped = selection.skipped.map(({ operation, reason, faulty }) => ({ operation, reason: reason(), faulty }));
  // With nothing left to generate, the faults are the spec's as a whole.
  if (selection.selected.length === 0)
    problems.push(...skipped.filter(({ faulty }) => faulty).map(({ reason }) => reason));

  const misspelt = read.misspelt?.(new Set(selection.selected.map(({ operation }) => operation.operation))) ?? [];
  misspelt.forEach(warn);

  const table = read.api.schemas;
  const auth = new Auth(read, overrides, envPrefix, scope);
  const defaults = new Defaults(overrides.defaults ?? {}, scope.at("defaults"));
  const chosen = selection.selected.map(withOwnSettings);
  const checker = await checkerIfNeeded([defaults, ...chosen], table);
  const builtTools = chosen.map((selected): BuiltTool => {
    const settings = new ToolSettings(selected, defaults);
    const operation = chosenVariant(selected.operation, settings);
    return {
      tool: applyOverrides({ ...selected, operation }, settings, { name, table, defaults, auth, checker }),
      operation,
      settings,
      table,
    };
  });
  defaults.reportUnused();

  const tools = builtTools.map(({ tool }) => tool);
  const { credentials, auth: choices } = auth.forApi(tools);
  const tokenUrls = Object.values(credentials ?? {}).map((one) => one.type === "oauth2" && one.token_url);
  const named = [
    ...(read.baseUrl && overrides.base_url === undefined ? [read.baseUrl] : []),
    ...builtTools.flatMap(({ operation }) => operation.server ?? []),
    ...(read.tokenUrls ?? []).filter(({ url }) => tokenUrls.includes(url)),
  ];
  const { schemas: _, ...described } = read.api;
  const api = defined<Api>({
    name,
    spec: overrides.spec,
    env_prefix: envPrefix,
    ...described,
    base_url: overrides.base_url ?? read.api.base_url,
    origins: unlessEmpty(checkOrigins({ name, named, overrides, locked: lockedApi }, problems)),
    headers: overrides.headers && mapValues(overrides.headers, String),
    tls: overrides.tls,
    propagate_trace: overrides.propagate_trace || undefined,
    credentials,
    auth: choices,
    schemas: {},
  });
  const complete = (all: readonly BuiltTool[]): void => {
    const { schemas, ...tables } = completeApi(read, builtTools, all);
    // The longest table stays last.
    Reflect.deleteProperty(api, "schemas");
    Object.assign(api, tables, { schemas });
  };
  return {
    api,
    complete,
    slug: source.slug,
    builtTools,
    skipped,
    excluded: selection.excluded,
    misspelt,
    validate: read.validate,
  };
}
