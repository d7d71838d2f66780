import type { HttpBinding } from "../../contract/bindings/http.js";
import type { Tool } from "../../contract/index.js";
import { isPositionKey } from "../../contract/paging.js";
import type { Answer, Request, Secrets } from "../../contract/transport.js";
import { DELIMITERS } from "../../net/encoding/styles.js";
import { splitTarget } from "../../net/query.js";
import { isRecord, own, setOwn } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { scrub } from "../../util/scrub.js";
import { stepsOf } from "../../util/steps.js";

/** The request that a reply answers. */
interface Sent {
  tool: Tool;
  binding: HttpBinding;
  /** Its path and query. */
  target: string;
  args: Request["args"];
  secrets: Secrets;
}

const ADDRESS = /^https?:\/\/|^[^\s?]*\?[^=]+=/i;
const LINK = /<([^<>]*)>((?:"[^"]*"|[^<"])*)/g;
const PARAMETER = /;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^\s;,]*))/g;

/** The target of a Link header's link with one of these relations (RFC 8288). */
function linkIn(header: string, relations: readonly string[]): string | undefined {
  for (const [, target, parameters = ""] of header.matchAll(LINK)) {
    const rel = [...parameters.matchAll(PARAMETER)].find(([, name]) => name?.toLowerCase() === "rel");
    const words = (rel?.[2] ?? rel?.[3] ?? "").toLowerCase().split(/\s+/);
    if (words.some((word) => relations.includes(word))) return target;
  }
  return undefined;
}

/** What a reply's links say of the next page. Only a link's query is read: its address is never called. */
export function nextByLink(data: unknown, linkHeader: string, sent: Sent): Answer["next"] {
  const { paging } = sent.tool;
  const inBody = paging?.next === undefined ? undefined : readPath(data, stepsOf(paging.next));
  if (inBody === undefined) {
    const link = linkIn(linkHeader, ["next"]);
    if (link === undefined) return linkIn(linkHeader, ["prev", "first", "last"]) === undefined ? undefined : null;
    const changes = changedArguments(link, sent);
    // A page that counts up can be reached without the link.
    return Object.keys(changes).length === 0 && paging?.param && !paging.next ? undefined : changes;
  }
  const link = isRecord(inBody) ? inBody.href : inBody;
  if (typeof link !== "string" || link === "") return undefined;
  const isLink = paging?.param === undefined || (ADDRESS.test(link) && isFilledByLink(paging.param, sent));
  if (!isLink) return undefined;
  // Some APIs end with a link to the page itself.
  return splitTarget(link).query !== "" && isSameQuery(link, sent.target) ? null : changedArguments(link, sent);
}

/** An argument outside the query, or one such as `next_url`, takes the reply's value as it is. */
function isFilledByLink(callerName: string, { tool, binding }: Sent): boolean {
  return Object.entries(binding.parameters ?? {}).some(
    ([argument, parameter]) =>
      (own(tool.arguments, argument)?.name ?? argument) ===
        (parameter.style === "deepObject" ? stepsOf(callerName)[0] : callerName) &&
      parameter.in === "query" &&
      !/(link|ur[il])$/i.test(parameter.name ?? argument),
  );
}

const queryOf = (target: string): URLSearchParams => new URLSearchParams(splitTarget(target.replace(/#.*/s, "")).query);

function isSameQuery(link: string, target: string): boolean {
  const [after, before] = [link, target].map((one) => [...queryOf(one)].map(String).sort().join("&"));
  const lastSegment = (one: string) => splitTarget(one).path.split("/").at(-1);
  return after === before && lastSegment(link) === lastSegment(target);
}

/** Those of an object that is written as `page[cursor]=…&page[size]=…`. */
function changedMembers(name: string, before: URLSearchParams, after: URLSearchParams): [string, string][] {
  return [...after].flatMap(([key, value]): [string, string][] => {
    const member = key.startsWith(name) ? /^\[([^[\]]+)\]$/.exec(key.slice(name.length))?.[1] : undefined;
    return member === undefined || before.getAll(key).includes(value) ? [] : [[member, value]];
  });
}

/** The arguments that differ between the request and a link. */
function changedArguments(link: string, { binding, target, args, secrets }: Sent): NonNullable<Answer["next"]> {
  const [before, after] = [queryOf(target), queryOf(link)];
  for (const [name, value] of [...after]) {
    if (Object.hasOwn(secrets.query, name) || scrub(value, secrets) !== value) after.delete(name);
  }
  const parameters = Object.entries(binding.parameters ?? {});
  const declared = new Set(parameters.flatMap(([argument, one]) => (one.in === "query" ? (one.name ?? argument) : [])));
  const isDeclared = (key: string): boolean =>
    declared.has(key) ||
    parameters.some(([argument, { name = argument, style }]) => style === "deepObject" && key.startsWith(`${name}[`));
  const next: Record<string, string | string[] | Record<string, string> | null> = {};
  // With `$skip` left beside the link's `$skiptoken`, the upstream would skip those items again.
  const outdated: string[] = [];
  let movesOn = false;

  for (const [argument, parameter] of parameters) {
    const { name = argument, style = "form", explode = style === "form" } = parameter;
    if (parameter.position) {
      const pairs = [...after].filter(([key]) => isPositionKey(key) && !isDeclared(key));
      const query = String(new URLSearchParams(pairs)).replace(/^%24/, () => "$");
      if (query === "") outdated.push(argument);
      else if (query !== own(args, argument)) setOwn(next, argument, query);
      movesOn ||= query !== "";
    }
    if (parameter.in !== "query") continue;
    if (style === "deepObject") {
      const members = changedMembers(name, before, after);
      if (members.length > 0) setOwn(next, argument, Object.fromEntries(members));
      movesOn ||= members.some(([key]) => isPositionKey(`${name}[${key}]`));
      continue;
    }
    const values = after.getAll(name);
    const [first] = values;
    if (first === undefined && isPositionKey(name) && !/before|max|since|^start$/i.test(name)) outdated.push(argument);
    if (first === undefined || String(values) === String(before.getAll(name))) continue;
    movesOn ||= isPositionKey(name);
    if (values.length > 1) setOwn(next, argument, values);
    else if (!Array.isArray(own(args, argument))) setOwn(next, argument, first);
    else setOwn(next, argument, explode ? values : first.split(DELIMITERS[style] ?? ","));
  }
  if (movesOn) for (const argument of outdated) if (own(args, argument) !== undefined) setOwn(next, argument, null);
  return next;
}
