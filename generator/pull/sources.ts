import type { Source } from "../config/schema.js";
import type { Access } from "./access.js";
import type { Fetched } from "./fetched.js";

interface PullContext {
  access: Access;
  /** The folder of the overrides file, where a relative path starts. */
  base: string;
  /** The specs folder. */
  specs: string;
}

/** Each kind of source is loaded when it is used. */
export async function fetchSource(source: Source, context: PullContext): Promise<Fetched> {
  const { access, base, specs } = context;
  if (typeof source === "string") {
    if (!/^https?:/i.test(source)) return (await import("./path.js")).fetchPath(source, base, specs);
    const isEndpoint = /\/graphql\/?$/i.test(new URL(source).pathname);
    return fetchSource(isEndpoint ? { graphql: source } : { url: source }, context);
  }
  if ("url" in source) return (await import("./url.js")).fetchUrl(new URL(source.url), access, source.token_env);
  if ("git" in source) return (await import("./git.js")).fetchGit(source, base);
  if ("graphql" in source) return (await import("./introspection.js")).introspect(new URL(source.graphql), access);
  if ("grpc" in source) return (await import("./reflection.js")).reflect(new URL(source.grpc), access);
  return (await import("./mcp.js")).listMcpTools(source.mcp, access);
}
