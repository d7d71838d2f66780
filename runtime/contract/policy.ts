export type DataScope = "own" | "team" | "all";

export interface Role {
  /** A trailing `*` matches any ending: `order:*`. */
  permissions: readonly string[];
  data_scope?: DataScope;
}

/** What holds for the whole catalog. Every rate is calls per minute. */
export interface Policy {
  roles?: Readonly<Record<string, Role>>;
  rate_limit?: { global_per_minute?: number; per_app?: number; per_user?: number };
  circuit_breaker?: { error_threshold?: number; window_seconds?: number; open_ms?: number };
  notify?: Webhook;
}

/** Where each new approval and each write in doubt is told of. It has `url` or `url_env`. */
export interface Webhook {
  url?: string;
  /** The variable that holds the URL, where that is a secret, as a chat's is. */
  url_env?: string;
  /** The variable that holds the key for the `Reach-Signature` header. */
  secret_env?: string;
}

export type Approval = "none" | "confirm" | "dual" | "deny";

export interface ResourcePolicy {
  /** Default `self_only`. */
  rule?: "self_only" | "self_or_role" | "any" | "scoped";
  roles?: readonly string[];
  /** The resource, as a path in the operation's arguments. */
  param?: string;
  /** Other paths in the operation's arguments that the upstream knows by the same name as `param`. */
  twins?: readonly string[];
  /** The resource, as a path in the unshaped reply. Items of the list at its last `[]` are filtered. */
  result?: string;
  /**
   * Looks the owner up: runs `tool` with the resource as its operation's argument `param`,
   * and reads `path` in the unshaped reply.
   */
  owner?: { tool: string; param: string; path: string };
}
