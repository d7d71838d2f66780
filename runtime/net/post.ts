import type { Request } from "../contract/transport.js";
import type { HttpClient, Outgoing } from "./client.js";
import { fixedHeadersOf } from "./headers.js";

/** The request of a protocol that posts every call to one endpoint. Throws a Refusal. */
export function postTo(
  endpoint: URL,
  { api, tool }: Pick<Request, "api" | "tool">,
  client: HttpClient,
  headers: [string, string][],
  body: string,
): Outgoing {
  return {
    method: "POST",
    origin: endpoint.origin,
    path: endpoint.pathname + endpoint.search,
    headers: new Map([...headers, ...fixedHeadersOf(api)]),
    body,
    tls: client.loadTls(api),
    origins: api.origins,
    // A read too is lost if a redirect turns its POST into a GET.
    redirects: "write",
    isWrite: tool.effect !== "read",
  };
}
