import type { Api } from "./api.js";
import type { Policy } from "./policy.js";
import type { Tool } from "./tool.js";

export interface Catalog {
  apis: readonly Api[];
  // The empty tuple makes TypeScript check a literal item by item; as an array, thousands of tools are "too complex".
  tools: readonly Tool[] | readonly [];
  policy: Policy;
}

export const LOCK_FILE = "reach.lock.json";
export const LOCK_FORMAT_VERSION = 2;

export interface Lock extends Catalog {
  format_version: number;
  /** The modules written beside the lock, each with a digest of its text. */
  files: Readonly<Record<string, string>>;
}
