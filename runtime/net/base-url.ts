import type { Api } from "../contract/index.js";
import { Refusal } from "../contract/transport.js";

const isAbsolute = (url: string): boolean => /^(?:[a-z][a-z\d+.-]*:)?\/\//i.test(url);

/** Messages never quote the URL: it may hold a password or a key. */
function parse(text: string, api: Api, base?: URL): URL {
  const refuse = (fault: string): never => {
    const advice = `The operator must set ${api.env_prefix}_URL, or base_url in the overrides.`;
    throw new Refusal("misconfigured", `The URL of the API "${api.name}" ${fault}. ${advice}`);
  };
  if (text === "") refuse("is not known");
  if (/^[^?]*[{}]/.test(text)) refuse("has a {variable} with no value");
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return refuse("is not a valid http:// or https:// URL");
  if (url.username || url.password) refuse("holds a user name or password, which belong in its auth");
  return url;
}

function apiUrl(api: Api, url: string | undefined): URL {
  const base = parse(url || api.base_url || "", api);
  if (base.pathname === "/" && api.base_path) base.pathname = api.base_path;
  return base;
}

/** A URL that is absolute, or relative to the API's. `url` is the one set at run time. */
export function resolveAgainstApi(reference: string, api: Api, url: string | undefined): URL {
  if (URL.canParse(reference)) return parse(reference, api);
  const base = apiUrl(api, url);
  if (!base.pathname.endsWith("/")) base.pathname += "/";
  return parse(reference, api, base);
}

/** Where an operation's path begins: the URL set at run time, else the operation's own server, else the API's. */
export function baseUrlOf(api: Api, url: string | undefined, server?: string): URL {
  if (!server || (url && isAbsolute(server))) return apiUrl(api, url);
  const base = resolveAgainstApi(server, api, url);
  if (!isAbsolute(server)) base.search ||= apiUrl(api, url).search;
  return base;
}
