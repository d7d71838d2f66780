import { describe, expect, test } from "vitest";
import { built, connected } from "../../../helpers/project.js";
import { array, integer, object, parameter, reply, shop, string } from "../../specs.js";

const ITEMS = [1, 2, 3, 4, 5];
const NO_WAY = "There is a next page, but no argument of this tool leads to it.";
const items = array(integer);
const query = (name, schema = string) => parameter(name, "query", schema);
const list = (parameters, fields, overrides?, more = {}) =>
  shop(
    { "GET /items": { operationId: "listItems", parameters, responses: reply(object(fields)), ...more } },
    {},
    overrides && `tools: { listItems: { ${overrides} } }`,
  );

/** Follows next_page to its end. `answer` gets each request's query. */
async function walk(specs, answer, args = {}, context = {}) {
  const handler = ({ url }, response) => answer(new URL(url, "http://x").searchParams, response);
  const { invoke, requests } = await connected(specs, { handler });
  const results = [];
  for (let next = args; next && results.length < 10; next = results.at(-1).next_page)
    results.push(await invoke("list_items", next, context));
  return { urls: requests.map(({ url }) => decodeURIComponent(url)), last: results.at(-1), results };
}

describe("a link in the body", () => {
  const byCursor = (link) => (sent) => {
    const start = Number(sent.get("page[cursor]") ?? 0);
    return {
      items: ITEMS.slice(start, start + 2),
      ...link(start < 3 ? `https://elsewhere.invalid/items?page%5Bcursor%5D=${start + 2}` : null),
    };
  };
  const CURSORS = ["/items", "/items?page[cursor]=2", "/items?page[cursor]=4"];

  test.each([
    ["named by an override", { next: string }, (next) => ({ next }), 'paging: { param: "page[cursor]", next: next }'],
    ["named without an argument", { onward: string }, (onward) => ({ onward }), "paging: { next: onward }"],
    ["Django", { next: string, previous: string }, (next) => ({ next })],
    [
      "beside an override that only counts",
      { next: string, previous: string },
      (next) => ({ next }),
      'paging: { param: "page[cursor]" }',
    ],
    ["JSON:API", { links: object({ next: string }) }, (next) => ({ links: { next } })],
    [
      "HAL",
      { _links: object({ next: object({ href: string }) }) },
      (href) => ({ _links: href ? { next: { href } } : {} }),
    ],
    ["Twilio", { meta: object({ next_page_url: string }) }, (next_page_url) => ({ meta: { next_page_url } })],
  ])("%s: the value goes under its wire name, and to the API's own origin", async (_, fields, link, overrides?) => {
    const { urls, last } = await walk(list([query("page[cursor]")], { items, ...fields }, overrides), byCursor(link));
    expect([urls, last.data.items, last.errors]).toEqual([CURSORS, [5], undefined]);
  });

  test.each([
    ["by inference", undefined, { page: { size: 2 } }],
    ["by an override", "paging: { param: page.cursor, next: next }", { page: { size: 2 } }],
    ["beside a pin", "params: { page.size: { value: 2 } }", {}],
  ])("a cursor inside an object goes there, and its other members stay: %s", async (_, overrides, args) => {
    const page = parameter("page", "query", object({ size: integer, cursor: string }), {
      style: "deepObject",
      explode: true,
    });
    const specs = list([page], { items, next: string, previous: string }, overrides);
    const { urls } = await walk(
      specs,
      byCursor((next) => ({ next })),
      args,
    );
    expect(urls.map((url) => url.split(/[?&]/).slice(1).sort())).toEqual([
      ["page[size]=2"],
      ["page[cursor]=2", "page[size]=2"],
      ["page[cursor]=4", "page[size]=2"],
    ]);
  });

  const odata = (key) => (sent) => {
    const start = Number(sent.get("$skiptoken")?.slice(2) ?? 0) + Number(sent.get("$skip") ?? 0);
    return {
      value: ITEMS.slice(start, start + 2),
      [key]: start < 3 ? `http://x/items?$skiptoken=a%2B${start + 2}` : undefined,
    };
  };
  const skip = [query("$skip", integer)];

  test.each([
    ["declared", list(skip, { value: items, "@odata.nextLink": string }), "@odata.nextLink"],
    ["in a reply that is not described", list(skip, undefined), "@odata.nextLink"],
    ["left out of the spec", list(skip, { value: items }), "@odata.nextLink"],
    [
      "named by Azure",
      list(skip, { value: items, more: string }, "", { "x-ms-pageable": { nextLinkName: "more" } }),
      "more",
    ],
    [
      "named by an override",
      list(skip, { value: items, nextLink: string }, "paging: { param: $skip, next: nextLink }"),
      "nextLink",
    ],
  ])("an undeclared $skiptoken takes the place of $skip: %s", async (_, specs, key) => {
    const { urls, last } = await walk(specs, odata(key), { skip: 1 });
    expect([urls, last.data.value]).toEqual([
      ["/items?$skip=1", "/items?$skiptoken=a+3"],
      [4, 5],
    ]);
  });

  test("so does one in a Link header that the spec declares", async () => {
    const responses = { 200: { ...reply(items)[200], headers: { Link: { schema: string } } } };
    const answer = (sent, response) => {
      if (!sent.has("$skiptoken")) response.setHeader("link", '</items?$skiptoken=t>; rel="next"');
      return [1];
    };
    expect((await walk(list([], {}, "", { responses }), answer)).urls).toEqual(["/items", "/items?$skiptoken=t"]);
  });

  const pinned = list(
    [query("tenant"), query("cursor"), query("after")],
    { items, nextLink: string },
    "params: { tenant: { from: context.tenant_id }, after: { hidden: true } }",
  );

  test("it changes no pinned or hidden argument, and adds no other key", async () => {
    const answer = (sent) => ({
      items: [1],
      nextLink: sent.has("cursor") ? null : "/admin?tenant=b&after=9&sudo=root&cursor=c",
    });
    const { urls } = await walk(pinned, answer, {}, { tenant_id: "a" });
    expect(urls).toEqual(["/items?tenant=a", "/items?tenant=a&cursor=c"]);
  });

  test.each(["tenant=b", "sudo=root", "after=9", "After[]=9", "$skiptoken=1&$filter=x", "access_token=x"])(
    "the made-up page_token %s is refused",
    async (page_token) => {
      const { invoke, requests } = await connected(pinned);
      const { error } = await invoke("list_items", { page_token }, { tenant_id: "a" });
      expect([error.message, requests]).toEqual(["page_token: must be copied from next_page as it is.", []]);
    },
  );

  test.each(["/items?ct=abc", "/items/page/2", "/items?after=9"])(
    "%s is not passed off as the end",
    async (nextLink) => {
      const { urls, last } = await walk(pinned, () => ({ items: [1], nextLink }), {}, { tenant_id: "a" });
      expect([urls.length, last.errors]).toEqual([1, [NO_WAY]]);
    },
  );

  test("a tool with a page token of its own gets no second one", async () => {
    const specs = list([query("PageToken")], { items, next_page_uri: string });
    expect(Object.keys((await built(specs)).input("list_items").properties)).toEqual(["PageToken"]);
    const { urls } = await walk(specs, (sent) => ({
      items: [1],
      next_page_uri: sent.size ? null : "/items?PageToken=t",
    }));
    expect(urls).toEqual(["/items", "/items?PageToken=t"]);
  });

  test("a link to the page itself ends the list", async () => {
    const specs = list([query("cursor")], { items, nextLink: string });
    const { urls, last } = await walk(specs, () => ({ items: [], nextLink: "/items?cursor=c" }));
    expect([urls.length, last.errors]).toEqual([2, undefined]);
  });
});

describe("where the overrides hide the argument that turns the page", () => {
  const byMarker = [query("marker"), query("limit", integer)];
  const fields = { items, next_marker: string, total_count: integer };

  test("another that is exposed takes its place", async () => {
    const specs = list([...byMarker, query("offset", integer)], fields, "expose: [offset], result_shape: [items]");
    const { urls } = await walk(specs, (sent) => ({
      items: ITEMS.slice(Number(sent.get("offset"))).slice(0, 3),
      total_count: 5,
    }));
    expect(urls).toEqual(["/items", "/items?offset=3"]);
  });

  test.each([
    ["marker", { items: [1], next_marker: "m" }, [NO_WAY]],
    ["marker", { items: [1], next_marker: "" }, undefined],
    ["offset", { items: [1], total_count: 2 }, [NO_WAY]],
    ["offset", { items: [1, 2], total_count: 2 }, undefined],
  ])("without %s, %j does not pass for the whole unless it is", async (name, sent, errors) => {
    const specs = list(
      [query(name, name === "offset" ? integer : string), query("limit", integer)],
      fields,
      "expose: [limit], result_shape: [items]",
    );
    const { last } = await walk(specs, () => sent);
    expect([last.errors, last.next_page]).toEqual([errors, undefined]);
    expect(Object.keys((await built(specs)).input("list_items").properties)).toEqual(["limit"]);
  });
});

describe("totals", () => {
  const page = (schema = { ...integer, default: 1 }) => query("page", schema);
  const size = query("per_page", integer);
  const numbered =
    (all, first = 1, most = 2) =>
    (sent) => {
      const [number, length] = [Number(sent.get("page") ?? first), Math.min(Number(sent.get("per_page") ?? 2), most)];
      const start = (number - first) * length;
      const totals = { total: all.length, total_pages: Math.ceil(all.length / length), current_page: number };
      return { items: all.slice(start, start + length), ...totals, meta: totals };
    };

  test.each([
    [
      "an override beside a total",
      list([page(integer), size], { items, total: integer }, "paging: { param: page }"),
      ITEMS,
    ],
    ["a full last page", list([page()], { items, total: integer }), [1, 2, 3, 4, 5, 6]],
    ["a count of pages", list([page()], { items, meta: object({ total_pages: integer }) }), ITEMS],
    [
      "an override that names the count",
      list([page()], { items, total_pages: {} }, "paging: { param: page, pages: total_pages }"),
      ITEMS,
    ],
    ["pages from 0", list([page({ ...integer, default: 0 })], { items, total_pages: integer }), ITEMS, 0],
    ["a size that the upstream cuts down", list([page(), size], { items, total: integer }), ITEMS, 1, { per_page: 3 }],
  ])("%s gives every page, and no more", async (_, specs, all, first = 1, args = {}) => {
    const { results } = await walk(specs, numbered(all, first), args);
    expect([results.length, results.flatMap(({ data }) => data.items)]).toEqual([3, all]);
  });

  test("an offset stops at the total", async () => {
    const answer = (sent) => ({ items: ITEMS.slice(Number(sent.get("offset"))).slice(0, 2), totalCount: 5 });
    const { urls } = await walk(list([query("offset", integer)], { items, totalCount: integer }), answer);
    expect(urls).toEqual(["/items", "/items?offset=2", "/items?offset=4"]);
  });

  test("the reply's own page number says where counting starts", async () => {
    const specs = list([page(integer)], { items, total_pages: integer, current_page: integer });
    const { results } = await walk(specs, numbered(ITEMS, 0));
    expect(results.flatMap(({ data }) => data.items)).toEqual(ITEMS);
  });

  test("a Link header has the last word", async () => {
    const answer = (_, response) => {
      response.setHeader("link", '</items?page=1>; rel="first"');
      return { items: [1], total: 5000 };
    };
    expect((await walk(list([page()], { items, total: integer }), answer, { page: 9 })).urls).toHaveLength(1);
  });

  test.each([
    ["the first page's number is not known", list([page(integer)], { items, total: integer })],
    ["there are two lists", list([page()], { items, others: items, total: integer })],
    ["there is no total", list([page()], { items })],
  ])("nothing is inferred where %s", async (_, specs) => {
    expect((await built(specs)).tool("list_items").paging).toBeUndefined();
  });
});
