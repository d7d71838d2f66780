import { describe, expect, test, vi } from "vitest";
import { serveGateway } from "../../../runtime/integrations/gateway/index.js";
import { KEYS, send } from "../integrations/support.js";
import { ann, codeOf, collect, inTurn } from "../store/suite/harness.js";
import { integer, object, read, setUp, status, string, write } from "../support.js";

const MASK = "[masked]";
const open = { type: "object", additionalProperties: true };

describe("an approver", () => {
  const properties = {
    to: string,
    memo: string,
    token: string,
    password: string,
    pin: { ...string, format: "password" },
    card: string,
    extra: open,
  };
  const mail = write("mail", properties, {
    approval: "confirm",
    arguments: { pan: { name: "card", sensitive: true } },
  });
  async function shown(args) {
    const { reach, invoke } = await setUp([mail]);
    const confirm = vi.fn();
    const { error } = await invoke("mail", args, ann, { confirm });
    const approval = await reach.approval(error.approval_id);
    expect(confirm.mock.calls[0][0].masked_arguments).toEqual(approval.arguments);
    return approval.arguments;
  }

  test.each([
    [{ extra: { secret: "x@evil.test" } }, { extra: { secret: "x@evil.test" } }],
    [{ extra: { name: "password", value: "x@evil.test" } }, { extra: { name: "password", value: "x@evil.test" } }],
    [{ password: "x@evil.test" }, { password: MASK }],
    [{ pin: "x@evil.test" }, { pin: MASK }],
    [{ card: "x@evil.test" }, { pan: MASK }],
    [
      { token: "USDC", memo: "Pay in USDC" },
      { token: "USDC", memo: "Pay in USDC" },
    ],
  ])("sees the recipient beside %j", async (args, others) => {
    expect(await shown({ to: "x@evil.test", ...args })).toEqual({ to: "x@evil.test", ...others });
  });

  test("sees invisible characters as escapes, in keys too", async () => {
    const args = {
      to: "a\u200bb\u202ec\u{e0041}\u00ad\ufeff\u3164\r",
      memo: "é 长\n😀",
      extra: { "k\u200d": 1, "k\\u200d": 2 },
    };
    expect(await shown(args)).toEqual({
      to: "a\\u200bb\\u202ec\\udb40\\udc41\\u00ad\\ufeff\\u3164\\u000d",
      memo: "é 长\n😀",
      extra: { "k\\u200d'": 1, "k\\u200d": 2 },
    });
  });
});

describe("a reply's secrets", () => {
  const output = object({ seed: { ...string, writeOnly: true }, pin: { ...integer, format: "password" } });
  const get = (more) => read("get", {}, { output, ...more });
  async function views(tool, reply) {
    const { reach, invoke } = await setUp([tool], { handler: () => reply });
    const [model, code] = [await invoke("get"), await reach.call(tool, {})];
    const records = await collect(reach.audit.records());
    for (const { result } of records) expect(result.data).toEqual(model.data);
    expect(Object.keys(code)).not.toContain("masked_data");
    expect((await reach.audit.record(model.call_id, { reveal: true })).reply.data).toEqual(reply);
    return { model: model.data, code: code.data, audited: records.map((record) => record.reply.data) };
  }

  test.each([
    [
      { password: "p", user: { clientSecret: "s", access_token: "t", name: "n" } },
      { password: MASK, user: { clientSecret: MASK, access_token: MASK, name: "n" } },
    ],
    [
      { auth: { client_token: "hvs.1" }, seed: "s", pin: 1234 },
      { auth: { client_token: MASK }, seed: MASK, pin: MASK },
    ],
    [
      [{ token: "ghs_0123456789abcdef" }, { token: "USDC" }],
      [{ token: MASK }, { token: "USDC" }],
    ],
    [
      {
        env: [
          { name: "DB_PASSWORD", value: "p" },
          { name: "MODE", value: "m" },
        ],
      },
      {
        env: [
          { name: "DB_PASSWORD", value: MASK },
          { name: "MODE", value: "m" },
        ],
      },
    ],
    [
      {
        next_page_token: "0123456789abcdef",
        NextToken: "0123456789abcdef",
        has_password: true,
        secret: { name: "n" },
        password: null,
      },
    ],
  ])("in %j are masked for a model and the audit, and whole for code", async (reply, masked = reply) => {
    expect(await views(get(), reply)).toEqual({ model: masked, code: reply, audited: [masked, masked] });
  });

  const secrets = { items: [{ name: "db", data: { user: "u", key: "k" }, owner: { id: 1, password: "p" } }] };
  const items = (fields) => ({ items: { path: "items[]", fields } });
  test.each([
    [undefined, [{ name: "db", data: MASK, owner: { id: 1, password: MASK } }]],
    [items({ name: "name" }), [{ name: "db" }]],
    [items({ data: "data" }), [{ data: { user: "u", key: "k" } }]],
    [items({ data: { path: "data", fields: { user: "user" } } }), [{ data: { user: "u" } }]],
    [items({ owner: "owner" }), [{ owner: { id: 1, password: MASK } }]],
    [{ items: "items" }, [{ name: "db", data: MASK, owner: { id: 1, password: MASK } }]],
  ])("in secret_fields are given only where the shape %j names them", async (result_shape, expected) => {
    const { model, audited } = await views(get({ secret_fields: ["items[].data"], result_shape }), secrets);
    expect([model, ...audited]).toEqual(Array(3).fill({ items: expected }));
  });

  test("a shape that names a part of a secret field does not open the rest", async () => {
    const tool = get({ secret_fields: ["items.data"], result_shape: { all: "items", user: "items[0].data.user" } });
    const { model } = await views(tool, secrets);
    expect([model.user, model.all[0].data]).toEqual(["u", { user: "u", key: MASK }]);
  });

  test("a shape gives a credential that it names", async () => {
    const { reach, invoke } = await setUp([get({ result_shape: { password: "user.password" } })], {
      handler: () => ({ user: { password: "p" } }),
    });
    const { data, call_id } = await invoke("get");
    expect([data, (await invoke("read_result", { call_id })).data.value]).toEqual(Array(2).fill({ password: "p" }));
    expect(JSON.stringify(await collect(reach.audit.records()))).not.toContain('"p"');
  });

  test("of a fallback stay masked", async () => {
    const tools = [
      get({ fallback: { tool: "cache" }, retry: { attempts: 1 }, secret_fields: ["a"] }),
      read("cache", {}, { secret_fields: ["b"] }),
    ];
    const { reach, invoke } = await setUp(tools, {
      handler: ({ url }, response) => (url === "/cache" ? { a: 1, b: 2, c: 3 } : status(response, 503)),
    });
    expect([(await invoke("get")).data, (await reach.call(tools[0], {})).data]).toEqual([
      { a: MASK, b: MASK, c: 3 },
      { a: 1, b: 2, c: 3 },
    ]);
  });
});

describe("an error", () => {
  const deployment = { spec: { env: [{ name: "DB_PASSWORD", value: "hunter2-hunter2" }], image: "web:1" } };
  const refuse = (body) => (_, response) => status(response, 422, body);

  test.each([422, 500])("of a shaped tool has only the message, at status %i", async (code) => {
    const handler = (_, response) => status(response, code, { message: "replicas is invalid", object: deployment });
    const { reach, invoke } = await setUp([write("put", {}, { result_shape: { name: "name" } })], { handler });
    const { error } = await invoke("put");
    expect([error.message, error.details]).toEqual([expect.stringContaining("replicas is invalid"), undefined]);
    expect(JSON.stringify(await collect(reach.audit.records()))).not.toContain("web:1");
  });

  test.each([0, 9000])("that wraps a secret field beside %i more bytes does not show it", async (length) => {
    const handler = refuse({ message: "Invalid", object: { data: { key: "hunter2" } }, rest: "x".repeat(length) });
    const { invoke } = await setUp([write("put", {}, { secret_fields: ["data"] })], { handler });
    expect((await invoke("put")).error.details).toEqual(
      length ? undefined : { message: "Invalid", object: { data: MASK }, rest: "" },
    );
  });

  test.each([
    ["its details", { message: "Invalid", object: deployment }],
    ["details that were cut", { message: "Invalid", object: deployment, rest: "x".repeat(9000) }],
    ["its message", { message: `Invalid value: ${JSON.stringify(deployment)}` }],
    ["its message's own words", { message: "hunter2-hunter2 is too weak", password: "hunter2-hunter2" }],
    ["JSON within JSON", { message: JSON.stringify({ body: JSON.stringify({ password: 'hunter2-"hunter2' }) }) }],
  ])("has no secret in %s", async (_, body) => {
    const { reach, invoke } = await setUp([write("put")], { handler: refuse(body) });
    const said = JSON.stringify([await invoke("put"), await collect(reach.audit.records())]);
    expect([said.includes("hunter2"), said.includes(MASK)]).toEqual([false, true]);
  });
});

test("a marked secret in an argument, a reply and an error reaches no model, approver, record or log", async () => {
  const [given, returned] = ["ARGUMENT-4111", "REPLY-5500"];
  const settings = {
    approval: "confirm",
    arguments: { card: { sensitive: true } },
    secret_fields: ["vault"],
    max_return_bytes: 600,
  };
  const tools = [
    write("pay", { card: string, n: integer }, settings),
    write("job", { card: string }, { ...settings, approval: "none", background: true, response_mode: "summary" }),
  ];
  const reply = { vault: returned, list: Array(300).fill("item") };
  const summarize = vi.fn(async () => "Done.");
  const errors = [];
  const { reach } = await setUp(tools, {
    summarize,
    onError: (error) => errors.push(error.message),
    handler: ({ body }, response) =>
      String(body).includes('"n":2')
        ? status(response, 400, { message: `Bad ${body}: ${returned}`, vault: returned })
        : reply,
  });
  const lines = [];
  const logger = { info: (line) => lines.push(line), error: (line) => lines.push(line) };
  const server = await serveGateway(reach, {
    auth: { keys: [{ key: KEYS.ann, context: { app_id: "a", ...ann } }] },
    port: 0,
    logger,
  });
  const outputs = [];
  const ask = async (path, body) =>
    outputs[
      outputs.push((await send(`${server.url}/api/v1/${path}`, { body, headers: { "x-api-key": KEYS.ann } })).body) - 1
    ];
  const invoke = (tool_name, args, context) => ask("tools/invoke", { tool_name, arguments: args, context });
  const approved = async (args, context) => {
    const { approval_id } = (await invoke("pay", args, context)).error;
    await ask("approvals");
    await ask(`approvals/${approval_id}/approve`, {});
    return invoke("pay", args, context);
  };

  const paid = await approved({ card: given, n: 1 }, { user_message: `Use ${given}` });
  const keyed = [{ card: given, n: 3 }, { idempotency_key: "k" }];
  const results = [
    paid,
    await invoke("pay", { card: given, n: 1 }),
    await approved({ card: given, n: 2 }),
    await approved(...keyed),
    await invoke("pay", ...keyed),
  ];
  results.push(await invoke("read_result", { call_id: paid.call_id }), await invoke("pay", { crad: given }));
  results.push(
    await invoke("get_job", { job_id: (await invoke("job", { card: given })).data.job_id, wait_ms: 20_000 }),
  );
  expect(results.map(codeOf)).toEqual([
    "ok",
    "repeated_call",
    "upstream_error",
    "ok",
    "ok",
    "ok",
    "invalid_arguments",
    "ok",
  ]);
  await server.close();

  const all = JSON.stringify([outputs, lines, errors, summarize.mock.calls, await collect(reach.audit.records())]);
  expect([summarize.mock.calls.length, all.includes(given), all.includes(returned)]).toEqual([1, false, false]);
  const revealed = JSON.stringify(await collect(reach.audit.records({}, { reveal: true })));
  expect([revealed.includes(given), revealed.includes(returned)]).toEqual([true, true]);
});

test("with audit: metadata no argument, reply or error is kept, and a key still holds", async () => {
  const tool = write("note", { text: string }, { audit: "metadata" });
  const { reach, invoke, requests } = await setUp([tool], {
    handler: inTurn({ said: "PRIVATE" }, (_, response) => status(response, 400, { message: "PRIVATE" })),
  });
  const context = { ...ann, idempotency_key: "k", user_message: "PRIVATE" };
  const first = await invoke("note", { text: "PRIVATE" }, context);
  expect(first.data).toEqual({ said: "PRIVATE" });
  expect(await invoke("note", { text: "PRIVATE" }, context)).toMatchObject({ replayed: true, data: null });
  expect((await invoke("note", { text: "PRIVATE too" }, ann)).error.message).toContain("PRIVATE");
  await invoke("note", { txet: "PRIVATE" }, ann);
  const records = await collect(reach.audit.records({}, { reveal: true }));
  expect(records.map(({ outcome }) => outcome)).toEqual(["ok", "ok", "upstream_error", "invalid_arguments"]);
  expect([JSON.stringify(records).includes("PRIVATE"), requests.length]).toEqual([false, 2]);
  expect(codeOf(await invoke("read_result", { call_id: first.call_id }, ann))).toBe("denied");
});

test("one tenant's secret masks nothing in another's records of the same trace", async () => {
  const { reach, invoke } = await setUp([write("put", { password: string, to: string })]);
  await invoke("put", { password: "x@evil.test" }, { tenant_id: "north", trace_id: "t" });
  const { call_id } = await invoke("put", { to: "x@evil.test" }, { tenant_id: "south", trace_id: "t" });
  expect((await reach.audit.record(call_id)).arguments).toEqual({ to: "x@evil.test" });
});

test("past a removed item, the next page is a cursor that only its caller can use", async () => {
  const all = ["ann", "bob", "ann", "ann", "bob"].map((user, at) => ({ id: `${user}-${at}`, user }));
  const list = read(
    "list",
    { after: { ...string, pattern: "^\\w+-\\d$" } },
    { resource_policy: { result: "data[].user" }, paging: { param: "after", next: "last_id", more: "more" } },
  );
  const { invoke } = await setUp([list], {
    handler({ url }) {
      const start = all.findIndex(({ id }) => url.endsWith(id)) + 1;
      const data = all.slice(start, start + 2);
      return { data, last_id: data.at(-1).id, more: start + 2 < all.length };
    },
  });
  const pages = [];
  for (let args = {}; args; args = pages.at(-1).next_page) pages.push(await invoke("list", args, ann));
  expect(pages.flatMap(({ data }) => data.data.map(({ id }) => id))).toEqual(["ann-0", "ann-2", "ann-3"]);
  expect([pages.length, JSON.stringify(pages).includes("bob-"), pages[1].next_page]).toEqual([
    3,
    false,
    { after: "ann-3" },
  ]);
  expect(codeOf(await invoke("list", pages[0].next_page, { user_id: "cy" }))).toBe("invalid_arguments");
});

describe("a call that stands for another keeps that one's secrets:", () => {
  const audited = async (reach, options) => JSON.stringify(await collect(reach.audit.records({}, options)));
  const card = { arguments: { card: { sensitive: true } } };

  test.each([
    { card: "PRIVATE" },
    { arguments: { card: "PRIVATE" }, stray: 1 },
    { arguments: { card: "PRIVATE" }, select: ["a["] },
  ])("call_tool with %j", async (rest) => {
    const { reach, invoke } = await setUp([
      write("marked", { card: string }, card),
      write("declared", { card: { ...string, format: "password" } }),
      write("unkept", { card: string }, { audit: "metadata" }),
    ]);
    const call = async (tool) => codeOf(await invoke("call_tool", { tool, ...rest }));
    expect(await call("unkept")).toBe("invalid_arguments");
    expect(await audited(reach, { reveal: true })).not.toContain("PRIVATE");
    for (const tool of ["marked", "declared", "call_tool", { toString: 1 }])
      expect(await call(tool)).toBe("invalid_arguments");
    expect(await audited(reach)).not.toContain("PRIVATE");
    expect(await audited(reach, { reveal: true })).toContain("PRIVATE");
  });

  test.each([
    ["its fallback", { audit: "metadata", fallback: { tool: "other" } }, {}],
    [
      "its owner's look-up",
      { audit: "metadata", resource_policy: { param: "id", owner: { tool: "other", param: "id", path: "user" } } },
      {},
    ],
    ["the tool that falls back on it", { fallback: { tool: "other" } }, { audit: "metadata" }],
  ])("audit: metadata holds for %s", async (_, first, second) => {
    const { reach, invoke, requests } = await setUp(
      [read("get", { id: string }, first), read("other", { id: string }, second)],
      {
        handler: ({ url }, response) =>
          url.startsWith("/get") ? status(response, 503) : { user: "ann", said: "PRIVATE" },
      },
    );
    await invoke("get", { id: "PRIVATE" }, ann);
    expect(requests.map(({ url }) => url)).toContain("/other?id=PRIVATE");
    expect(await audited(reach, { reveal: true })).not.toContain("PRIVATE");
  });

  test("read_result and get_job, where the reply echoes an argument", async () => {
    const tools = [write("pay", { card: string }, card), write("job", { card: string }, { ...card, background: true })];
    const { reach, invoke } = await setUp(tools, { handler: () => ({ paid_with: "PRIVATE" }) });
    const { call_id } = await invoke("pay", { card: "PRIVATE" });
    const { job_id } = (await invoke("job", { card: "PRIVATE" })).data;
    const again = await invoke("read_result", { call_id });
    const results = [
      again,
      await invoke("read_result", { call_id: again.call_id }),
      await invoke("get_job", { job_id, wait_ms: 20_000 }),
    ];
    for (const result of results) expect(JSON.stringify(result)).toContain("PRIVATE");
    expect(await audited(reach)).not.toContain("PRIVATE");
  });
});

test("errors beside partial data are masked as a failure's are", async () => {
  const tool = read("get", {}, { arguments: { pin: { from: "pin", schema: string, sensitive: true } } });
  const errors = ["PRIVATE is no pin", 'Refused {"password":"hunter2"}'];
  const transport = { prepare: () => async () => ({ ok: true, status: "200", data: {}, errors }), close() {} };
  const { invoke } = await setUp([tool], { transport });
  expect((await invoke("get", {}, { pin: "PRIVATE" })).errors).toEqual([
    `${MASK} is no pin`,
    `Refused {"password":"${MASK}"}`,
  ]);
});
