import type { HttpBinding, HttpParameter } from "../../contract/bindings/http.js";
import type { Api, Tool } from "../../contract/index.js";
import { isPositionKey } from "../../contract/paging.js";
import { baseUrlOf } from "../../net/base-url.js";
import { compileBody, FORM_TYPE, fieldsIn } from "../../net/encoding/body.js";
import { encodeForm } from "../../net/encoding/form.js";
import {
  contentOf,
  type Escape,
  expand,
  forArgument,
  type Place,
  pairsOf,
  percentEncode,
  percentEncodeExcept,
  refuse,
  reserving,
} from "../../net/encoding/styles.js";
import type { Hop } from "../../net/exchange.js";
import {
  essenceOf,
  FRAMING_HEADERS,
  fixedHeadersOf,
  isCookieText,
  isHeaderText,
  isJsonType,
  isToken,
} from "../../net/headers.js";
import { joinPairs, joinTarget, type Pair, splitTarget } from "../../net/query.js";
import { isRecord, own } from "../../util/json.js";
import { compileRoute } from "./route.js";

/** A request while its parameters are added. */
interface Draft {
  query: string[];
  headers: Map<string, string>;
  cookies: Pair[];
}

type Writer = (value: unknown, draft: Draft) => void;

const headerText: Escape = (text) =>
  isHeaderText(text)
    ? text
    : refuse("is sent as a header, so it cannot hold line breaks, control characters or characters beyond Latin-1.");

const cookieText: Escape = (text) =>
  isCookieText(text) ? text : refuse('is sent as a cookie, so it can hold only printable Latin-1 text without ";".');

const keepQuerySyntax = percentEncodeExcept(":/?@$,&=+");

/** Does all that does not depend on a call's arguments, and gives the function that does the rest. Both throw Refusals. */
export function compileRequest(
  tool: Tool,
  binding: HttpBinding,
  api: Api,
  url: string | undefined,
): (args: Readonly<Record<string, unknown>>) => Hop {
  const base = baseUrlOf(api, url, binding.server);
  const { origin } = base;
  const basePath = base.pathname.replace(/\/+$/, "");
  const baseQuery = base.search.slice(1);
  const method = binding.method.toUpperCase();
  const fixedHeaders = fixedHeadersOf(api);
  const fixedQuery = new URLSearchParams(`${baseQuery}&${splitTarget(binding.path).query}`);
  const parameters = Object.entries(binding.parameters ?? {}).map(([argument, parameter]) => {
    return { ...parameter, argument, name: parameter.name ?? argument };
  });

  /** What else goes by a name in the query, or among the cookies. */
  const namesIn = (place: "query" | "cookie", except?: string): string[] => [
    ...parameters.filter((other) => other.in === place && other.argument !== except).map(({ name }) => name),
    ...Object.values(api.credentials ?? {}).flatMap((each) => (each.type === "token" && each[place]) || []),
    ...(place === "query" ? fixedQuery.keys() : (fixedHeaders.get("cookie")?.match(/[^\s;=]+(?==)/g) ?? [])),
  ];
  const writers = parameters.flatMap((parameter) => {
    if (parameter.in === "path") return [];
    const { argument, name } = parameter;
    if (parameter.position) return { argument, write: positionWriter(namesIn("query")) };
    let reserved: Place["claim"] | undefined;
    const claim: Place["claim"] = (key) => {
      reserved ??= reserving(namesIn(parameter.in === "cookie" ? "cookie" : "query", argument));
      reserved(key);
    };
    const fixed = parameter.in === "query" ? fixedQuery.get(name) : null;
    const write = fixed === null ? writerOf(parameter, claim, tool.effect !== "read") : onlyAccepting(fixed);
    return { argument, write };
  });
  const route = compileRoute(binding);
  const payloadOf = compileBody(binding, namesIn("query"));

  return (args) => {
    const { path, query } = route(args);
    const headers = new Map([["accept", binding.accept ?? "application/json"]]);
    const draft: Draft = { query: [baseQuery, query], headers, cookies: [] };
    for (const { argument, write } of writers) {
      const value = own(args, argument);
      if (value !== undefined && value !== null) forArgument(argument, () => write(value, draft));
    }
    for (const [name, value] of fixedHeaders) headers.set(name, value);
    if (draft.cookies.length > 0) {
      headers.set("cookie", [headers.get("cookie"), joinPairs(draft.cookies, "; ")].filter(Boolean).join("; "));
    }
    const payload = payloadOf(args);
    // A fixed Content-Type may name the API's own kind of JSON, but may not mislabel a form or a file.
    const fixedType = fixedHeaders.get("content-type");
    if (payload && !(fixedType && [fixedType, payload.contentType].map(essenceOf).every(isJsonType))) {
      headers.set("content-type", payload.contentType);
    }
    return { method, origin, path: joinTarget(basePath + path || "/", ...draft.query), headers, body: payload?.body };
  };
}

/** For a parameter that the base URL or the path already sets. */
function onlyAccepting(fixed: string): Writer {
  return (value) => {
    if (String(value) !== fixed) refuse("is fixed by the API's URL. Leave it out.");
  };
}

function writerOf(
  parameter: HttpParameter & { name: string; argument: string },
  claim: Place["claim"],
  isWrite: boolean,
): Writer {
  const { name } = parameter;
  if (parameter.in === "querystring") return (value, draft) => draft.query.push(wholeQuery(value, parameter, claim));
  if (parameter.in === "query") {
    return (value, draft) => {
      const pairs = pairsOf(name, value, parameter, { safe: percentEncode, claim });
      // "Delete these: none" must not arrive as "delete", with no filter at all.
      if (isWrite && pairs.length === 0 && Array.isArray(value)) {
        refuse("is an empty list, which the API would read as not given. Give an item, or leave it out.");
      }
      draft.query.push(joinPairs(pairs));
    };
  }
  if (parameter.in === "cookie") {
    const claimCookie = (key: string): void =>
      isToken(key) ? claim(key) : refuse(`has the key ${JSON.stringify(key)}, which cannot name a cookie.`);
    const place = { safe: parameter.style === "cookie" ? cookieText : percentEncode, claim: claimCookie };
    return (value, draft) => {
      draft.cookies = draft.cookies.concat(pairsOf(name, value, parameter, place));
    };
  }
  const header = name.toLowerCase();
  if (FRAMING_HEADERS.has(header)) return () => {};
  if (header === "host" || !isToken(header)) return () => refuse("cannot be sent as a header. Leave it out.");
  // JSON can spell any character in ASCII.
  const safe: Escape = isJsonType(essenceOf(parameter.content_type ?? ""))
    ? (json) => json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    : headerText;
  return (value, draft) => draft.headers.set(header, expand(name, value, parameter, safe));
}

/** `in: querystring`: the one value is the whole query. */
function wholeQuery(value: unknown, parameter: HttpParameter & { argument: string }, claim: Place["claim"]): string {
  const { content_type = FORM_TYPE, argument } = parameter;
  if (essenceOf(content_type) !== FORM_TYPE) return percentEncode(contentOf(value, content_type));
  const query = isRecord(value)
    ? encodeForm(fieldsIn(value, argument), undefined, () => claim)
    : keepQuerySyntax(contentOf(value, content_type).replace(/^\?/, ""));
  for (const key of new URLSearchParams(query).keys()) claim(key);
  return query;
}

/** A caller can make this value up, so it may say where a page starts and nothing else. */
function positionWriter(otherNames: readonly string[]): Writer {
  // Servers may take `Page`, `$page` and `page[]` for `page`.
  const fold = (key: string): string => key.toLowerCase().replace(/[^a-z\d]/g, "");
  const taken = new Set(otherNames.map(fold));
  return (value, draft) => {
    const pairs = [...new URLSearchParams(String(value))];
    if (pairs.some(([key]) => !isPositionKey(key) || taken.has(fold(key))))
      refuse("must be copied from next_page as it is.");
    draft.query.push(joinPairs(pairs.map(([key, text]) => [percentEncode(key), percentEncode(text)])));
  };
}
