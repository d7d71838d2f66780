import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { check } from "../../../generator/cli/check.js";
import { generate } from "../../../generator/cli/generate.js";
import { createReach } from "../../../runtime/index.js";
import { project } from "../../helpers/project.js";
import { inFolder, shop } from "../specs.js";

const OVERRIDES = "specs/reach.overrides.yaml";
const OPERATIONS = { "POST /pay": { operationId: "pay" }, "GET /audit": { operationId: "getAudit" } };
const yaml = (settings) => `apis:\n  shop:\n    tools:\n      pay: { ${settings} }\n`;

/** A project that has been generated. Its commands run in this process. */
async function generated(files = {}) {
  const user = project({ ...inFolder(shop(OPERATIONS)), ...files });
  const [specs, out] = ["specs", "generated"].map((folder) => join(user.cwd, folder));
  vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => void vi.restoreAllMocks());
  const run = (more = {}) => generate({ specs, out, ...more });
  await run();
  /** Loads the catalog as a program in `folder` would. */
  const load = (folder = "") => {
    vi.spyOn(process, "cwd").mockReturnValue(join(user.cwd, folder));
    return createReach({ catalog: user.lock(), store: ":memory:" }).close();
  };
  const findings = async () => {
    const report = join(user.cwd, "report.json");
    vi.spyOn(process.stdout, "write").mockReturnValue(true);
    await check({ specs, out, report });
    return JSON.parse(readFileSync(report, "utf8")).changes;
  };
  return { ...user, run, load, findings, path: (file) => join(user.cwd, file) };
}

test("the reach command refuses a stale lock from any folder, and still shows the audit", async () => {
  const user = await generated({ [OVERRIDES]: yaml("approval: none") });
  user.write({ [OVERRIDES]: yaml("approval: deny") });
  expect(await project().reach("call", "pay", "--from", user.path("generated"))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(
      /is stale: .*reach.overrides.yaml has changed since the tools were generated. Run reach-gen again./,
    ),
  });
  expect((await user.reach("approvals", "list")).stderr).not.toContain("stale");
});

test("a program that is started in another folder uses its project's store, unless that folder has one", async () => {
  const user = await generated({ "src/app.js": "" });
  const [elsewhere, withStore] = [project(), project({ ".reach/reach.db": "" })];
  vi.spyOn(process, "argv", "get").mockReturnValue(["node", user.path("src/app.js")]);
  const callsFrom = async ({ cwd }) => {
    vi.spyOn(process, "cwd").mockReturnValue(cwd);
    const reach = createReach({ catalog: user.lock(), env: {} });
    await reach.invoke({ tool_name: "missing", arguments: {} });
    const [{ calls }] = await reach.audit.summary();
    await reach.close();
    return calls;
  };
  expect([await callsFrom(elsewhere), await callsFrom(user), await callsFrom(withStore)]).toEqual([1, 2, 1]);
  expect(existsSync(join(elsewhere.cwd, ".reach"))).toBe(false);
});

const TOOLS = "- { name: echo, description: Echoes., protocol: command, argv: [echo]MORE }";

test.each([
  ["changed overrides", { [OVERRIDES]: yaml("approval: none") }, { [OVERRIDES]: yaml("approval: deny") }],
  ["new overrides", {}, { [OVERRIDES]: yaml("approval: deny") }],
  ["new overrides in a .yml", {}, { "specs/reach.overrides.yml": yaml("approval: deny") }],
  ["broken overrides", { [OVERRIDES]: yaml("approval: none") }, { [OVERRIDES]: "apis: [" }],
  [
    "a changed tools file",
    { "specs/x.tools.yaml": TOOLS.replace("MORE", "") },
    { "specs/x.tools.yaml": TOOLS.replace("MORE", ", approval: deny") },
  ],
])("a program refuses its catalog beside %s", async (_, before, after) => {
  const user = await generated(before);
  await user.load();
  user.write(after);
  for (const folder of ["", "src/deep"]) expect(() => user.load(folder)).toThrow("is stale");
});

test("comments, line ends, layout, accepted findings and missing specs make nothing stale", async () => {
  const user = await generated({ [OVERRIDES]: yaml("approval: deny") });
  const same = "\ufeff# Ours.\r\naccept: []\r\napis: { shop: { tools: { pay: { approval: 'deny' } } } } # Yes.\r\n";
  user.write({ [OVERRIDES]: same });
  await user.load();
  expect(await user.findings()).toEqual([]);
  rmSync(user.path("specs"), { recursive: true });
  await expect(user.load()).resolves.toBeDefined();
});

test("the overrides that init writes, and another project's, make nothing stale", async () => {
  const user = await generated();
  user.write({ [OVERRIDES]: "apis:\n  shop:\n    tools:\n      # pay:\n" });
  await user.load();
  for (const files of [
    { "package.json": { name: "other" }, [OVERRIDES]: yaml("approval: deny") },
    { [OVERRIDES]: "apis: { crm: { exclude: [pay] } }" },
  ]) {
    vi.spyOn(process, "cwd").mockReturnValue(project(files).cwd);
    await expect(createReach({ catalog: user.lock(), store: ":memory:" }).close()).resolves.toBeDefined();
  }
});

test("--check fails on overrides that changed no tool, since the runtime would refuse the lock", async () => {
  const user = await generated();
  user.write({ [OVERRIDES]: yaml("approval: confirm") });
  expect((await user.findings()).map(({ rule }) => rule)).toEqual(["overrides-changed"]);
});

const GUARDED = `rate_limit: { per_user: 5 }\n${yaml("approval: deny")}`;

test.each([
  ["emptied", GUARDED, (user) => user.write({ [OVERRIDES]: "# Nothing.\n" })],
  ["deleted", GUARDED, (user) => rmSync(user.path(OVERRIDES))],
  ["renamed", GUARDED, (user) => renameSync(user.path(OVERRIDES), user.path("specs/reach.overrides (1).yaml"))],
  ["cut short", GUARDED, (user) => user.write({ [OVERRIDES]: "rate_limit: { per_user: 5 }\napis:\n" })],
  ["lost with only an exclusion", "apis: { shop: { exclude: [pay] } }", (user) => rmSync(user.path(OVERRIDES))],
])("overrides that are %s stop generation until a flag accepts it", async (_, overrides, lose) => {
  const user = await generated({ [OVERRIDES]: overrides });
  const before = user.snapshot();
  lose(user);
  await expect(user.run()).rejects.toThrow(/would lose \d guards?\..* pay: .*give --accept-lost-guards/);
  expect(user.snapshot()).toEqual(before);
  expect(await user.run({ acceptLostGuards: true })).toBe(0);
  expect(user.lock().tools.find(({ name }) => name === "pay").approval).toBeUndefined();
});

test("an edit that loosens a guard, or the loss of overrides with no guard, needs no flag", async () => {
  const user = await generated({ [OVERRIDES]: yaml("approval: deny") });
  user.write({ [OVERRIDES]: yaml("description: Pays.") });
  expect(await user.run()).toBe(0);
  rmSync(user.path(OVERRIDES));
  expect(await user.run()).toBe(0);
});

test("a formatter's work is one finding that gives the ignore line, and an edit is still an edit", async () => {
  const user = await generated();
  const modules = Object.entries(user.snapshot()).filter(([path]) => path.endsWith(".ts"));
  user.write(
    Object.fromEntries(modules.map(([path, text]) => [path, text.replaceAll('"', "'").replaceAll("  ", "\t")])),
  );
  expect(await user.findings()).toMatchObject([
    {
      rule: "files-formatted",
      message: expect.stringMatching(/rewritten 4 generated files. Add the line .*generated\/ to .prettierignore/),
    },
  ]);
  user.write({ "generated/shop/pay.ts": user.read("generated/shop/pay.ts").replace("POST", "PUT") });
  expect((await user.findings()).map(({ rule }) => rule)).toEqual(["file-edited", "files-formatted"]);
});
