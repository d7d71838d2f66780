import { dirname, join, resolve } from "node:path";
import type { EmbedSettings } from "../../../contract/embed.js";
import type { ReachOptions } from "../../../core/options.js";
import { DEFAULT_STORE, locationOf, storeOf } from "../../../store/location.js";
import { didYouMean } from "../../../util/suggest.js";

const KEYS = Object.keys({
  model: true,
  endpoint: true,
  apiKey: true,
  headers: true,
  run: true,
  pooling: true,
  dtype: true,
  prefixes: true,
  cache: true,
  waitMs: true,
} satisfies Record<keyof EmbedSettings, true>);

/** The option `embed`, else what the variables say, with the cache's folder filled in. Throws if it is unusable. */
export function embedSettingsOf(options: ReachOptions, project = "."): EmbedSettings | undefined {
  const given = options.embed ?? fromVariables(options);
  if (given === undefined || given === false) return undefined;
  const settings = typeof given === "object" ? given : typeof given === "function" ? { run: given } : { model: given };
  const fault = faultIn(settings);
  if (fault) throw new TypeError(`embed: ${fault}`);
  const { cache = defaultCache(options) } = settings;
  return { ...settings, cache: cache && resolve(project, cache) };
}

function fromVariables({ env = process.env }: ReachOptions): EmbedSettings | undefined {
  const [model, endpoint] = [env.REACH_EMBED_MODEL, env.REACH_EMBED_ENDPOINT].map((text) => text?.trim() || undefined);
  if (endpoint && !model)
    throw new TypeError("Set REACH_EMBED_MODEL to the name of the model at REACH_EMBED_ENDPOINT.");
  return model ? { model, endpoint, apiKey: env.REACH_EMBED_API_KEY } : undefined;
}

function faultIn(settings: EmbedSettings): string | undefined {
  const { model, endpoint, run, waitMs = 0 } = settings;
  const unknown = Object.keys(settings).find((key) => !KEYS.includes(key));
  if (unknown) return `"${unknown}" is not a setting.${didYouMean(unknown, KEYS)}`;
  if (run !== undefined && (typeof run !== "function" || endpoint !== undefined))
    return "run must be a function, and takes the place of endpoint.";
  if (!run && (typeof model !== "string" || model === "")) return "Name the model.";
  if (!run && endpoint === undefined && /^https?:/.test(model ?? "")) return "Give a URL as { endpoint, model }.";
  if (endpoint !== undefined && !/^https?:\/\/[^/@]+(?:\/|$)/i.test(endpoint))
    return "endpoint must be an http:// or https:// URL, with no user name or password.";
  return waitMs >= 0 ? undefined : "waitMs must be 0 or more.";
}

function defaultCache(options: ReachOptions): string | false {
  const store = locationOf(storeOf(options));
  return store.kind !== "memory" && join(dirname(store.kind === "file" ? store.file : DEFAULT_STORE), "vectors");
}
