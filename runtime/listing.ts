import type { Context } from "./context.js";
import type { Approval, Effect, ObjectSchema } from "./contract/index.js";
import { type Access, accessTo, approvalOf } from "./policy/access.js";
import type { Entry } from "./registry.js";
import { foldSchema } from "./schema/fold.js";
import type { Standalone } from "./schema/standalone.js";
import type { Services } from "./services.js";

/** A tool as a model is offered it. */
export interface ListedTool {
  name: string;
  api: string;
  operation: string;
  description: string;
  effect: Effect;
  approval: Approval;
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

/** One decision for listings and for calls, so that they cannot disagree. */
export function accessFor(services: Services, { tool, builtin }: Entry, context: Context): Access {
  const access = accessTo(tool, services.policy, context);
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
  return entries.filter(({ builtin }) => options.builtins || !builtin).map(listed);
}

function listed({ tool, api, input, builtin }: Entry): ListedTool {
  let folded: Standalone<ObjectSchema> | undefined;
  return {
    name: tool.name,
    api: tool.api,
    operation: tool.operation,
    description: tool.description,
    effect: tool.effect,
    approval: approvalOf(tool),
    ...(tool.deprecated && { deprecated: true }),
    ...(builtin && { builtin }),
    get input() {
      folded ??= foldSchema(input, api.schemas, tool.max_input_bytes);
      return folded;
    },
  };
}
