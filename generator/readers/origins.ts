import type { Api } from "../../runtime/contract/index.js";
import type { ApiOverrides } from "../config/schema.js";
import type { Problem } from "../support/problems.js";
import { compareText, unique } from "../support/util.js";
import type { NamedUrl } from "./reader.js";

const BASES = ["https://a.invalid", "https://b.invalid"];

/** Undefined for a URL that stays on its API's origin. `//host/path` looks relative, but does not. */
export function originOf(url: string | undefined): string | undefined {
  if (url === undefined || !URL.canParse(url, BASES[0])) return undefined;
  if (URL.canParse(url)) return new URL(url).origin;
  const [one, other] = BASES.map((base) => new URL(url, base).origin);
  return one === other ? one : undefined;
}

export interface OriginCheck {
  name: string;
  /** The URLs from the spec that the tools use. */
  named: readonly NamedUrl[];
  overrides: ApiOverrides;
  locked: Api | undefined;
}

/**
 * Gives the origins that an API's credentials can reach. Once the API is in the lock, its spec may not add one:
 * whoever can change the spec could otherwise collect them.
 */
export function checkOrigins({ name, named, overrides, locked }: OriginCheck, problems: Problem[]): string[] {
  const accepted = [overrides.base_url, overrides.auth?.token_url, ...(overrides.origins ?? [])].flatMap(
    (url) => originOf(url) ?? [],
  );
  const known = new Set([...accepted, ...(locked?.origins ?? [])]);
  const inSpec = new Map(named.map((one) => [originOf(one.url), one]));
  for (const [origin, { locate }] of inSpec) {
    if (!locked || origin === undefined || known.has(origin)) continue;
    const message =
      `The spec of "${name}" now names ${origin}, which would receive its credentials. ` +
      `If you trust it, add "origins: [${origin}]" under apis.${name} in the overrides, or set "base_url".`;
    problems.push({ at: locate(), message, drift: "new_origin", api: name });
  }
  return unique([...accepted, ...inSpec.keys()].filter((origin) => origin !== undefined)).sort(compareText);
}
