import type { Context } from "../contract/context.js";
import type { Approval, Effect, Evidence, ObjectSchema, Tool } from "../contract/index.js";
import { CALL_TOOL, RUN_SCRIPT, SEARCH_TOOLS } from "../contract/names.js";
import { foldSchema } from "../contract/schema/fold.js";
import { withoutRemarks } from "../contract/schema/remarks.js";
import type { Standalone } from "../contract/schema/standalone.js";
import { listOf } from "../util/text.js";
import type { ToolMode } from "./options.js";
import { type Access, accessTo, approvalOf } from "./policy/access.js";
import type { Entry } from "./registry.js";
import type { Services } from "./services.js";

/** A tool as a model is offered it. */
export interface ListedTool {
  name: string;
  api: string;
  operation: string;
  description: string;
  effect: Effect;
  evidence?: Evidence;
  approval: Approval;
  /** The upstream tolerates the same write twice. */
  repeatable?: true;
  deprecated?: true;
  builtin?: true;
  /** Self-contained, and folded to the tool's `max_input_bytes`. It is worked out when first read. */
  readonly input: Standalone<ObjectSchema>;
}

export interface ListOptions {
  /** Also the tools that the caller may not use. */
  all?: boolean;
  /** Also the built-in tools, which a model needs for folded inputs and cut results. */
  builtins?: boolean;
}

export interface OfferOptions {
  /** Every usable tool, or only the built-in ones that search and call them. Default: `search` above 40 tools. */
  tools?: ToolMode;
}

const MAX_TOOLS_AT_ONCE = 40;
const STRICTEST_FIRST = ["destructive", "write", "read"] as const;

/** One decision for listings and for calls, so that they cannot disagree. */
export function accessFor(services: Services, { tool, builtin, policy }: Entry, context: Context): Access {
  const access = accessTo(tool, policy, context);
  const { allowTool } = services.options;
  if (!access.allowed || builtin || allowTool === undefined) return access;
  try {
    if (allowTool(tool, context) === true) return access;
  } catch (error) {
    services.report(error);
  }
  return { allowed: false, rule: "host:allowTool", why: "the host does not offer it to this caller" };
}

export function usableEntries(services: Services, context: Context): Entry[] {
  return services.registry.all().filter((entry) => accessFor(services, entry, context).allowed);
}

export function listTools(services: Services, context: Context, options: ListOptions): ListedTool[] {
  const entries = options.all ? services.registry.all() : usableEntries(services, context);
  return entries
    .filter((entry) => !entry.builtin || (options.builtins && (options.all || !isOnDemand(entry))))
    .map(listed);
}

const isOnDemand = ({ builtin, tool }: Entry): boolean =>
  builtin && [SEARCH_TOOLS, CALL_TOOL, RUN_SCRIPT].includes(tool.name);

export function offerTools(services: Services, context: Context, options: OfferOptions): ListedTool[] {
  const usable = usableEntries(services, context);
  const tools = usable.filter(({ builtin }) => !builtin);
  if (tools.length === 0) return [];
  const [finder, runner] = [SEARCH_TOOLS, CALL_TOOL].map(
    (name) => usable.filter((entry) => entry.builtin && entry.tool.name === name).map(listed)[0],
  );
  const helpers = usable.filter((entry) => entry.builtin && !isOnDemand(entry)).map(listed);
  const mode = options.tools ?? (runner && tools.length > MAX_TOOLS_AT_ONCE ? "search" : "all");
  if (mode === "all") return [...tools.map(listed), ...helpers];
  if (!finder || !runner) {
    throw new TypeError(`Search mode needs the names ${SEARCH_TOOLS} and ${CALL_TOOL}. Rename the tool that has one.`);
  }
  finder.description += ` It covers ${listOf([...new Set(tools.map(({ api }) => api.name))], "and", 12)}.`;
  // A client that trusts reads must not take a write for one.
  runner.effect = STRICTEST_FIRST.find((effect) => tools.some(({ tool }) => tool.effect === effect)) ?? "write";
  return [finder, runner, ...helpers];
}

/** The description that a model reads. */
export const descriptionOf = ({ description, deprecated }: Tool): string =>
  deprecated && !/^\W*deprecated\b/i.test(description) ? `Deprecated. ${description}` : description;

export function listed({ tool, api, input, builtin }: Entry): ListedTool {
  let folded: Standalone<ObjectSchema> | undefined;
  return {
    name: tool.name,
    api: tool.api,
    operation: tool.operation,
    description: descriptionOf(tool),
    effect: tool.effect,
    ...(tool.evidence && { evidence: tool.evidence }),
    approval: approvalOf(tool),
    ...(tool.repeatable && tool.effect !== "read" && { repeatable: true }),
    ...(tool.deprecated && { deprecated: true }),
    ...(builtin && { builtin }),
    get input() {
      folded ??= foldSchema(withoutRemarks(input), api.schemas, tool.max_input_bytes);
      return folded;
    },
  };
}
