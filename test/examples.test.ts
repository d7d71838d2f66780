import { expect, onTestFinished, test } from "vitest";
import { SHOP_TOKEN, startShop } from "../examples/services/shop.js";
import { scriptedEndpoint } from "./helpers/model.js";
import { project, repository, runNode } from "./helpers/project.js";

const example = (name, env = {}) =>
  runNode(repository("node_modules/jiti/lib/jiti-cli.mjs"), [repository(`examples/${name}.ts`)], { env });

test("with no endpoint the examples run on a script, and say so", async () => {
  const { status, stdout } = await example("start");
  expect(status).toBe(0);
  expect(stdout).toMatch(/> send_message .*T-1001.*\n {2}< \{"ok":true/);
  expect(stdout).toContain("Scripted model: I opened ticket T-1001 for your Wireless headphones");
  expect(stdout).toContain("Scripted model: The review is in Cedar at ten. I told the team in email E-1.");
});

test("an example uses the endpoint that the environment names", async () => {
  const server = await scriptedEndpoint([["get_order", { order_id: "2025070812345678" }]], "It has arrived.");
  const { status, stdout } = await example("after-sales", { ...server.env, REACH_MODEL: "local" });
  expect([status, server.bodies.length, /scripted/i.test(stdout)]).toEqual([0, 2, false]);
  expect(stdout).toContain("Model local: It has arrived.");
});

test("the example cases pass against the demo shop", async () => {
  const shop = await startShop();
  onTestFinished(() => shop.close());
  const args = ["eval", repository("examples/after-sales.eval.yaml"), "--live", "--from", repository("generated")];
  const { status, stdout } = await project().reach(...args, { REACH_SHOP_URL: shop.url, REACH_SHOP_TOKEN: SHOP_TOKEN });
  expect([status, stdout.match(/passed|failed|skipped/g)]).toEqual([0, ["passed", "passed", "skipped"]]);
});
