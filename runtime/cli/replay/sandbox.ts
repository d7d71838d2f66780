import type { Tool } from "../../contract/index.js";
import type { Reply } from "../../contract/transport.js";
import { type CodeTool, isCodeTool, ToolError } from "../../core/code/define.js";
import type { ReachOptions } from "../../core/options.js";
import { approvalOf } from "../../core/policy/access.js";
import { createReach, type Reach } from "../../reach.js";

/** Answers in place of the upstream. `args` are the operation's. */
export type StandIn = (tool: Tool, args: Readonly<Record<string, unknown>>) => Reply;

/**
 * A Reach with the same tools and rules that can touch nothing: it has no transport, credential or hook that sends,
 * runs no tool's code, and keeps a store of its own in memory. Nobody is asked to approve, and nothing waits.
 * Only the embedding model stays, so that a search finds what it would.
 */
export function openSandbox(real: ReachOptions, standIn: StandIn, adapt = (tool: Tool) => tool): Reach {
  const isolate = (given: Tool): Tool => {
    const { auth, rate_limit, ...rest } = adapt(given);
    const tool: Tool = { ...rest, approval: approvalOf(given) === "deny" ? "deny" : "none", retry: { attempts: 1 } };
    return isCodeTool(tool) ? withoutCode(tool, standIn) : tool;
  };
  const { catalog, tools, authorize, allowTool, onError, embed } = real;
  return createReach({
    catalog: catalog && {
      apis: catalog.apis.map(({ auth, ...api }) => api),
      tools: catalog.tools.map(isolate),
      policy: { roles: catalog.policy.roles },
    },
    tools: tools?.map(isolate),
    ...{ authorize, allowTool, onError, embed },
    env: {},
    store: ":memory:",
    transport: { prepare: (request) => async () => standIn(request.tool, request.args), async close() {} },
  });
}

const withoutCode = (tool: CodeTool, standIn: StandIn): CodeTool => ({
  ...tool,
  async bind(args) {
    // This only validates.
    await tool.bind(args);
    return () => {
      const reply = standIn(tool, args);
      if (reply.ok) return reply.data;
      throw reply.applied === "no"
        ? new ToolError(reply.message, { retryable: reply.transient })
        : new Error(reply.message);
    };
  },
});

export const toolsByName = ({ catalog, tools = [] }: ReachOptions): Map<string, Tool> =>
  new Map([...(catalog?.tools ?? []), ...tools].map((tool) => [tool.name, tool]));

/** Without those whose name a spec has taken for a tool of its own. */
export const builtinNames = (reach: Reach): string[] =>
  reach.list({}, { all: true, builtins: true }).flatMap(({ name, builtin }) => (builtin ? name : []));
