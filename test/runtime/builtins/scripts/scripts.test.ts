import { describe, expect, onTestFinished, test } from "vitest";
import { TOO_LATE } from "../../../../runtime/contract/transport.js";
import { createReach } from "../../../../runtime/index.js";
import { collect } from "../../store/suite/harness.js";
import { integer, read, string, write } from "../../support.js";
import { ann, TOOLS, tracker, world } from "./world.js";

test("a script reads every page, and returns only what it needs", async () => {
  const { run, reach } = await world();
  const result = await run(`
    const all: Issue[] = [];
    for await (const page of pages(tools.list_issues, { state: "open" })) all.push(...page);
    console.log("read", all.length);
    const { number, comments } = all.sort((a, b) => b.comments - a.comments)[0];
    return { number, comments };`);
  expect(result).toEqual({
    ok: true,
    data: { number: 2, comments: 4 },
    writes: [],
    logs: ["read 6"],
    call_id: expect.any(String),
  });
  const { calls } = await reach.audit.trace(result.call_id);
  expect(calls.map(({ tool, parent_id, user_id }) => [tool, parent_id, user_id])).toEqual([
    ["run_script", undefined, "ann"],
    ...Array(4).fill(["list_issues", result.call_id, "ann"]),
  ]);
});

test("a script that reads only one page is told so", async () => {
  const { run } = await world();
  expect((await run("return (await tools.list_issues()).length")).errors).toEqual([
    "list_issues: The script read one page, and there may be more. pages(tools.list_issues, args) gives all.",
  ]);
});

test("a full page that leads nowhere is not taken for the whole list", async () => {
  const handler = ({ url }, response) => {
    if (url === "/linked") response.setHeader("link", '</linked?page=2>; rel="next"');
    return Array(url.includes("short") ? 7 : 30).fill({});
  };
  const tools = ["unlinked", "linked", "short"].map((name) => read(name, { page: integer }));
  const { run, reach } = await world({ tools, handler });
  const countOf = (tool) => run(`let n = 0; for await (const page of pages(tools.${tool})) n += page.length; return n`);
  expect((await countOf("unlinked")).errors).toEqual([
    expect.stringMatching(/^unlinked: A page looked full.* give page/),
  ]);
  expect((await run("return (await tools.unlinked()).length")).errors).toHaveLength(1);
  for (const result of [
    await countOf("short"),
    await countOf("linked"),
    await run("return tools.unlinked({ page: 1 })"),
  ])
    expect([result.ok, result.errors]).toEqual([true, undefined]);
  const described = await reach.invoke({ tool_name: "describe_tool", arguments: { tool: "linked" }, tools: "script" });
  expect(described.data).toContain("(read, has pages)");
});

test("a script can turn any text into base64 and back, also inside Markdown's fence", async () => {
  const { run } = await world();
  const { data } = await run(`\`\`\`ts
    const encoded = new TextEncoder().encode("größe 问题").toBase64();
    return structuredClone([encoded, new TextDecoder().decode(Uint8Array.fromBase64(encoded))]);
    \`\`\``);
  expect(data).toEqual([Buffer.from("größe 问题").toString("base64"), "größe 问题"]);
});

test("an inner call has its secrets masked, no size cap, and no guard against reading again", async () => {
  const handler = (request, response) => (request.url === "/big" ? "x".repeat(100_000) : tracker(request, response));
  const { run, requests } = await world({ tools: [...TOOLS, read("big")], handler });
  const { data } = await run(`
    for (let round = 0; round < 5; round++) await tools.get_issue({ number: 404 }).catch(() => {});
    await tools.get_issue({ number: 1 });
    const { user } = await tools.get_issue({ number: 1 });
    return [[...user.password].join("-"), (await tools.big()).length];`);
  expect(data).toEqual(["[-m-a-s-k-e-d-]", 100_000]);
  expect(requests).toHaveLength(8);
});

test("a tool's error can be caught, and one that is not names its line and the writes before it", async () => {
  const { run } = await world();
  const caught = await run("try { await tools.get_issue({ number: 404 }) } catch (e) { return [e.code, e.status] }");
  expect(caught.data).toEqual(["upstream_error", "404"]);
  const result = await run(`interface Unused {
      a: string;
    }
    await tools.comment({ number: 1, password: "hunter2-secret" });

    await tools.get_issue({ number: 404 });`);
  expect(result.error).toMatchObject({
    code: "upstream_error",
    status: "404",
    message: expect.stringMatching(/^Line 6: get_issue failed\. .*No such issue/),
  });
  expect(result.writes).toEqual([
    { tool: "comment", arguments: { number: 1, password: "[masked]" }, call_id: expect.any(String) },
  ]);
});

test("a write that the store was too slow for stops the run, and is made when it goes on", async () => {
  const replies = [
    { ok: true, status: "200", data: { id: 1 } },
    TOO_LATE,
    { ok: true, status: "200", data: { id: 2 } },
  ];
  const transport = { prepare: () => async () => replies.shift(), async close() {} };
  const { run, resume } = await world({ transport, tools: TOOLS.map((tool) => ({ ...tool, retry: { attempts: 1 } })) });
  const stopped = await run(
    "return [await tools.comment({ number: 1 }), await tools.comment({ number: 2 }).catch(() => 0)]",
  );
  expect([stopped.error.retryable, stopped.writes.length]).toEqual([true, 1]);
  expect((await resume(stopped)).data).toEqual([{ id: 1 }, { id: 2 }]);
});

test("calls that nothing awaits are finished, and their failure is the script's", async () => {
  const { run, sent } = await world();
  const result = await run("[1, 404].forEach(async (number) => { await tools.comment({ number }) }); return 'done'");
  expect([result.error.code, result.writes.length, sent().sort()]).toEqual([
    "upstream_error",
    1,
    ["comment 1", "comment 404"],
  ]);
});

test("a failed write that the script swallows is still told", async () => {
  const { run } = await world();
  const result = await run("await Promise.allSettled([tools.comment({ number: 404 })]); return 'done'");
  expect(result).toMatchObject({
    ok: true,
    writes: [],
    errors: [expect.stringMatching(/^comment: A call failed \(upstream_error\)/)],
  });
});

test("the caller's permissions and the host's rules hold for each call", async () => {
  const authorize = ({ arguments: args }) => args.number !== 2;
  const { run, sent } = await world({ authorize, allowTool: ({ name }) => name !== "wipe" });
  const { data } =
    await run(`const calls = [tools.wipe({ number: 1 }), tools.comment({ number: 2 }), tools.run_script({ code: "1" })];
    return Promise.all(calls.map((call) => call.catch((error) => error.code)));`);
  expect([data, sent()]).toEqual([["denied", "denied", "invalid_arguments"], []]);
});

test("the audit shows no secret of the code, even of a call that was never made", async () => {
  const tools = [...TOOLS, read("private", { note: string }, { audit: "metadata" })];
  const { run, reach } = await world({ tools, handler: () => ({ diagnosis: "measles" }) });
  await run(`throw new Error("early"); await tools.comment({ password: "hunter2-secret" })`);
  expect((await run(`return tools.private({ note: "of-ann" })`)).data).toEqual({ diagnosis: "measles" });
  expect(JSON.stringify(await collect(reach.audit.records()))).not.toMatch(/hunter2|measles|of-ann/);
});

test("a script's record keeps nothing of a stand-in whose own record keeps nothing", async () => {
  const tools = [
    read("public", {}, { fallback: { tool: "private" }, retry: { attempts: 1 } }),
    read("private", {}, { audit: "metadata" }),
  ];
  const handler = ({ url }, response) => (url === "/public" ? response.writeHead(503).end() : { diagnosis: "measles" });
  const { run, reach } = await world({ tools, handler });
  expect((await run("return tools.public()")).data).toEqual({ diagnosis: "measles" });
  expect(JSON.stringify(await collect(reach.audit.records()))).not.toContain("measles");
});

test("a write whose arguments are shown in part says so", async () => {
  const { run } = await world({ tools: [write("save", { text: string })], handler: () => ({}) });
  const { writes } = await run(`for (const size of [1, 5000]) await tools.save({ text: "x".repeat(size) })`);
  expect(writes.map(({ shortened }) => shortened)).toEqual([undefined, true]);
});

describe("types", () => {
  test.each([
    ["return tools.list_isues()", 'Line 2: There is no tool named "list_isues". Did you mean "list_issues"?'],
    [
      "return (await tools.get_issue({ number: 1 })).user.logn",
      'Line 2: User has no field "logn". Did you mean "login"?',
    ],
    [
      "const { body } = await tools.get_issue({ number: 1 })",
      'Line 2: Issue has no field "body". It has number, title, comments and user.',
    ],
    ["return tools.get_issue({ number: 1 }).title", 'Line 2: Promise<Issue> has no field "title". Await it first.'],
    ["await tools.get_issue({ numbr: 1 })", /^Line 2: .*'numbr'.* Did you mean to write 'number'\?/],
    ["await tools.get_issue({})", /^Line 2: Property 'number' is missing/],
    [
      "await tools.list_issues({ state: 'opened' })",
      /^Line 2: Type '"opened"' is not assignable to type '"open" \| "closed"'/,
    ],
    ["for await (const page of pages(tools.list_issues, { stat: 'open' })) {}", /^Line 2: .*'stat'/],
    ["for (const page of pages(tools.list_issues, {})) {}", /^Line 2: .* Is an await missing\?/],
    ["await fetch('/')", 'Line 2: There is no "fetch" here.'],
    ["new Intl.NumberFormat()", 'Line 2: There is no "Intl" here.'],
    ["await import('node:fs')", /^Line 2: /],
    ["import fs from 'node:fs'", "Line 2: A script is the body of a function, so it has no import or export."],
    ["await get_issue({ number: 1 })", 'Line 2: There is no "get_issue" here. Write tools.get_issue.'],
    ["Buffer.from('a')", 'Line 2: There is no "Buffer" here. Use new TextEncoder()'],
    ["if (true) {", /^Line 2: '}' expected/],
  ])("%s is refused before anything is sent", async (code, message) => {
    const { run, requests } = await world();
    const { error } = await run(`await tools.comment({ number: 1 });\n${code}`);
    expect(error.code).toBe("invalid_arguments");
    expect(error.message).toMatch(message);
    expect(requests).toEqual([]);
  });

  test("plain JavaScript and casts pass", async () => {
    const { run } = await world();
    const result = await run(`
      const counts = {};
      counts.total = 0;
      for (const state of ["open", "closed"]) {
        const args = { state };
        for (const { user } of await tools.list_issues(args)) counts[user.login] = (counts[user.login] ?? 0) + 1;
      }
      const days = (new Date("2026-01-03") - new Date("2026-01-01")) / 864e5;
      const issue = await tools.get_issue({ number: "1" as any });
      return [Object.entries(counts).sort((a, b) => b[1] - a[1])[0], days, (issue as any).extra ?? null, new Set([1])];`);
    expect(result.data).toEqual([["bob", 4], 2, null, [1]]);
  });

  test("describe_tool gives declarations in script mode", async () => {
    const { reach } = await world();
    const describeTool = (args) => reach.invoke({ tool_name: "describe_tool", arguments: args, tools: "script" });
    expect((await describeTool({ tool: "list_issues, label" })).data).toBe(`// The tool list_issues. (read, has pages)
tools.list_issues(args?: {
state?: "open" | "closed" // Which issues.
page?: number
}): Promise<Issue[]>
type Issue = { number?: number; title?: string; comments?: number; user?: User }
type User = { login?: string; password?: string }

// The tool label. (write, needs approval)
tools.label(args?: { number?: number; password?: string }): Promise<unknown>`);
    expect((await describeTool({ tool: "get_issue", path: "User" })).data).toBe(
      "type User = { login?: string; password?: string }",
    );
  });
});

test.each([
  ["tools.comment({ number: Number('x') })", "TypeError: number is NaN."],
  [
    "tools.comment({ number: 9007199254740993 })",
    "TypeError: number is too large for an exact number. Write it as a string.",
  ],
  ["tools.comment({ text: tools.get_issue({ number: 1 }) as any })", "TypeError: text is a promise. Await it first."],
  [
    "new Date().toLocaleDateString('de')",
    "TypeError: toLocaleDateString takes no locale or options here: there is no Intl.",
  ],
])("%s fails rather than send something else", async (code, message) => {
  const { run, sent } = await world();
  expect((await run(`await ${code}`)).error.message).toBe(`Line 1: ${message}`);
  expect(sent()).toEqual([]);
});

test("a script has nothing of the host, or of an earlier script", async () => {
  const { run } = await world();
  await run("(globalThis as any).left = 1; (Object.prototype as any).left = 1; return 1");
  const { data } = await run(`const all = (() => {}).constructor("return globalThis")();
    return ["left", "process", "require", "fetch", "setTimeout", "std", "os"].filter((name) => name in all)`);
  expect(data).toEqual([]);
});

describe("limits", () => {
  const scripts = { computeMs: 1500, memoryBytes: 16 * 2 ** 20, calls: 20, outputBytes: 1000 };
  test.each([
    ["a loop", "for (;;) try { for (;;) {} } catch {}", /computed for more than 1.5 s/],
    ["a loop of promises", "for (;;) await null", /computed for more than 1.5 s/],
    ["backtracking", "/(a+)+$/.test('a'.repeat(60) + '!')", /computed for more than 1.5 s/],
    ["a stuck built-in", "'a'.repeat(4e6).indexOf('a'.repeat(2e6) + 'b')", /computed for more than 1.5 s/],
    ["recursion", "const f = () => f() + 1; f()", /RangeError: Maximum call stack size exceeded/],
    ["deep JSON", "JSON.parse('['.repeat(1e6))", /stack/],
    [
      "allocation",
      "const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}",
      /more than 16 MiB of memory/,
    ],
    ["calls", "for (;;) tools.get_issue({ number: 1 }).catch(() => {})", /more than 20 calls/],
    ["output", "return 'x'.repeat(1001)", /returned more than/],
    ["a promise that never settles", "await new Promise(() => {})", /nothing will settle/],
  ])("%s ends, and another caller is served meanwhile", async (_, code, message) => {
    const { run, open } = await world({ scripts });
    const ending = run(code);
    expect((await run("return 1", { user_id: "bob" }, open({ scripts: true }))).data).toBe(1);
    expect((await ending).error.message).toMatch(message);
  });

  test("only so many calls are in flight", async () => {
    let [running, most] = [0, 0];
    const handler = async () => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 20));
      running--;
      return {};
    };
    const { run } = await world({ handler, scripts: { callsInFlight: 3 } });
    const { data } = await run(
      "return (await Promise.all([...Array(12).keys()].map((number) => tools.get_issue({ number })))).length",
    );
    expect(data).toBe(12);
    expect(most).toBeLessThanOrEqual(3);
  });

  test("a wrong limit is refused at once", () => {
    expect(() => createReach({ scripts: { timeMs: 1 } })).toThrow("scripts.timeMs is no limit.");
    expect(() => createReach({ scripts: { calls: 0 } })).toThrow("scripts.calls must be a whole number");
  });
});

test("script mode offers three tools, and scripts: false turns it off", async () => {
  const { reach, open, run } = await world();
  expect(reach.offer(ann, { tools: "script" }).map(({ name, effect }) => [name, effect])).toEqual([
    ["search_tools", "read"],
    ["describe_tool", "read"],
    ["run_script", "destructive"],
  ]);
  for (const tools of ["all", "search"])
    expect(JSON.stringify(reach.offer(ann, { tools }))).not.toContain("run_script");
  const off = open({ scripts: false });
  expect((await run("return 1", ann, off)).error.code).toBe("unknown_tool");
  expect(() => off.offer(ann, { tools: "script" })).toThrow("Script mode needs run_script");
});

test("on Bun, which a script could crash, none is run", async () => {
  const { run } = await world();
  process.versions.bun = "1.3.11";
  onTestFinished(() => void delete process.versions.bun);
  expect((await run("return 1")).error.message).toMatch(/^Scripts do not run on Bun/);
});
