import { callerPath } from "../../runtime/contract/argument-rules.js";
import type { Paging, SchemaTable, Tool } from "../../runtime/contract/index.js";
import { isOffset, onlyTellsOfMore } from "../../runtime/contract/paging.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { formatPath, parsePath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import { inferHttpPaging, isPageToken, linkPath, totalsOf } from "../model/paging.js";
import type { Operation } from "../readers/reader.js";
import { claim, defined, isEmpty } from "../support/util.js";
import type { ArgumentPaths } from "./argument-path.js";
import type { Arguments } from "./arguments.js";
import { checkReplyPaths } from "./result.js";

/** An offset goes up by the length of a list, so it must be clear which. */
function checkCountable(operation: Operation, table: SchemaTable, scope: Scope): void {
  const reply = placeOf(operation.tool.output ?? {}, table);
  const lists = [...reply.fields].filter((name) => reply.child(name).has("array"));
  if (lists.length > 1) scope.stale(`Say with "more" which list the offset counts: ${lists.join(" or ")}.`);
}

/** The `paging` of the overrides, with the caller's name for its argument. */
export function readPaging(
  { param, ...reply }: Paging,
  scope: Scope,
  paths: ArgumentPaths,
  rewritten: Arguments,
): Paging | undefined {
  const { operation, table } = paths;
  checkReplyPaths(reply, operation, table, scope);
  if (param === undefined) {
    if (reply.next !== undefined && operation.tool.binding.protocol === "http") return reply;
    return scope.error('Give "param". Only an HTTP tool whose "next" is a link can do without.');
  }
  const path = paths.findByAnyName(param, scope.at("param"));
  const shown = path && callerPath(path, rewritten);
  if (reply.next === undefined && reply.more === undefined && isOffset(param)) checkCountable(operation, table, scope);
  if (path && !shown) scope.at("param").stale(`"${param}" is hidden from the caller, who needs it to turn the page.`);
  if (!shown) return undefined;
  const { input, output = {} } = operation.tool;
  const place = placeOf(output, table);
  // A link knows the last page better than any count does.
  const next =
    reply.next ?? (operation.tool.binding.protocol === "http" && isEmpty(reply) ? linkPath(place) : undefined);
  const totals = next === undefined ? totalsOf(String(path?.at(-1)), input, place) : {};
  return withSizeParam({ param: shown, next, ...totals, ...reply }, rewritten);
}

function withSizeParam(paging: Paging, rewritten: Arguments): Paging {
  return defined({ ...paging, size_param: paging.size_param && callerPath([paging.size_param], rewritten) });
}

/**
 * The paging that a reader inferred. If the overrides have hidden its argument, another way is sought among the rest.
 * Without one, it keeps only what shows that there is more, so that a first page does not pass for the whole.
 */
export function keptPaging(base: Operation["tool"], rewritten: Arguments, table: SchemaTable): Paging | undefined {
  const { paging: inferred, binding, input, output } = base;
  const shownAs = (param: string) => callerPath(parsePath(param), rewritten);
  const usable = (paging: Paging | undefined) => {
    if (paging?.param === undefined) return paging;
    const param = shownAs(paging.param);
    return param ? withSizeParam({ ...paging, param }, rewritten) : undefined;
  };
  const kept = usable(inferred);
  if (kept || inferred === undefined) return kept;
  const shown = Object.entries(input.properties).filter(([name]) => shownAs(formatPath([name])));
  const other =
    binding.protocol === "http"
      ? inferHttpPaging({ ...input, properties: Object.fromEntries(shown) }, binding.parameters, output, table)
      : undefined;
  const { next, more = next, total, pages } = inferred;
  return usable(other) ?? defined({ more, total, pages });
}

/** A tool that pages by links gets an argument for what they hold and the spec does not declare, such as `$skiptoken`. */
export function withPositionArgument(tool: Tool, operation: Operation, table: SchemaTable): Tool {
  const { paging, binding, input, output = {} } = tool;
  if (paging === undefined || binding.protocol !== "http" || onlyTellsOfMore(paging)) return tool;
  const next = paging.next === undefined ? [] : parsePath(paging.next);
  const isLink =
    paging.param === undefined ||
    /(link|ur[il]|href)$/i.test(String(next.at(-1))) ||
    formatPath(next) === linkPath(placeOf(output, table));
  // A model could not tell a second token from the spec's own.
  if (!isLink || Object.keys(input.properties).some(isPageToken)) return tool;
  const taken = [input, operation.tool.input].flatMap(({ properties }) => Object.keys(properties));
  const name = claim(new Set(taken), "page_token", "_");
  const schema = { type: "string", description: "Only as next_page gives it." } as const;
  return {
    ...tool,
    input: { ...input, properties: { ...input.properties, [name]: schema } },
    binding: { ...binding, parameters: { ...binding.parameters, [name]: { in: "querystring", position: true } } },
  };
}
