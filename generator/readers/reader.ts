import type { Api, Tool } from "../../runtime/contract/index.js";
import type { KeyPath } from "../../runtime/util/files/positions.js";
import type { ApiOverrides, ToolOverrides } from "../config/schema.js";
import type { ArgumentSource } from "../model/http/input.js";
import type { SpecFlaw } from "../support/faults.js";
import type { Location, Problem } from "../support/problems.js";
import type { Workspace } from "../support/source/workspace.js";

/** A URL that a spec wants requests, and so credentials, sent to. */
export interface NamedUrl {
  url: string;
  locate(): Location;
}

/** What `include`, `exclude` and the keys of `tools` match. */
export type OperationLabel = Pick<Tool, "operation" | "operation_id" | "tags">;

/** A tool before it has a name and overrides. */
export interface Operation extends OperationLabel {
  tool: Omit<Tool, "name" | "api" | keyof OperationLabel>;
  /** Candidates for its name as lists of words, best first. Later ones settle clashes. */
  names: readonly (readonly string[])[];
  /** Further candidates, which are made only if those clash. */
  moreNames?(): readonly (readonly string[])[];
  /** The tag, service or path prefix whose module it goes in. */
  group: string;
  /** By argument name. Absent for an argument that is spelled as in the spec and has nothing else to say. */
  sources?: Readonly<Record<string, ArgumentSource>>;
  /** A server of its own. */
  server?: NamedUrl;
  /** The media types of its request. `rivals` would mean something else than the one that is sent. */
  requestTypes?: { offered: readonly string[]; sent: string; rivals: readonly string[] };
  /** Reads it again for one tool's choices, which change its arguments or its reply. Throws a SpecFault. */
  variant?(choices: Pick<ToolOverrides, "media_type" | "accept_status">): Operation;
  /** Tool keys that the spec itself sets. They beat the API's `defaults`, and the tool's overrides beat them. */
  settings?: { values: ToolOverrides; locate(path: KeyPath): Location };
}

/** An operation that cannot be a tool. */
export interface Skipped extends OperationLabel {
  /** Called only for operations that the overrides select, since finding a position is slow. */
  reason(): Problem;
  /** The spec is at fault; otherwise it is sound, but the operation is of a kind that cannot be called. */
  faulty: boolean;
}

/** A tool with its overrides applied. */
export interface Draft {
  tool: Tool;
  operation: Operation;
  /** Paths in its reply that the pipeline reads, whatever its `result_shape` keeps. */
  replyPaths: readonly string[];
}

export interface Completed {
  /** What changes in each draft's tool, in the same order. */
  tools: Partial<Tool>[];
  protocols?: Api["protocols"];
}

export interface ReadApi {
  /** Its schema table may hold more than the tools use. */
  api: Omit<Api, "name" | "env_prefix" | "origins">;
  /** In an order that does not depend on the spec's. */
  operations: Operation[];
  skipped: Skipped[];
  /** Where `api.base_url` comes from. */
  baseUrl?: NamedUrl;
  /** Where the `token_url`s of its credentials come from. */
  tokenUrls?: readonly NamedUrl[];
  /** The credential that an `auth` override without a `type` adjusts. */
  mainCredential?: string;
  /** The keys that were probably meant to be others, in these operations and in the spec as a whole. */
  misspelt?(operations: ReadonlySet<string>): SpecFlaw[];
  /** Checks the spec against its format's schema, which is slow. */
  validate?(): Promise<SpecFlaw[]>;
  /** For a format whose requests depend on the overrides. It may add to the schema table, and throw BadInput. */
  complete?(drafts: readonly Draft[]): Completed;
}

export interface ReadContext {
  envPrefix: string;
  overrides: ApiOverrides;
  /** The operation's tool in the last output. Where a spec leaves a choice, the one made then should hold. */
  lockedTool(operation: string): Tool | undefined;
  /** Reports a key of this API's overrides that matches nothing in the spec. */
  stale(path: readonly PropertyKey[], message: string): void;
  warn(problem: Problem): void;
  progress(done: number, total: number): void;
}

/** The files of one API. */
export interface ApiSource {
  /** Its main file or its folder, after which it is named. */
  path: string;
  /** Throws BadInput when the spec as a whole cannot be used. */
  read(context: ReadContext): Promise<ReadApi>;
}

/** Recognises a format's APIs by content, without loading its parser. */
export type FindApis = (workspace: Workspace, problems: Problem[]) => ApiSource[];
