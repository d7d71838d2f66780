import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { runNode } from "../../helpers/project.js";
import { integer, read, scratch, setUp, write } from "../support.js";
import { dist, project } from "./command.js";

const tools = [
  read("get", { id: integer }),
  write("post", {}, { approval: undefined }),
  write("wipe", {}, { effect: "destructive", approval: undefined }),
];

test("reach list shows what the caller may use", async () => {
  const { reach } = project((await setUp(tools)).catalog);
  const [text, all] = await Promise.all([reach("list"), reach("list", "--all", "--format", "json")]);
  expect(text.stdout).toBe(
    "TOOL  EFFECT  APPROVAL  EVIDENCE  DESCRIPTION\nget   read    none      -         The tool get.\npost  write   confirm   -         The tool post.\n",
  );
  expect(all.json().map(({ name }) => name)).toEqual(["get", "post", "wipe"]);
  expect(all.json()[0].input).toEqual({ type: "object", properties: { id: integer }, additionalProperties: false });
});

test("reach call needs --yes for a write, and refuses a destructive tool", async () => {
  const { catalog, requests } = await setUp(tools);
  const { reach } = project(catalog);
  const [get, post, wipe] = await Promise.all([
    reach("call", "get", '{"id":"1"}'),
    reach("--from", "generated", "call", "post", "--yes=false"),
    reach("call", "wipe", "--yes"),
  ]);
  expect([get.status, get.json().ok]).toEqual([0, true]);
  expect([post.status, post.json().error.code]).toEqual([1, "approval_required"]);
  expect([wipe.status, wipe.json().error.code]).toEqual([1, "denied"]);
  expect((await reach("call", "post", "--yes", "{}")).status).toBe(0);
  expect(requests.map(({ url }) => url)).toEqual(["/get?id=1", "/post"]);
});

test("reach.config.ts adds options", async () => {
  const { cwd, reach } = project((await setUp(tools)).catalog);
  const config = `import type { ReachOptions } from "reach-gen/runtime";
    import { ToolError } from "reach-gen/runtime";
    export default { confirm: () => !ToolError } satisfies ReachOptions;`;
  writeFileSync(join(cwd, "reach.config.ts"), config);
  expect((await reach("call", "post")).json().error.code).toBe("denied");
});

test("a misspelt option in the config is an error", async () => {
  const { write, reach } = project((await setUp(tools)).catalog);
  write({ "reach.config.js": "export default { authorise: () => false };" });
  expect(await reach("call", "get")).toMatchObject({
    status: 2,
    stderr: 'reach.config.js: "authorise" is not an option. Did you mean "authorize"?\n',
  });
});

test("from another folder, the project's config and store still hold", async () => {
  const { catalog, requests } = await setUp(tools);
  const { cwd, write, reach } = project(catalog);
  write({ "reach.config.js": 'export default { authorize: ({ tool }) => tool.name !== "get" };' });
  const elsewhere = async (...args) => {
    const options = { cwd: scratch(), env: {} };
    const { stdout } = await runNode(dist("runtime/bin.js"), [...args, "--from", join(cwd, "generated")], options);
    return JSON.parse(stdout).error.code;
  };
  expect((await reach("call", "post", "--yes")).status).toBe(0);
  expect([await elsewhere("call", "post", "--yes"), await elsewhere("call", "get")]).toEqual([
    "repeated_call",
    "denied",
  ]);
  expect(requests).toHaveLength(1);
});

test.each([{}, { REACH_STORE: "data/reach.db" }, { REACH_STORE: "~/reach.db" }])(
  "with %j, a first call from another folder and a second in the project share one store",
  async (variables) => {
    const { catalog, requests } = await setUp(tools);
    const [env, elsewhere] = [{ ...variables, HOME: scratch() }, scratch()];
    const { cwd, reach } = project(catalog, env);
    const call = ["call", "post", "--yes", "--context", '{"user_id":"u","idempotency_key":"k"}'];
    await runNode(dist("runtime/bin.js"), [...call, "--from", join(cwd, "generated")], { cwd: elsewhere, env });
    expect((await reach(...call)).json()).toMatchObject({ ok: true, replayed: true });
    expect([requests.length, readdirSync(elsewhere)]).toEqual([1, []]);
    expect(readdirSync(env.HOME).includes("reach.db")).toBe(variables.REACH_STORE === "~/reach.db");
  },
);

test("a near miss in --context is pointed out", async () => {
  const { stderr } = await project((await setUp(tools)).catalog).reach("list", "--all", "--context", '{"userId":"u"}');
  expect(stderr).toBe('--context has "userId". Did you mean "user_id"?\n');
});

test.each([
  [["list", "--from", "nowhere"], "There is no nowhere/reach.lock.json. Run reach-gen first"],
  [["list", "--context", "[]"], "--context must be a JSON object"],
  [["lst"], 'Unknown command: lst. Did you mean "list"?'],
  [[], "Name a command."],
  [
    ["call"],
    "Too few arguments: 0 of 1.\nThe form is: reach call <tool> [arguments]\nRun reach call --help for usage.",
  ],
  [["call", "a", "{}", "--stdin"], "The arguments stdin and arguments do not go together."],
  [["call", "a", "--yes=no"], "--yes takes no value."],
  [["--from", "--all", "list"], "--from needs a value."],
  [["search", "a", "--limit", "few"], "--limit must be a number."],
  [["approvals", "aprove"], 'action, Given: "aprove", Choices: "list", "show", "approve", "reject"'],
])("reach %j is bad usage", async (args, message) => {
  const result = await project({ apis: [], tools: [], policy: {} }).reach(...args);
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("reach help is --help, and a negative number is no flag", async () => {
  const { reach } = project((await setUp(tools)).catalog);
  const [word, flag, search] = await Promise.all([
    reach("help", "call"),
    reach("call", "--help"),
    reach("search", "-15 a-b", "post", "--limit", "1"),
  ]);
  expect([word.status, word.stdout]).toEqual([0, flag.stdout]);
  expect(search.stdout).toMatch(/^TOOL.*\npost .*\n$/);
});

test.each([
  [["help"], "help"],
  [["--", "--yes"], "--yes"],
  [["007"], "007"],
  [["-5"], "-5"],
  [["- a"], "- a"],
])("reach call %j takes the word as it is", async (args, name) => {
  const { json } = await project({ apis: [], tools: [], policy: {} }).reach("call", ...args);
  expect(json().error.message).toContain(`There is no tool named "${name}"`);
});

test("importing the runtime and listing tools loads no heavy library", () => {
  const folder = scratch();
  const hooks = `export const resolve = (name, context, next) => {
    if (/^(zod|ajv|undici|@photostructure|pg|re2js|graphql|@grpc|@opentelemetry)/.test(name)) throw new Error(name);
    return next(name, context);
  };`;
  writeFileSync(join(folder, "hooks.mjs"), hooks);
  const main = `(await import("node:module")).register("./hooks.mjs", import.meta.url);
    console.log((await import("${pathToFileURL(dist("runtime/index.js"))}")).createReach().list());`;
  writeFileSync(join(folder, "main.mjs"), main);
  expect(execFileSync(process.execPath, [join(folder, "main.mjs")]).toString()).toBe("[]\n");
});
