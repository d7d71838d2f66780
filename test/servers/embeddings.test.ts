import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { repository } from "../helpers/project.js";
import { scratch } from "../runtime/support.js";
import { ENGLISH, installWithTransformers } from "./support/transformers.js";

test("a local model, loaded by name, finds a tool that shares no word with the request", async () => {
  const project = scratch();
  const bin = join(await installWithTransformers(project), "runtime/bin.js");
  const context = JSON.stringify({ user_id: "u", roles: ["customer", "employee"] });
  const args = [
    bin,
    "search",
    "was I hacked?",
    "--from",
    repository("generated"),
    "--context",
    context,
    "--format=json",
  ];
  async function search(variables) {
    const env = { ...process.env, REACH_STORE: join(project, "store/reach.db"), ...variables };
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { env });
    return { names: JSON.parse(stdout).map(({ name }) => name), stderr };
  }

  expect((await search({})).names).toEqual([]);
  const { names, stderr } = await search({ REACH_EMBED_MODEL: ENGLISH });
  expect(stderr).not.toContain("ReachWarning");
  expect(names.slice(0, 2)).toContain("get_user_login_logs");
  expect(readdirSync(join(project, "store/vectors"))).toEqual([".gitignore", expect.stringMatching(/\.bin$/)]);
});
