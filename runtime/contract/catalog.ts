import type { Api } from "./api.js";
import type { Policy } from "./policy.js";
import type { Tool } from "./tool.js";

/** The settings files that a catalog was generated from. */
export interface Sources {
  /** The name in the project's package.json. */
  project?: string;
  /** A digest of each, by its path in the project. The overrides come first, even where there are none. */
  files: Readonly<Record<string, string>>;
}

export interface Catalog {
  apis: readonly Api[];
  // The empty tuple makes TypeScript check a literal item by item; as an array, thousands of tools are "too complex".
  tools: readonly Tool[] | readonly [];
  policy: Policy;
  sources?: Sources;
}

export const LOCK_FILE = "reach.lock.json";
export const LOCK_FORMAT_VERSION = 2;

export interface Lock extends Catalog {
  format_version: number;
  /** The modules written beside the lock, each with a digest of its text. */
  files: Readonly<Record<string, string>>;
}
