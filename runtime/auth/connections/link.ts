import { Stop } from "../../contract/result.js";
import type { Variables } from "../../contract/transport.js";
import type { Cipher } from "../../store/cipher.js";
import type { Owner } from "../../store/connections.js";
import { CONNECT_PAGE, type SecretsRequest } from "../request.js";

const DEFAULT_PORT = 8976;

/** Where a terminal serves the pages. It is fixed, since providers want to know their redirect URIs beforehand. */
export const loopbackPort = ({ REACH_CONNECT_PORT }: Variables): number => Number(REACH_CONNECT_PORT) || DEFAULT_PORT;

export interface LinkSettings {
  env: Variables;
  connectUrl?: string;
}

/** What a link asks for. */
export interface Wanted {
  tool: string;
  scopes: readonly string[];
}

/** Says whose link it is without naming them, and shows that nothing in it was changed. It gives no right. */
const sealOf = (cipher: Cipher, { caller }: Owner, api: string, { tool, scopes }: Wanted): string =>
  cipher.digest("connect link", caller, api, tool, scopes);

/** Undefined unless the link was made for this caller and API. */
export function readLink(cipher: Cipher, owner: Owner, api: string, link: string | URL): Wanted | undefined {
  const query = new URL(link, "http://localhost").searchParams;
  const wanted = { tool: query.get("tool") ?? "", scopes: query.getAll("scope") };
  return query.get("for") === sealOf(cipher, owner, api, wanted) ? wanted : undefined;
}

/** The API that a link connects. */
export const apiOfLink = (link: string): string => decodeURIComponent(new URL(link).pathname.split("/").at(-1) ?? "");

/** The error that sends the user to connect their account. `why` is a sentence. */
export async function authRequired(
  { api, tool, context }: SecretsRequest,
  { cipher, owner, scopes, why }: { cipher: Cipher; owner: Owner; scopes: readonly string[]; why: string },
  { env, connectUrl }: LinkSettings,
): Promise<Stop> {
  const page = connectUrl ?? (await context[CONNECT_PAGE]?.());
  const link = new URL(page ?? `http://127.0.0.1:${loopbackPort(env)}/connect`);
  link.pathname = `${link.pathname.replace(/\/$/, "")}/${encodeURIComponent(api.name)}`;
  link.searchParams.set("tool", tool.name);
  for (const scope of scopes) link.searchParams.append("scope", scope);
  link.searchParams.set("for", sealOf(cipher, owner, api.name, { tool: tool.name, scopes }));

  const { tenant_id, app_id, user_id, session_id } = context;
  const who = JSON.stringify({ tenant_id, app_id, user_id, session_id: user_id ? undefined : session_id });
  const command = `reach connect ${api.name} --context '${who.replaceAll("'", "\\u0027")}'`;
  const advice =
    page === undefined
      ? `Ask the user to connect it, then make the same call again. They run this, and connect_url works while it runs: ${command}`
      : "Give the user connect_url to open in their browser, and make the same call again once they have connected.";
  return new Stop("auth_required", `${why} ${advice}`, { connect_url: link.href }).by("auth:connect");
}
