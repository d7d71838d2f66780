import { isSafeSource, type JwtOptions } from "../auth-options.js";
import type { HttpRefusal } from "../refusal.js";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** Where clients reach this server, as an OAuth resource (RFC 9728). */
export class Resource {
  /** The public URL, with no final slash. Every route follows it. */
  readonly base: string;
  /** What clients ask a token for. */
  readonly id: string;

  /** `path` is that of the protected endpoint, such as `/mcp`. The public URL may have it or not. */
  constructor(
    publicUrl: string,
    private readonly path: string,
  ) {
    const url = URL.parse(publicUrl);
    if (!url || !isSafeSource(url.href) || url.href !== url.origin + url.pathname) {
      throw new TypeError("The public URL must be https, or on this machine, with no query: https://reach.example");
    }
    const given = url.href.replace(/\/+$/, "");
    this.base = path !== "" && given.endsWith(path) ? given.slice(0, -path.length) : given;
    this.id = this.base + path;
  }

  /** A client that parses the id gives an origin a final slash. */
  get audiences(): string[] {
    return [this.id, new URL(this.id).href];
  }

  get metadataUrl(): string {
    return this.base + METADATA_PATH + this.path;
  }

  /** Clients ask for all that is listed, so `confirm_scope` is not. */
  metadata({ issuer, scopes, roles }: JwtOptions) {
    const supported = [...new Set([...scopes, ...Object.keys(roles.scope ?? {})])];
    return {
      resource: this.id,
      authorization_servers: [issuer],
      bearer_methods_supported: ["header"],
      ...(supported.length > 0 && { scopes_supported: supported }),
    };
  }
}

/** The `WWW-Authenticate` of a refusal that another token could mend (RFC 6750). */
export function challengeOf(
  { status, scopes }: HttpRefusal,
  hadToken: boolean,
  metadataUrl?: string,
): string | undefined {
  if (status !== 401 && scopes === undefined) return undefined;
  const parameters = [
    scopes && `error="insufficient_scope", scope="${scopes.join(" ")}"`,
    metadataUrl && hadToken && !scopes && 'error="invalid_token"',
    metadataUrl && `resource_metadata="${metadataUrl}"`,
  ];
  return `Bearer ${parameters.filter(Boolean).join(", ")}`.trim();
}
