import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { init } from "../../../generator/cli/init.js";
import { lintReport } from "../../../generator/lint/report.js";
import { builtSoundly, project } from "../../helpers/project.js";
import { inFolder, shop } from "../specs.js";

const SPECS = {
  ...shop({
    "POST /a": { operationId: "ListUsers" },
    "POST /b": { operationId: "DescribeKey" },
    "POST /c": { operationId: "GetOrCreateCart" },
    "GET /d": { operationId: "getOrder" },
    "GET /e": { operationId: "forget", summary: "Permanently deletes the user" },
  }),
  "notes.proto": 'syntax = "proto3"; message M {} service Notes { rpc GetNote(M) returns (M); }',
};

const effectFindings = async (specs) =>
  lintReport((await builtSoundly(specs)).build).findings.filter(({ rule }) => rule.startsWith("effect"));

test("lint shows the effects that rest on little, and setting one settles it", async () => {
  const findings = await effectFindings(SPECS);
  expect(findings.map(({ rule, places }) => `${rule} ${places[0].tool}`).sort()).toEqual([
    "effect-disputed delete_forget",
    "effect-from-name get_note",
    "effect-may-be-read describe_key",
    "effect-may-be-read list_users",
  ]);
  expect(findings.find(({ rule }) => rule === "effect-disputed").message).toContain('(evidence: summary "delete")');
  expect(findings.find(({ places }) => places[0].tool === "list_users").fix).toMatch(/ListUsers:\s+effect: read/);

  const tools = { ListUsers: { effect: "read" }, DescribeKey: { effect: "write" }, forget: { effect: "destructive" } };
  const apis = { shop: { tools }, notes: { defaults: { effect: "read" } } };
  expect(await effectFindings({ ...SPECS, "reach.overrides.yaml": { apis } })).toEqual([]);
});

test("init offers the lines, and reach list shows the evidence", async () => {
  const user = project(inFolder(SPECS));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  await init({ specs: join(user.cwd, "specs") });
  log.mockRestore();
  const offers = user.read("specs/reach.overrides.yaml").matchAll(/name: (\w+)\n +# +effect: read # (\w+)/g);
  expect([...offers].map(([, name, word]) => `${name} ${word}`)).toEqual([
    "get_note Only",
    "describe_key Its",
    "list_users Its",
  ]);

  await user.reachGen("specs");
  const { stdout } = await user.reach("list", "--all");
  expect(stdout).toMatch(/^get_order +read +none +GET, name "get" /m);
  expect(stdout).toMatch(/^delete_forget +destructive +deny +summary "delete" /m);
});
