import { schemeOf } from "../../runtime/auth/schemes/index.js";
import { isConnection } from "../../runtime/auth/schemes/oauth2.js";
import type { Api } from "../../runtime/contract/index.js";
import type { ApiOverrides } from "../config/schema.js";
import { originOf } from "../readers/origins.js";
import type { ReadApi } from "../readers/reader.js";

/**
 * A spec's flow for users' own accounts may name an origin that the lock lacks, and which would get the client's secret.
 * Where the API has done without such a flow and the overrides do not ask for it, it is left out, and generation goes on.
 */
export function withoutUnacceptedConnections(read: ReadApi, overrides: ApiOverrides, locked: Api | undefined): ReadApi {
  if (!locked || Object.values(locked.credentials ?? {}).some(isConnection)) return read;
  const { auth = {}, origins = [], base_url } = overrides;
  const accepted = [...(locked.origins ?? []), ...origins, base_url].map(originOf);
  const dropped = Object.entries(read.api.credentials ?? {}).flatMap(([name, credential]) => {
    const origin = isConnection(credential) && originOf(credential.token_url);
    const isAskedFor =
      auth.type === "oauth2" ||
      schemeOf(credential)
        .keys(credential)
        .some((key) => key in auth);
    return origin && !accepted.includes(origin) && !isAskedFor ? name : [];
  });
  if (dropped.length === 0) return read;
  const kept = <T extends Pick<Api, "auth">>(owner: T): T =>
    owner.auth
      ? { ...owner, auth: owner.auth.filter((names) => !names.some((name) => dropped.includes(name))) }
      : owner;
  const operations = read.operations.map((operation) => ({ ...operation, tool: kept(operation.tool) }));
  return { ...read, api: kept(read.api), operations };
}
