import { expect, test } from "vitest";
import { read, setUp, string, write } from "../support.js";

const issues = Array.from({ length: 300 }, (_, number) => ({
  number,
  body: "text ".repeat(60),
  user: number === 1 ? null : { login: `u${number}`, password: "hunter2-secret" },
  labels: [{ id: 1, name: "bug" }],
}));
const ann = { user_id: "ann", session_id: "s" };

async function world(reply: unknown, more = {}) {
  const tools = [read("list", {}, more), write("add", { note: string })];
  const { invoke, ...rest } = await setUp(tools, { handler: () => reply });
  const call = (select, tool = "list") => invoke("call_tool", { tool, select }, ann);
  return { call, readOn: (args) => invoke("read_result", args, ann), ...rest };
}

test.each([
  [
    ["number", "user.login"],
    [
      { number: 0, user: { login: "u0" } },
      { number: 1, user: null },
    ],
  ],
  [["[].labels[].name"], [{ labels: [{ name: "bug" }] }, { labels: [{ name: "bug" }] }]],
  [["[1].number"], [{ number: 1 }]],
  ['["number"]', [{ number: 0 }, { number: 1 }]],
  [["user.password"], [{ user: { password: "[masked]" } }, { user: null }]],
])("select %j keeps each value in its place", async (select, data) => {
  const { call } = await world(issues.slice(0, 2));
  expect(await call(select)).toEqual({ ok: true, data, call_id: expect.any(String) });
});

test("select comes after the tool's shape, and says what is not there", async () => {
  const { call } = await world(issues.slice(0, 1), { result_shape: { id: "number", by: "user.login" } });
  expect(await call(["id", "body"])).toMatchObject({
    data: [{ id: 0 }],
    errors: ["select: the result has nothing at body. Its fields are id and by."],
  });
});

test("a bad select sends nothing", async () => {
  const { call, requests } = await world({});
  expect((await call(["a..b"], "add")).error.message).toMatch(/^select: "a..b" is not a path/);
  expect((await call([{}], "add")).error.code).toBe("invalid_arguments");
  expect(requests).toEqual([]);
});

test("a truncated list names its fields, and read_result selects from the root or from its path", async () => {
  const { call, readOn } = await world({ total: 300, items: issues });
  const { truncated, call_id } = await call(undefined);
  expect(truncated.fields).toEqual(["items[].number", "items[].body", "items[].user", "items[].labels"]);
  expect(truncated.message).toContain("also give select");
  for (const select of [["items[].number"], ["number"]]) {
    const { data } = await readOn({ call_id, path: "items", offset: 10, select });
    expect(data.value).toEqual(issues.slice(10).map(({ number }) => ({ number })));
  }
  // Another selection of the same read is no repeat.
  expect((await call(["total"])).data).toEqual({ total: 300 });
});

test("the rest of a selected result is selected too", async () => {
  const { call, readOn } = await world(issues);
  const { call_id, truncated } = await call(["body"]);
  const { data } = await readOn({ call_id, offset: truncated.cuts[0].kept });
  expect(data.value[0]).toEqual({ body: issues[0].body });
});

test("a host's own select that is no path stops a write before it is sent", async () => {
  const { reach, requests } = await setUp([write("put")]);
  const result = await reach.invoke({ tool_name: "put", select: ["a["] });
  expect([result.ok, requests]).toEqual([false, []]);
});
