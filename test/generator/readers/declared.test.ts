import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { built, connected, project, repository, typeErrors } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { command, declared, live, READ, sql } from "../../runtime/transports/support.js";

const http = (name, method, endpoint, args?, more?) =>
  declared(name, { protocol: "http", method, endpoint }, args, more);

test("an HTTP tool puts each argument in the path, the query or the body", async () => {
  const { sent, invoke, tool } = await connected({
    "crm.tools.json": [
      http("get_note", "get", "/notes/{id}?v=2&%24top={top}", { id: "string", "top?": "integer", "q?": "string" }),
      http("add_note", "POST", "https://crm.example/api/{id}?dry={dry}", { id: "string", dry: "boolean", a: "string" }),
      http("drop_note", "DELETE", "/notes"),
      http("sign", "POST", "/sign", { a: "string" }, { content_type: "application/x-www-form-urlencoded" }),
    ],
  });
  expect((await sent("get_note", { id: "a/b?", top: 5, q: "&x=1" })).url).toBe(
    "/notes/a%2Fb%3F?v=2&%24top=5&q=%26x%3D1",
  );
  expect(await sent("add_note", { id: "1", dry: true, a: '"' })).toMatchObject({
    url: "/api/1?dry=true",
    text: '{"a":"\\""}',
  });
  expect((await sent("sign", { a: "b c" })).text).toMatch(/^a=b(\+|%20)c$/);
  expect((await invoke("get_note", { id: ".." })).error.code).toBe("invalid_arguments");
  expect(["get_note", "add_note", "drop_note"].map((name) => tool(name).effect)).toEqual([
    "read",
    "write",
    "destructive",
  ]);
});

const NOTE_TOOL = `
      - name: add_note
        description: Adds a note.
        protocol: http
        method: POST
        endpoint: /notes`;

test("a decimal in a tools file keeps its spelling where its schema wants text", async () => {
  const { sent, input } = await connected({
    "crm.tools.yaml": `${NOTE_TOOL}
        params: { pinned: { value: 1.10 } }
        input_schema:
          required: [usual]
          properties:
            pinned: { type: string }
            usual: { type: string, default: 2.0, enum: [2.0, 2.10] }
            price: { type: number, maximum: 1.50 }`,
  });
  expect((await sent("add_note")).json()).toEqual({ pinned: "1.10", usual: "2.0" });
  expect(input("add_note").properties).toMatchObject({ usual: { enum: ["2.0", "2.10"] }, price: { maximum: 1.5 } });
});

test("a decimal in a tools file is a number where its schema does not want text", async () => {
  const { sent, input } = await connected({
    "crm.tools.yaml": `${NOTE_TOOL}
        input_schema:
          required: [weights, size, ratio, versions]
          properties:
            speed: { enum: [1.0, 2.50] }
            weights: { type: array, items: { type: number }, default: [1.0, 0.50] }
            size: { type: object, properties: { width: { type: number } }, default: { width: 1.0 } }
            ratio: { anyOf: [{ type: number }, { type: "null" }], default: 1.0 }
            versions: { type: array, items: { type: string }, default: [1.10] }`,
  });
  expect(input("add_note").properties).toMatchObject({ weights: { default: [1, 0.5] }, ratio: { default: 1 } });
  expect((await sent("add_note", { speed: 2.5 })).json()).toEqual({
    speed: 2.5,
    weights: [1, 0.5],
    size: { width: 1 },
    ratio: 1,
    versions: ["1.10"],
  });
});

test("a schema that is a branch of itself is read", async () => {
  const tool = command("say", ["echo", "--", "{word}"], { word: { $ref: "#/$defs/Word" } });
  tool.input_schema.$defs = { Word: { anyOf: [{ $ref: "#/$defs/Word" }, { type: "string" }] } };
  expect(await built({ "own.tools.json": [tool] })).toMatchObject({ errors: [], names: ["say"] });
});

test("beside SQL tools, an HTTP tool does not take the database's URL for its own", async () => {
  const upstream = await serve();
  const tools = [http("ping", "GET", `${upstream.url}/ping`), sql("one", "SELECT 1")];
  const { data, tool } = await live({ "mix.tools.json": { tools } }, { env: { REACH_MIX_URL: "data.db" } });
  expect(await data("ping")).toEqual({});
  expect(tool("one").effect).toBe("write");
});

test("overrides beat the file's keys, which beat the API's defaults, and a pin survives", async () => {
  const keys = { ...READ, timeout_ms: 2, approval: "confirm", params: { tenant: { from: "context.tenant" } } };
  const { tool, errors } = await built({
    "db.tools.json": [sql("findRows", "SELECT :tenant", { tenant: "string" }, keys)],
    "reach.overrides.yaml": `apis: { db: { defaults: { timeout_ms: 1, polling: true },
      tools: { findRows: { approval: deny, params: { tenant: { sensitive: true } } } } } }`,
  });
  expect(errors).toEqual([]);
  expect(tool("findRows")).toMatchObject({ timeout_ms: 2, polling: true, approval: "deny", effect: "read" });
  expect(tool("findRows").arguments.tenant).toMatchObject({ from: "tenant", sensitive: true });
});

const SCHEMA = "input_schema: { properties: { a: { type: string } } }";
test.each([
  ["protocol: sql\n  query: SELECT :a; SELECT 2", "5:3: The query has more than one statement."],
  ["protocol: sql\n  query: SELECT :b", '5:3: "b" is not in "input_schema".'],
  ["protocol: sql\n  query: SELECT ':a'", '3:33: "query" does not use the argument "a"'],
  ["protocol: sql\n  query: SELECT $1", "5:3: The query has the parameter $1."],
  ["protocol: sql\n  query: SELECT :a\n  efect: read", '6:3: Unknown key "efect". Did you mean'],
  ["protocol: sql\n  query: SELECT :a\n  params: { b: { hidden: true } }", "6:13: "],
  ["protocol: ftp", '4:3: "protocol" must be one of: http, sql, command.'],
  ["protocol: command\n  argv: ls {a}", '5:3: "argv" must be a list, not text.'],
  ["protocol: command\n  argv: [{a}]", "5:10: The first item is the program."],
  ["protocol: command\n  argv: [sh, -c, 'echo {a}']", "5:18: This would make a value part of a script."],
  ["protocol: command\n  argv: [npx, -c, 'echo {a}']", "5:19: This would make a value part of a script."],
  ["protocol: command\n  argv: [runner, 'echo {a}']", "5:18: The program may run a text like this as a script."],
  ["protocol: command\n  argv: [runner, '--eval=f(\"{a}\")']", "5:18: The program may run a text like this"],
  ["protocol: command\n  argv: [ls, '--{a}']", "5:14: A value could choose the option here."],
  ["protocol: command\n  argv: [git, commit, -m, {a}, --amend]", '5:27: Without a value, "{a}" is left out'],
  ["protocol: http\n  method: GET\n  endpoint: https://{a}.example/x", "6:3: Give a path such as"],
  ["protocol: http\n  method: GET\n  endpoint: /x\n  output_schema: { $ref: ../../x.yaml }", "7:20: The reference"],
])("a faulty tool is a located error: %s", async (binding, expected) => {
  const { errors } = await built({ "x.tools.yaml": `- name: t\n  description: T.\n  ${SCHEMA}\n  ${binding}\n` });
  expect(errors).toEqual([expect.stringContaining(`x.tools.yaml:${expected}`)]);
});

test("the manual's tools generate code that type-checks", async () => {
  const page = readFileSync(repository("docs/reference/declared-tools.md"), "utf8");
  const blocks = [...page.matchAll(/^```yaml\n# (\S+)\n(.*?)^```/gms)].map(([, path, text]) => [path, text]);
  expect(blocks).toHaveLength(3);
  const user = project(Object.fromEntries(blocks));
  expect(await user.reachGen("specs")).toMatchObject({ status: 0 });
  expect(await typeErrors(user)).toEqual([]);
});

test("what a tool runs or connects to is drift", async () => {
  const file = (program, table, host, more) => ({
    "specs/x.tools.json": [
      command("run", [program], {}, more),
      sql("ask", `SELECT * FROM ${table}`),
      http("get", "GET", `https://${host}/a`),
    ],
  });
  const user = project(file("ls", "a", "a.example"));
  await user.reachGen("specs");
  user.write(file("rm", "b", "b.example", { secret_env: ["REACH_KEY"] }));
  const { status, stdout } = await user.reachGen("specs", "--check", "--format", "json");
  const breaking = JSON.parse(stdout).changes.filter(({ level }) => level === "breaking");
  expect(status).toBe(1);
  for (const text of ['"rm"', "REACH_KEY", "FROM b", "https://b.example"])
    expect(breaking.map(({ message }) => message).join("\n")).toContain(text);
});

const errorsOf = async (tool) => (await built({ "x.tools.json": [tool] })).errors;

test.each([
  "bash|-cx|echo {x}",
  "sh|-c|--|echo {x}",
  "bash|-c|-o|pipefail|echo {x}",
  "docker|exec|box|/bin/sh|-ec|echo {x}",
  'awk|-F|,|BEGIN { print "{x}" }',
  "sudo|sed|-n|s/a/{x}/p|file",
  "sed|-e|p|--expression=s/a/{x}/",
  "jq|--arg|a|b|.{x}",
  "perl|-lE|say {x}",
  "python3|-cx={x}",
  "node|-pe|{x}",
  "ssh|-p|22|box|ls|{x}",
  "sqlite3|a.db|SELECT {x}",
  "cmd.exe|/c|echo|{x}",
  "pwsh|-Command|echo|{x}",
])("a value cannot become code: %s", async (line) => {
  expect(await errorsOf(command("t", line.split("|"), { x: "string" }))).toEqual([
    expect.stringContaining("This would make a value part of a script."),
  ]);
});

test.each([
  'sh|-c|echo "$1"|sh|{x}',
  "bash|run.sh|-c|{x}",
  "awk|-v|a={x}|BEGIN { print a }",
  "awk|-f|a.awk|{x}",
  "sed|-e|p|{x}",
  "jq|--arg|a|{x}|.[$a]",
  "python3|tool.py|-c|{x}",
  "systemctl|status|ssh|cron|{x}",
])("a value can stand beside code: %s", async (line) => {
  expect(await errorsOf(command("t", line.split("|"), { x: "string" }))).toEqual([]);
});

test.each(["IN (:ids)", "not in /* all */ ( 0, :ids )", "IN :ids", "IN ((:ids))"])(
  "a list cannot be one member: %s",
  async (test) => {
    expect(await errorsOf(sql("t", `DELETE FROM t WHERE id ${test}`, { ids: "array" }))).toEqual([
      expect.stringContaining("IN (SELECT value FROM json_each(:ids)). For PostgreSQL, write = ANY(:ids)"),
    ]);
  },
);

test.each(["/c?q={text}", "/c?q=fixed&t={text}"])("a query key has one source: %s", async (endpoint) => {
  expect(await errorsOf(http("t", "GET", endpoint, { text: "string", q: "string" }))).toEqual([
    expect.stringContaining('The query would have "q" twice.'),
  ]);
});

test("a decimal's digits are kept or refused, never rounded", async () => {
  const number = { type: "number" };
  const args = {
    "n?": number,
    "opt?": { anyOf: [number, { type: "null" }] },
    "any?": { anyOf: [number, { type: "string" }] },
  };
  const { sent, invoke } = await connected({ "x.tools.json": [http("pay", "POST", "/pay", args)] });
  expect(
    (await sent("pay", '{"any":1234567890123456.78,"n":0.10000000000000001,"opt":1.50000000000000000000}')).text,
  ).toBe('{"any":"1234567890123456.78","n":0.1,"opt":1.5}');
  for (const text of ['{"n":1234567890123456.78}', '{"opt":12345678901.23456789}', '{"n":1.23456789012345678e3}'])
    expect((await invoke("pay", text)).error.message).toContain("has more digits than a number can hold");
});

test("the summary asks only for the addresses that an API uses", async () => {
  const user = project({
    "specs/run.tools.json": [command("run", ["ls"])],
    "specs/mix.tools.json": [sql("ask", "SELECT 1"), http("get", "GET", "/a")],
    "specs/box.json": { tools: [{ name: "echo", inputSchema: { type: "object" } }] },
    "specs/reach.overrides.yaml": { apis: { box: { source: { mcp: { command: ["box"] } } } } },
  });
  const { stdout, stderr } = await user.reachGen("specs");
  expect(`${stdout}${stderr}`.match(/^.*: set .*$/gm)).toEqual([
    "mix needs a database when it is called: set REACH_MIX_URL.",
    "mix has no server address: set base_url in the overrides.",
  ]);
});
