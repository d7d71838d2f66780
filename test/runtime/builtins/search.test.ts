import { describe, expect, test } from "vitest";
import { defineTool } from "../../../runtime/index.js";
import { object, read, setUp, string, write } from "../support.js";

const described = (description, more = {}) => ({ description, ...more });
const list = (properties) => ({ type: "array", items: object(properties) });
const SHOP = [
  read("get_order", { order_id: string }, described("Look up one order's shipping.", { required: ["order_id"] })),
  read("list_orders", {}, described("What was bought lately.", { output: list({ id: string }) })),
  read("get_invoice", {}, described("查询发票信息")),
  read("get_parcel", {}, described("查询物流进度")),
  read("get_menu", {}, described("Le menu du café.")),
  write("create_ticket", { subject: string }, described("Open a support case.", { approval: "confirm" })),
];
const names = (tools) => tools.map(({ name }) => name);
const many = (count) => Array.from({ length: count }, (_, at) => read(`get_thing_${at}`));

describe("search", () => {
  test("lets other work go on while it builds its index, and a second search waits for the whole of it", async () => {
    await (await setUp(SHOP)).reach.search("loads the modules");
    const { reach } = await setUp([...many(400), ...SHOP]);
    let turns = 0;
    let next = setImmediate(function count() {
      turns++;
      next = setImmediate(count);
    });
    const found = await Promise.all([reach.search("ticket"), reach.search("ticket")]);
    clearImmediate(next);
    expect(found.map(names)).toEqual([["create_ticket"], ["create_ticket"]]);
    expect(turns).toBeGreaterThanOrEqual(19);
  });

  test.each([
    ["making new tickets", "create_ticket"],
    ["createTicket", "create_ticket"],
    ["was it shipped?", "get_order"],
    ["invoise", "get_invoice"],
    ["我的物流到哪了", "get_parcel"],
    ["帮我查一下ABC的发票", "get_invoice"],
    ["CAFE", "get_menu"],
    ["list_orders", "list_orders"],
  ])("%s finds %s", async (text, name) => {
    const { reach } = await setUp(SHOP);
    expect((await reach.search(text))[0].name).toBe(name);
  });

  test.each(["", "zzz", "__proto__ constructor", "the ((*"])("%j finds nothing", async (text) => {
    expect(await (await setUp(SHOP)).reach.search(text)).toEqual([]);
  });

  test("a hit brings the tool that produces its id, within the limit", async () => {
    const { reach } = await setUp(SHOP);
    expect(await reach.search("shipping")).toMatchObject([
      { name: "get_order" },
      { name: "list_orders", supplies: [{ tool: "get_order", argument: "order_id" }] },
    ]);
    expect(names(await reach.search("shipping", {}, { producers: false }))).toEqual(["get_order"]);
    expect(names(await reach.search("shipping", {}, { limit: 1 }))).toEqual(["get_order"]);
    await expect(reach.search("shipping", {}, { limit: 0 })).rejects.toThrow("limit must be");
  });

  test("neither a hit nor a producer is beyond the caller's permissions", async () => {
    const tools = SHOP.map((tool) => ({ ...tool, permissions: [tool.name] }));
    const { reach, invoke } = await setUp(tools, { policy: { roles: { clerk: { permissions: ["get_order"] } } } });
    expect(names(await reach.search("orders", { roles: ["clerk"] }))).toEqual(["get_order"]);
    expect(await reach.search("list_orders", {})).toEqual([]);
    expect((await invoke("search_tools", { query: "orders" }, { roles: ["clerk"] })).data).toEqual({
      tools: [{ name: "get_order", description: SHOP[0].description, effect: "read", required: ["order_id"] }],
    });
  });

  test("a deprecated tool says so, and comes after its successor", async () => {
    const { reach } = await setUp([
      read("get_a", {}, described("Rates.", { deprecated: true })),
      read("get_b", {}, described("Rates.")),
    ]);
    expect((await reach.search("rates")).map(({ description }) => description)).toEqual([
      "Rates.",
      "Deprecated. Rates.",
    ]);
  });
});

describe("an everyday request", () => {
  const routed = (name, operation, description, properties = {}, more = {}) => {
    const ids = [...operation.matchAll(/\{(\w+)\}/g)].map(([, id]) => id);
    const input = { ...Object.fromEntries(ids.map((id) => [id, string])), ...properties };
    const make = operation.startsWith("GET") ? read : write;
    return make(name, input, { operation, description, required: ids, ...more });
  };
  const notes = list({ id: string, labels: list({ id: string }) });
  const DESK = [
    routed("list_notes", "GET /notes", "List notes.", {}, { output: notes }),
    routed("create_note", "POST /notes", "Create a note."),
    routed("update_note", "PATCH /notes/{id}", "Edit a note.", { state: { enum: ["open", "closed"] }, pinned: {} }),
    routed("delete_note", "DELETE /notes/{id}", "Delete a note.", {}, { approval: "deny" }),
    routed("create_note_reaction", "POST /notes/{id}/reactions", "Create a reaction to a note, by walrus."),
    routed("delete_label", "DELETE /labels/{id}", "Delete a label."),
    routed("list_repositories", "GET /repositories", "List repositories."),
    routed("list_user_repositories", "GET /user/repositories", "List repositories."),
    routed("get_user", "GET /users/{name}", "Get a user."),
    routed("get_profile", "GET /me", "Get the authenticated user."),
    routed("list_user_keys", "GET /user/keys", "List keys.", {}, { output: list({ id: string }) }),
    routed("delete_user_gpg_key", "DELETE /user/gpg_keys/{id}", "Delete a GPG key."),
  ];

  test.each([
    ["close a note", "update_note"],
    ["pin this note", "update_note"],
    ["could you please add a note", "create_note"],
    ["which notes are there?", "list_notes"],
    ["list repos", "list_repositories"],
    ["list my repos", "list_user_repositories"],
    ["show me the repos", "list_repositories"],
    ["who am I?", "get_profile"],
    ["get rid of a tag", "delete_label"],
    ["列出我的仓库", "list_user_repositories"],
    ["把这个标签删掉", "delete_label"],
    ["我是谁", "get_profile"],
  ])("%s finds %s", async (text, name) => {
    expect((await (await setUp(DESK)).reach.search(text))[0].name).toBe(name);
  });

  test.each([
    ["update_note", ["list_notes"]],
    ["delete_label", []],
    ["delete_user_gpg_key", []],
  ])("the id for %s comes from %j", async (name, sources) => {
    const hits = await (await setUp(DESK)).reach.search(name);
    expect(names(hits.filter(({ supplies }) => supplies?.some(({ tool }) => tool === name)))).toEqual(sources);
  });

  test("for something forbidden is told so, and nothing of the tool", async () => {
    const { invoke } = await setUp(DESK, { allowTool: ({ name }) => name !== "create_note_reaction" });
    const search = async (query) => (await invoke("search_tools", { query })).data;
    const refused = await search("delete a note");
    expect(refused.advice).toContain("one that this caller may not use");
    expect(JSON.stringify(refused)).not.toMatch(/delete.note|delete a note/i);
    expect((await search("add a note")).advice).toBeUndefined();
    expect((await search("walrus")).advice).toContain("Nothing matched");
  });
});

describe("offer", () => {
  test("gives every tool up to 40, and the means to find them above", async () => {
    const few = (await setUp(many(40))).reach;
    expect(names(few.offer())).toEqual([...names(many(40)), "describe_tool", "read_result"]);
    const lots = (await setUp(many(41))).reach;
    expect(names(lots.offer())).toEqual(["search_tools", "call_tool", "describe_tool", "read_result"]);
    expect(names(few.offer({}, { tools: "search" }))).toEqual(names(lots.offer()));
    expect(lots.offer({}, { tools: "all" })).toHaveLength(43);
  });

  test("counts only what the caller may use", async () => {
    const { reach } = await setUp(many(50), { allowTool: ({ name }, { user_id }) => name === user_id });
    expect(names(reach.offer({ user_id: "get_thing_7" }))).toEqual(["get_thing_7", "describe_tool", "read_result"]);
    expect(reach.offer({})).toEqual([]);
  });

  test("call_tool is a read only if all that it can run is", async () => {
    const effectOf = async (tools) => (await setUp(tools)).reach.offer({}, { tools: "search" })[1].effect;
    expect([await effectOf(many(2)), await effectOf(SHOP)]).toEqual(["read", "write"]);
  });

  test("a host's own call_tool is left alone", async () => {
    const { z } = await import("zod");
    const input = z.object({ tool: z.string() });
    const own = defineTool({ name: "call_tool", description: "Ours.", effect: "read", input, run: () => "ours" });
    const { reach, invoke } = await setUp(many(41), { tools: [own] });
    expect(await invoke("call_tool", { tool: "get_thing_1" })).toMatchObject({ data: "ours" });
    expect(reach.offer()).toHaveLength(44);
    expect(() => reach.offer({}, { tools: "search" })).toThrow("Search mode needs the names");
  });
});

describe("call_tool", () => {
  test("is the inner call: one approval, one repeat guard and one record", async () => {
    const { reach, invoke, bodies } = await setUp(SHOP);
    const context = { user_id: "u" };
    const wrapped = { tool: "create_ticket", arguments: { subject: "x" } };
    const { error } = await invoke("call_tool", wrapped, context);
    expect((await invoke("create_ticket", { subject: "x" }, context)).error).toEqual(error);
    await reach.approve(error.approval_id, context);
    const done = await invoke("call_tool", JSON.stringify(wrapped), context);
    expect(await reach.audit.record(done.call_id)).toMatchObject({
      tool: "create_ticket",
      arguments: { subject: "x" },
    });
    expect((await invoke("create_ticket", { subject: "x" }, context)).error.code).toBe("repeated_call");
    expect(bodies()).toEqual(['{"subject":"x"}']);
  });

  test("keeps every digit, and takes arguments as text", async () => {
    const { invoke, bodies } = await setUp([write("add", { n: { type: "integer" } })]);
    await invoke("call_tool", '{"tool":"add","arguments":{"n":9007199254740993}}');
    await invoke("call_tool", { tool: "add", arguments: '{"n":2}' });
    expect(bodies()).toEqual(['{"n":9007199254740993}', '{"n":2}']);
  });

  test.each([
    [{ tool: "wipe" }, "denied"],
    [{ tool: "nothing" }, "unknown_tool"],
    [{ tool: "call_tool", arguments: { tool: "list_orders" } }, "invalid_arguments"],
    [{ tool: "list_orders", context: { roles: ["admin"] } }, "invalid_arguments"],
    [{ tool: ["list_orders"] }, "invalid_arguments"],
    ["{", "invalid_arguments"],
  ])("refuses %j", async (args, code) => {
    const { invoke, requests } = await setUp([...SHOP, write("wipe", {}, { approval: "deny" })]);
    expect((await invoke("call_tool", args)).error.code).toBe(code);
    expect(requests).toEqual([]);
  });
});
