import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inFolder, shop } from "../../generator/specs.js";
import { project, repository } from "../../helpers/project.js";
import { startUpstream } from "../../helpers/upstream.js";

test("the hint after a call works as printed, for another caller and from another folder", async () => {
  const upstream = await startUpstream(() => ({}));
  onTestFinished(upstream.close);
  const [owner, elsewhere] = [project(inFolder(shop({ "POST /orders": {} }))), project()];
  await owner.reachGen("specs", "--out", "shop's tools");
  const flags = ["--from", join(owner.cwd, "shop's tools"), "--context", '{"tenant_id":"t1","user_id":"u_1"}'];
  const call = () => elsewhere.reach("call", "create_order", ...flags, { REACH_SHOP_URL: upstream.url });

  const [, hint] = /To give this approval: reach (.*)/.exec((await call()).stderr);
  execFileSync("sh", ["-c", `"$0" "$1" ${hint}`, process.execPath, repository("dist/runtime/bin.js")], {
    cwd: elsewhere.cwd,
  });
  expect([(await call()).status, upstream.requests.length]).toEqual([0, 1]);
});
