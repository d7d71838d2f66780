import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SHOP_TOKEN, startShop } from "../../../../examples/services/shop.js";
import { blocksOf } from "../../../helpers/manual.js";
import { project, repository, runNode } from "../../../helpers/project.js";

const blocks = blocksOf("docs/guides/scripts.md");

async function reader() {
  const shop = await startShop();
  onTestFinished(() => shop.close());
  const user = project(Object.fromEntries(blocks.filter(({ file }) => file).map(({ file, text }) => [file, text])));
  cpSync(repository("generated"), join(user.cwd, "generated"), { recursive: true });
  return { ...user, env: { REACH_SHOP_URL: shop.url, REACH_SHOP_TOKEN: SHOP_TOKEN } };
}

test("the guide's script gives the result that it shows", async () => {
  const { reach, env } = await reader();
  const context = '{"user_id":"u_10086","roles":["customer"]}';
  const { stdout } = await reach("run", "refund.ts", "--yes", "--context", context, env);
  const shown = blocks.find(({ language }) => language === "json").text;
  expect(JSON.parse(stdout, (key, value) => (key === "call_id" ? "…" : value))).toEqual(JSON.parse(shown));
});

test("the guide's host approves both writes at once", async () => {
  const { cwd, env } = await reader();
  const { stdout } = await runNode(repository("node_modules/jiti/lib/jiti-cli.mjs"), ["host.ts"], { cwd, env });
  expect(stdout).toMatch(/create_refund_ticket.*send_message.*ok: true,\s+data: 'T-1001'/s);
});
