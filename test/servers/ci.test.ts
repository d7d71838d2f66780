import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openapi } from "../generator/specs.js";
import { project, repository, runNode } from "../helpers/project.js";
import { installConda } from "./support/install.js";

const page = readFileSync(repository("docs/guides/ci.md"), "utf8");
const workflows = [...page.matchAll(/^```yaml\n(name:.*?)^```/gms)].map(([, text]) => text);

test("the documented workflows pass actionlint", async () => {
  const [actionlint, shellcheck] = await Promise.all(["actionlint=1.7.12", "shellcheck"].map(installConda));
  expect(workflows).toHaveLength(2);
  for (const input of workflows) {
    const args = ["-shellcheck", join(shellcheck, "shellcheck"), "-"];
    expect(execFileSync(join(actionlint, "actionlint"), args, { input, encoding: "utf8" })).toBe("");
  }
});

const spec = (...ids) =>
  openapi(Object.fromEntries(ids.map((operationId) => [`GET /${operationId}`, { operationId }])));
const APP = "apps/my shop";
const SPEC = `${APP}/specs/shop.json`;

function repo(files) {
  const made = project({ ".gitignore": "node_modules", ...files });
  const identity = [
    "user.name=test",
    "user.email=test@example.invalid",
    "commit.gpgsign=false",
    "protocol.file.allow=always",
  ];
  const git = (...args) =>
    execFileSync("git", [...identity.flatMap((setting) => ["-c", setting]), ...args], {
      cwd: made.cwd,
      encoding: "utf8",
      stdio: "pipe",
    });
  const commit = () => [git("add", "-A"), git("commit", "-qm", "Change", "--allow-empty")];
  const reachGen = (folder, ...args) =>
    runNode(repository("dist/generator/bin.js"), args, { cwd: join(made.cwd, folder) });
  const diff = async (folder, ...args) => {
    const { status, stdout, stderr } = await reachGen(folder, "diff", "--base", "HEAD", "--format", "json", ...args);
    const { changes = [], notes = [] } = JSON.parse(stdout || "{}");
    return { status, rules: changes.map(({ rule }) => rule), notes, stderr };
  };
  git("init", "-q");
  commit();
  return { ...made, git, commit, reachGen, diff };
}
const REMOVED = { status: 1, rules: ["tool-removed"] };

test("diff --base finds a removed tool from any folder, and leaves the repository as it was", async () => {
  const { write, diff, git } = repo({ [SPEC]: spec("getA", "getB") });
  expect(await diff(APP, "specs")).toMatchObject({ status: 0, rules: [], stderr: "" });
  write({ [SPEC]: spec("getA") });
  const before = git("status", "--porcelain");
  for (const [folder, specs] of [
    [APP, "specs"],
    [".", `${APP}/specs/`],
    [`${APP}/specs`, "."],
    [APP, "specs/shop.json"],
  ]) {
    expect(await diff(folder, specs)).toMatchObject(REMOVED);
  }
  expect(git("status", "--porcelain")).toBe(before);
});

test("the documented gate fails in a monorepo's subfolder", async () => {
  const { write, commit, reachGen } = repo({ [SPEC]: spec("getA", "getB") });
  write({ [SPEC]: spec("getA") });
  commit();
  const [, command] = /npx reach-gen (diff .*)/.exec(workflows[0]);
  const args = command.replace(/ --report .*/, "").split(" ");
  expect(await reachGen(APP, ...args)).toMatchObject({ status: 1, stdout: expect.stringContaining("tool-removed") });
});

test("the revision's own overrides are compared", async () => {
  const rules = (approval) => ({
    [`${APP}/rules.yaml`]: `apis: { shop: { tools: { getA: { approval: ${approval} } } } }`,
  });
  const { write, diff } = repo({ [SPEC]: spec("getA"), ...rules("confirm") });
  write(rules("none"));
  expect((await diff(APP, "specs", "--overrides", "rules.yaml")).rules).toHaveLength(1);
});

test("specs that moved, or that the revision cannot build, are compared with its lock", async () => {
  const { cwd, write, commit, reachGen, diff } = repo({ [SPEC]: spec("getA", "getB") });
  await reachGen(APP, "specs");
  write({ [SPEC]: '{ "openapi": "3.1.0", ' });
  commit();
  write({ [SPEC]: spec("getA"), [`${APP}/apis/shop.json`]: spec("getA") });
  expect(await diff(APP, "specs")).toMatchObject(REMOVED);
  expect(await diff(APP, "apis")).toMatchObject({ ...REMOVED, notes: ["HEAD has no apis, so its lock was compared."] });

  rmSync(join(cwd, APP, "generated"), { recursive: true });
  expect(await diff(APP, "specs", "--out", "none")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^HEAD:apps\/my shop\/specs\/shop.json:1/),
  });
});

test("specs in a submodule are read at the commit that the revision names", async () => {
  const inner = repo({ "v1/shop.json": spec("getA", "getB") });
  const { git, commit, write, diff } = repo({});
  git("submodule", "add", inner.cwd, "apis");
  commit();
  write({ "apis/v1/shop.json": spec("getA") });
  expect(await diff(".", "apis/v1")).toMatchObject(REMOVED);
});

test("new specs pass, and a comparison that cannot be made does not", async () => {
  const { write, diff, reachGen } = repo({ ".gitignore": "node_modules\npulled" });
  write({ [SPEC]: spec("getA"), "pulled/shop.json": spec("getA") });
  expect(await diff(APP, "specs")).toMatchObject({ status: 0, rules: ["tool-added"] });
  expect(await diff(APP, "spces")).toMatchObject({ status: 2 });
  expect(await diff(".", "pulled")).toMatchObject({ status: 2, stderr: expect.stringContaining("git ignores pulled") });
  expect(await reachGen(APP, "diff", "--base", "HEAD^1", "specs")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('git has no revision "HEAD^1". In a shallow clone'),
  });
});
