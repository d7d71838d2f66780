import { expect, test } from "vitest";
import { integer, object, read, status, string, write } from "../../support.js";
import { ann, bob, codeOf, collect, inTurn } from "./harness.js";

export function audit(start) {
  test("a record holds who, what, why, each attempt, each step, the reply and tokens", async () => {
    const tool = read("get", { order: integer }, { arguments: { id: { name: "order" } }, result_shape: { a: "a" } });
    const { reach } = await start([tool], { handler: inTurn(503, { a: 1, b: 2 }) });
    const context = { ...ann, app_id: "app", session_id: "s", trace_id: "t", roles: ["r"], cookie: "the host's own" };
    const result = await reach.invoke({ tool_name: "get", arguments: '{"order":"7"}', tool_call_id: "c1", context });
    expect((await reach.audit.record(result.call_id)).reply.data).toEqual({ a: 1 });
    const record = await reach.audit.record(result.call_id, { reveal: true });
    expect(record).toMatchObject({
      ...{
        trace_id: "t",
        session_id: "s",
        app_id: "app",
        user_id: "ann",
        tool: "get",
        tool_call_id: "c1",
        outcome: "ok",
      },
      time: expect.stringMatching(/^20.*Z$/),
      arguments: { order: "7" },
      final_arguments: { id: 7 },
      rule: "permissions:open",
      attempts: [{ status: "503" }, { status: "200" }],
      steps: { validate: expect.any(Number), send: expect.any(Number), shape: expect.any(Number) },
      reply: { ok: true, data: { a: 1, b: 2 } },
      result,
      tokens: { arguments: 4, result: Math.ceil(JSON.stringify(result).length / 4) },
    });
    expect(record.context).toEqual({ roles: ["r"] });
  });

  test("refused calls are recorded too, and records are filtered, summed and pruned", async () => {
    const { reach, invoke, pass } = await start([read("get"), write("wipe", {}, { approval: "deny" })]);
    await invoke("get", {}, ann);
    await pass(3_600_000);
    await invoke("get", {}, { ...bob, trace_id: "t" });
    await invoke("get", "{", { user_id: `odd\0${"x".repeat(9000)}` });
    await invoke("wipe", {}, { ...bob, trace_id: "t" });
    await invoke("no such\0tool");
    const found = async (filter, options) =>
      (await collect(reach.audit.records(filter, options))).map(({ outcome }) => outcome);
    const halfAnHourAgo = new Date(Date.now() - 1_800_000);
    expect(await found()).toEqual(["ok", "ok", "invalid_arguments", "denied", "unknown_tool"]);
    expect(await found({}, { last: 2 })).toEqual(["denied", "unknown_tool"]);
    expect(await found({ trace_id: "t" })).toEqual(["ok", "denied"]);
    expect(await found({ user_id: "bob", outcome: "error" })).toEqual(["denied"]);
    expect(await found({ tool: "get", since: halfAnHourAgo })).toEqual(["ok", "invalid_arguments"]);
    expect(await found({ until: halfAnHourAgo, outcome: "ok" })).toEqual(["ok"]);
    const [sum] = await reach.audit.summary();
    expect(sum).toMatchObject({ tool: "get", calls: 3, errors: 1, p95_ms: sum.max_ms, tokens: expect.any(Number) });
    expect(await reach.audit.prune(halfAnHourAgo)).toBe(1);
    expect(await found()).toHaveLength(4);
  });

  test("an export of many pages has each record once", async () => {
    const { reach, invoke, database } = await start([]);
    const ids = (await Promise.all(Array.from({ length: 230 }, () => invoke("none")))).map(({ call_id }) => call_id);
    await (await database()).run("UPDATE reach_calls SET started_at = 5");
    expect((await collect(reach.audit.records())).map(({ call_id }) => call_id).sort()).toEqual(ids.sort());
  });

  test("a model's tokens join a trace", async () => {
    const { reach } = await start([]);
    const usage = { trace_id: "t", model: "m", input_tokens: 900, output_tokens: 40 };
    await reach.audit.addUsage(usage);
    expect(await reach.audit.usage("t")).toEqual([{ ...usage, time: expect.any(String) }]);
  });

  test("a reply that strays from its spec is returned, and shown as drift", async () => {
    const line = object({ price: integer, state: { enum: ["open"] }, big: integer });
    const output = object(
      { order_id: string, note: string, lines: { type: "array", items: line } },
      { required: ["order_id"] },
    );
    const reply = {
      orderId: "1",
      note: null,
      lines: [{ price: "5", state: "lost", big: "9007199254740993" }, { price: "6" }],
    };
    const { reach, invoke } = await start([read("get", {}, { output })], { handler: inTurn({ order_id: "1" }, reply) });
    await invoke("get");
    await invoke("get");
    expect((await invoke("get")).data).toEqual(reply);
    expect((await reach.audit.drift()).map(({ path, message, calls }) => [path, message, calls])).toEqual([
      ["order_id", "The spec requires it, and the reply lacks it.", 2],
      ["orderId", "The spec does not have it. It may be a new name for order_id.", 2],
      ["note", "The spec says string, and the reply has null.", 2],
      ["lines[].price", "The spec says integer, and the reply has string.", 2],
      ["lines[].state", "The value is not one of those in the spec.", 2],
    ]);
  });

  test("sensitive values are masked unless revealed, and credentials are never there", async () => {
    const [card, token, password] = ["4111 1111 1111 1111", "sk-live-0123456789", "hunter2-hunter2"];
    const rules = { pan: { name: "card", sensitive: true } };
    const tool = write(
      "pay",
      { card: string, password: string, note: string },
      { arguments: rules, approval: "confirm" },
    );
    const { reach, invoke, database } = await start([tool], {
      api: { credentials: { k: { type: "token", token_env: "TOKEN" } }, auth: [["k"]] },
      env: { TOKEN: token },
      handler: ({ body, headers }, response) =>
        status(response, 400, { message: `Bad ${body} from ${headers.authorization}` }),
    });
    const args = { card, password, note: `Use ${token}` };
    const waiting = await invoke("pay", args, { user_message: `My card is ${card}` });
    const approval = await reach.approve(waiting.error.approval_id, {});
    const results = [
      waiting,
      await invoke("pay", args),
      await invoke("pay", { crad: card }),
      await invoke("pya", { card }),
    ];
    expect(results.map(codeOf)).toEqual(["approval_required", "upstream_error", "invalid_arguments", "unknown_tool"]);

    const db = await database();
    const rows = await Promise.all(
      ["calls", "writes", "approvals", "meta"].map((name) => db.all(`SELECT * FROM reach_${name}`)),
    );
    const stored = rows
      .flat()
      .flatMap(Object.values)
      .map((value) => Buffer.from(typeof value === "object" && value ? value : String(value)));
    const shown = JSON.stringify([results, approval, await collect(reach.audit.records())]) + Buffer.concat(stored);
    for (const secret of [card, token, password]) expect(shown).not.toContain(secret);
    const revealed = JSON.stringify(await collect(reach.audit.records({}, { reveal: true })));
    expect([revealed.includes(card), revealed.includes(token)]).toEqual([true, false]);
  });

  test("a wrong key and a newer store are refused, and nothing is sent", async () => {
    const { invoke, open, database, requests } = await start([read("get")], { onError: () => {} });
    await invoke("none");
    expect((await open({ key: "another" }).invoke({ tool_name: "get" })).error).toMatchObject({
      code: "misconfigured",
      retryable: false,
      message: expect.stringContaining("REACH_KEY is not the key that this store was made with."),
    });
    await (await database()).run("UPDATE reach_meta SET value = '99' WHERE name = 'version'");
    expect((await open().invoke({ tool_name: "get" })).error.message).toMatch(/version 99, .* Upgrade reach-gen\./);
    expect(requests).toEqual([]);
  });
}
