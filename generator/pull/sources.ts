import type { Source } from "../overrides/schema.js";
import type { Access } from "./access.js";
import type { Fetched } from "./fetched.js";

export interface PullContext {
  access: Access;
  /** The folder of the overrides file, where a relative path starts. */
  base: string;
}

type Written = Exclude<Source, string>;
type KeysOf<T> = T extends unknown ? keyof T : never;

/** Each kind of source, by the key that names it. A kind is loaded when it is used. */
const KINDS: {
  [K in KeysOf<Written>]?: (source: Extract<Written, Record<K, unknown>>, context: PullContext) => Promise<Fetched>;
} = {
  url: async ({ url, token_env }, { access }) => (await import("./url.js")).fetchUrl(new URL(url), access, token_env),
  git: async (source, { base }) => (await import("./git.js")).fetchGit(source, base),
  graphql: async ({ graphql }, { access }) => (await import("./introspection.js")).introspect(new URL(graphql), access),
  grpc: async ({ grpc }, { access }) => (await import("./reflection.js")).reflect(new URL(grpc), access),
  mcp: async ({ mcp }, { access }) => (await import("./mcp.js")).listMcpTools(mcp, access),
};

export function fetchSource(source: Source, context: PullContext): Promise<Fetched> {
  const isEndpoint = typeof source === "string" && /\/graphql\/?$/i.test(new URL(source).pathname);
  const written = typeof source !== "string" ? source : isEndpoint ? { graphql: source } : { url: source };
  const [, fetch] = Object.entries(KINDS).find(([key]) => key in written) ?? [];
  return (fetch as (source: Written, context: PullContext) => Promise<Fetched>)(written, context);
}
