import type { Json } from "../util/json.js";
import type { AuthChoices } from "./api.js";
import type { Binding } from "./binding.js";
import type { Curation } from "./curation.js";
import type { Approval, ResourcePolicy } from "./policy.js";
import type { ObjectSchema, Schema } from "./schema/schema.js";

export type Effect = "read" | "write" | "destructive";

/** What a tool's effect rests on: each source that speaks for it, and what that says, such as `GET` or a verb. */
export type Evidence = Partial<Record<"protocol" | "name" | "path" | "summary" | "parameter" | "override", string>>;

/**
 * How one of the operation's arguments, or a field inside one, differs from what the caller sees.
 * A value under the operation's own name for something renamed, hidden or pinned is refused.
 */
export interface ArgumentRule {
  /** The caller's name for it. */
  name?: string;
  /** The caller gives it at the top level, as `name`. */
  lifted?: true;
  /** The caller's words and their wire values; applied to each item of a list. */
  enum?: Readonly<Record<string, Json>>;
  /** Pinned to a constant. The objects above a pin are created if need be; lists are not. */
  value?: Json;
  /** Pinned to a path in the context, such as `tenant_id`, and then coerced to and checked against `schema`. */
  from?: string;
  schema?: Schema;
  /** The caller cannot give it, nor anything inside it but lifted fields. */
  hidden?: true;
  sensitive?: true;
  /** The value is a list, and `fields` is about each item. */
  list?: true;
  /** Sent as `{}` when nothing fills it, because the operation requires it. */
  always?: true;
  fields?: ArgumentRules;
}

/** By the operation's name for each argument or field. */
export type ArgumentRules = Readonly<Record<string, ArgumentRule>>;

/** Sets of the operation's top-level arguments that stand in for each other. A set counts once all of it is given. */
export interface Choice {
  options: readonly (readonly string[])[];
  /** One set must be given; with `when`, only if one of those arguments is. */
  required?: true;
  when?: readonly string[];
  /** No more than one set may be given. */
  exclusive?: true;
}

/**
 * Result keys and their paths in the reply. `fields` shapes the value at `path`. A shape that meets a list is
 * applied to each item, unless its paths begin with an index or `[]`. A missing value leaves its key out.
 */
export interface ResultShape {
  readonly [key: string]: string | { path: string; fields: ResultShape };
}

/** Where the value at `path` is not `equals` (default true), the call failed, for the reason at the path `message`. */
export interface Success {
  path: string;
  equals?: Json;
  message?: string;
}

/** Without it, a read pages by the transport's own `next`, such as a Link header. */
export interface Paging {
  /** A path in the caller's arguments. Absent where a link, at `next` or in a header, names the arguments itself, or where it is hidden. */
  param?: string;
  /** The path of its next value, or of a link, in the unshaped reply; `[]` takes the last item. Without it, `param` counts up. */
  next?: string;
  /** The path of a value in the unshaped reply that is false, null, missing or an empty list on the last page. */
  more?: string;
  /** Where `param` counts up: the reply's paths to the number of all items, of all pages, of this page and of its size. */
  total?: string;
  pages?: string;
  current?: string;
  size?: string;
  /** The caller's argument for the size of a page. */
  size_param?: string;
}

/** Where the end of each of a tool's jobs is posted. */
export interface Callback {
  callback_url: string;
  /** The variable that holds the key for the `Reach-Signature` header. */
  secret_env?: string;
}

/** What an override or `defineTool` may set on any tool. */
export interface ToolSettings {
  result_shape?: ResultShape;
  response_mode?: "full" | "extract" | "summary";
  success?: Success;
  paging?: Paging;
  timeout_ms?: number;
  max_input_bytes?: number;
  max_return_bytes?: number;

  /** Paths in the unshaped reply that a model gets masked, unless the `result_shape` names them. */
  secret_fields?: readonly string[];
  /** With `metadata`, the record has no argument and no reply. */
  audit?: "full" | "metadata";

  permissions?: readonly string[];
  resource_policy?: ResourcePolicy;
  approval?: Approval;
  /** `key` is a path in the operation's arguments: each of its values has a limit of its own. */
  rate_limit?: { per_minute: number; key?: string };

  /** `attempts` includes the first; `delay_ms` is the first pause, and each later one is three times longer. */
  retry?: { attempts?: number; delay_ms?: number };
  /** The upstream tolerates the same request twice. Default: reads only; readers set it for the rest. */
  repeatable?: boolean;
  /** `field` is a path in the operation's arguments. */
  idempotency?: { header: string } | { field: string };
  /** The other tool is given the caller's arguments, as far as it has the same ones. */
  fallback?: { tool: string } | { value: Json };
  polling?: boolean;
  /** A call gives a job id once it has been let through, and goes on without its caller. */
  background?: boolean | Callback;
  redirect?: { keywords: readonly string[]; to: string };
}

declare const types: unique symbol;

/**
 * One operation as a model or a program calls it. The caller's arguments match `input`; `arguments` turns them
 * into the operation's arguments; `binding` puts those on the wire.
 */
export interface Tool<Args = unknown, Result = unknown> extends ToolSettings {
  name: string;
  api: string;
  operation: string;
  operation_id?: string;
  tags?: readonly string[];
  description: string;
  /** The spec's whole text, where `description` is cut from it. */
  details?: string;
  deprecated?: true;
  effect: Effect;
  /** Absent where nothing says what the tool does, which makes it a write. */
  evidence?: Evidence;
  input: ObjectSchema;
  /** The upstream's reply, before shaping. Absent where the spec does not say. */
  output?: Schema;
  arguments?: ArgumentRules;
  choices?: readonly Choice[];
  curation?: Curation;
  auth?: AuthChoices;
  /** Where the spec protects it with OAuth2: the sets of scopes, any one of which is enough. */
  scopes?: readonly (readonly string[])[];
  binding: Binding;
  /** Never set: it carries the types that `reach.call` checks. */
  readonly [types]?: { args: Args; result: Result };
}
