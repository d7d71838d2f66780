import { spawn } from "node:child_process";
import { existsSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { load } from "js-yaml";
import { expect, onTestFinished, test } from "vitest";
import { overridesJsonSchema } from "../../../generator/config/schema.js";
import { project, repository } from "../../helpers/project.js";
import { inFolder, object, parameter, reply, shop, string } from "../specs.js";

const orders = {
  "GET /orders/{id}": {
    tags: ["orders"],
    parameters: [parameter("id", "path")],
    responses: reply(object({ id: string })),
  },
};
const users = { "DELETE /users/{id}": { tags: ["users"] } };
const both = inFolder(shop({ ...orders, ...users }));

test("the summary tells what was made and what was skipped", async () => {
  const user = project(inFolder(shop({ ...orders, ...users, "GET /x": { parameters: [{ $ref: "x.json" }] } })));
  const { status, stdout, stderr } = await user.reachGen("specs");
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toBe(`API   tools  read  write  destructive  skipped  excluded  tokens
shop      2     1      0            1        1         0     ~57

Skipped 1 operation of shop:
  GET /x: specs/shop.json:52:13: The reference "x.json" names a file that does not exist. Check the path, which is relative to this file.

shop has no server address: set base_url in the overrides, or REACH_SHOP_URL.

2 tools in generated: 6 files written.
`);
});

test("two runs give the same bytes, wherever they run, and the second touches nothing", async () => {
  const [one, other] = [project(both), project(both)];
  await Promise.all([one.reachGen("specs"), other.reachGen(join(other.cwd, "specs"), { LANG: "tr_TR.UTF-8" })]);
  expect(other.snapshot()).toEqual(one.snapshot());
  const written = () => statSync(join(one.cwd, "generated/index.ts")).mtimeMs;
  const before = written();
  expect((await one.reachGen("specs")).stdout).toContain("up to date");
  expect(written()).toBe(before);
});

test("stale modules go, and other files stay, even a copy of a generated one", async () => {
  const user = project(both);
  await user.reachGen("specs");
  user.write({
    ...inFolder(shop(orders)),
    "generated/shop/mine.ts": user.read("generated/shop/users.ts"),
    "generated/README.md": "Mine.",
  });
  await user.reachGen("specs");
  expect(Object.keys(user.snapshot()).sort()).toEqual(
    [".gitattributes", "README.md", "index.ts", "reach.lock.json", "shop/api.ts", "shop/mine.ts", "shop/orders.ts"].map(
      (file) => `generated/${file}`,
    ),
  );
});

test("a file that Reach did not write is never overwritten", async () => {
  const user = project({ ...both, "generated/index.ts": "export const mine = 1;\n" });
  const { status, stderr } = await user.reachGen("specs");
  expect(status).toBe(2);
  expect(stderr).toContain("generated/index.ts: reach-gen did not write this, and will not overwrite it.");
  expect(user.snapshot()).toEqual({ "generated/index.ts": "export const mine = 1;\n" });
});

test("a failure halfway through writing is undone", async () => {
  const user = project(both);
  await user.reachGen("specs");
  // The second API's folder cannot be made, which shows only after the first one's files are in place.
  symlinkSync("nowhere", join(user.cwd, "generated/zoo"));
  const before = user.snapshot();
  user.write({ ...inFolder(shop({ "GET /new": {} })), "specs/zoo.json": both["specs/shop.json"] });
  expect((await user.reachGen("specs")).status).toBe(2);
  expect(user.snapshot()).toEqual(before);
});

test("a lock cannot have files outside the output removed", async () => {
  const user = project(both);
  await user.reachGen("specs");
  user.write({
    "other/index.ts": user.read("generated/index.ts"),
    "generated/reach.lock.json": { ...user.lock(), files: { "../other/index.ts": "" } },
  });
  await user.reachGen("specs");
  expect(existsSync(join(user.cwd, "other/index.ts"))).toBe(true);
});

test("bad input leaves the previous output as it was", async () => {
  const user = project(both);
  await user.reachGen("specs");
  const before = user.snapshot();
  user.write({ "specs/crm.yaml": "openapi: [", "specs/reach.overrides.yaml": "apis:\n  shop:\n    exclde: []\n" });
  const { status, stdout, stderr } = await user.reachGen("specs");
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(
    /^specs\/crm.yaml:1:11: Invalid YAML.*\nspecs\/reach.overrides.yaml:3:5: Unknown key "exclde". Did you mean "exclude"\?\n2 errors. Nothing was written.\n$/,
  );
  expect(user.snapshot()).toEqual(before);
});

test.each([
  [[], "Too few arguments: 0 of 1.\nThe form is: reach-gen <specs>"],
  [["nowhere"], "nowhere: There is no such file or folder."],
  [["specs", "--fast"], "Unknown argument: fast"],
  [["specs", "--chek"], 'Did you mean "check"?'],
  [["specs", "--out"], "--out"],
  [["generate", "specs"], "Unknown argument: specs.\nThe form is: reach-gen <specs>"],
  [["lnt", "specs"], 'Unknown command: lnt. Did you mean "lint"?'],
  [["specs", "--check=yes"], "--check takes no value."],
  [[""], "<specs> is empty."],
  [["diff", "specs"], "Give two versions of the specs, or one with --base REF."],
  [["diff"], "Too few arguments: 0 of 1.\nThe form is: reach-gen diff <before> [after]"],
  [["init", "specs", "--check"], "Unknown argument: check."],
  [["lint", "specs", "--fail-on", "risky"], 'fail-on, Given: "risky", Choices: "any", "warning", "error", "never"'],
  [["specs", "--check", "--format", "xml"], 'format, Given: "xml", Choices: "text", "json", "markdown", "github"'],
  [["specs", "--fail-on", "any"], "--fail-on needs --check."],
  [["specs", "--overrides", "gone.yaml"], "gone.yaml: There is no such file or folder."],
  [["specs", "--out", "package.json"], "package.json"],
  [["specs", "--out", "merged"], "merged/reach.lock.json: The lock cannot be read"],
  [["specs", "--out", "newer"], "Upgrade reach-gen."],
])("reach-gen %j is bad usage", async (args, message) => {
  const user = project({
    ...both,
    "merged/reach.lock.json": "<<<<<<< HEAD",
    "newer/reach.lock.json": { format_version: 99 },
  });
  const { status, stderr } = await user.reachGen(...args);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("--help lists the commands, or the flags of one", async () => {
  const user = project();
  expect((await user.reachGen("--help")).stdout).toContain("reach-gen diff <before> [after]");
  const { status, stdout } = await user.reachGen("pull", "--help");
  expect([status, stdout.match(/--\w+/g)]).toEqual([0, ["--help", "--version", "--out", "--overrides"]]);
});

test("a shell completes commands, flags and choices", async () => {
  const user = project();
  const offered = async (...words) =>
    (await user.reachGen("--get-yargs-completions", "reach-gen", ...words, { SHELL: "bash" })).stdout
      .trim()
      .split("\n");
  expect((await user.reachGen("completion")).stdout).toContain("reach-gen --get-yargs-completions");
  expect(await offered("")).toEqual(expect.arrayContaining(["diff", "lint"]));
  expect(await offered("")).not.toContain("$0");
  expect(await offered("lint", "--")).toContain("--fail-on");
  expect(await offered("lint", "specs", "--fail-on", "")).toEqual(["any", "warning", "error", "never"]);
});

test("init writes a file that changes nothing, whose lines work once uncommented, and never overwrites it", async () => {
  const user = project(both);
  await user.reachGen("specs", "--out", "plain");
  expect((await user.reachGen("init", "specs")).status).toBe(0);
  await user.reachGen("specs");
  expect(user.lock()).toEqual(user.lock("plain"));

  const started = user.read("specs/reach.overrides.yaml");
  expect(started).toContain("$schema=../node_modules/reach-gen/overrides.schema.json");
  expect((await user.reachGen("init", "specs")).status).toBe(2);
  user.write({ "specs/reach.overrides.yaml": started.replace(/^( +)# /gm, "$1") });
  expect(await user.reachGen("specs", "--verify")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("types checked"),
  });
  expect(user.lock().tools[1].result_shape).toEqual({ id: "id" });
});

test("--watch follows saves by renaming, and outlives bad input", async () => {
  const user = project(inFolder(shop(orders)));
  const watcher = spawn(process.execPath, [repository("dist/generator/bin.js"), "specs", "--watch"], { cwd: user.cwd });
  onTestFinished(() => void watcher.kill());
  let log = "";
  watcher.stderr.on("data", (text) => {
    log += text;
  });
  const runs = (count) => expect.poll(() => log.split("Watching").length - 1, { timeout: 30_000 }).toBe(count);
  const save = (content) => {
    user.write({ draft: content });
    renameSync(join(user.cwd, "draft"), join(user.cwd, "specs/shop.json"));
  };
  await runs(1);
  save("{");
  await runs(2);
  expect(log).toContain("Invalid JSON");
  save(both["specs/shop.json"]);
  await runs(3);
  expect(user.lock().tools).toHaveLength(2);
});

test("the schema for editors is current, and accepts the worked example", () => {
  const schema = JSON.parse(readFileSync(repository("overrides.schema.json"), "utf8"));
  expect(schema).toEqual(overridesJsonSchema());
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);
  expect(
    validate(load(readFileSync(repository("specs/reach.overrides.yaml"), "utf8"))),
    JSON.stringify(validate.errors),
  ).toBe(true);
  expect(validate({ apis: { shop: { tool: {} } } })).toBe(false);
});

test.each([
  "reach.overrides.yaml",
  "specs/reach-overrides.yml",
  "specs/overrides.yaml",
  "specs/x/reach.overrides.yaml",
])("overrides in %s are not passed over", async (file) => {
  const user = project({ ...both, [file]: "apis: { shop: { include: [] } }", "none.yaml": "" });
  expect(await user.reachGen("specs")).toMatchObject({
    status: 2,
    stderr: `${file}: These overrides would be ignored. Move them to specs/reach.overrides.yaml, or name them with --overrides.\n1 error. Nothing was written.\n`,
  });
  expect((await user.reachGen("specs", "--overrides", "none.yaml")).status).toBe(0);
});

test("the summary names the tools that no role may use", async () => {
  const overrides = `{ roles: { staff: { permissions: ["order:*"] } }, apis: { shop: { defaults: { permissions: ["oder:read"] } } } }`;
  const { stdout } = await project({ ...both, "specs/reach.overrides.yaml": overrides }).reachGen("specs");
  expect(stdout).toContain('No role may use get_order. Check "permissions" and "resource_policy".\n');
});
