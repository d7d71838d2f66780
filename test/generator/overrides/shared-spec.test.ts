import { join } from "node:path";
import { expect, test } from "vitest";
import { readLock } from "../../../runtime/contract/lock.js";
import { built, opened, project, typeErrors } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { body, inFolder, object, openapi, ref, reply, string } from "../specs.js";

const schemas = {
  Order: object({ id: { ...string, description: "Marker of orders." }, note: string }),
  Invoice: object({ id: { ...string, description: "Marker of invoices." } }),
};
const spec = openapi(
  {
    "GET /order": { operationId: "getOrder", responses: reply(ref("Order")) },
    "PUT /order": {
      operationId: "saveOrder",
      requestBody: body(ref("Order")),
      responses: reply(object({ saved: ref("Order") })),
    },
    "GET /invoice": { operationId: "getInvoice", responses: reply(ref("Invoice")) },
  },
  { schemas, servers: [{ url: "https://shop.invalid" }] },
);
const specs = (apis) => ({ "shop.json": spec, "reach.overrides.yaml": { apis } });
const count = (files, text) => Object.values(files).join().split(text).length - 1;

test("a second API has its own address, credential and overrides, and no second copy of a schema", async () => {
  const [production, staging] = [await serve(), await serve()];
  const shop = { base_url: production.url, exclude: ["getInvoice"] };
  const alone = project(inFolder(specs({ shop })));
  const both = project(
    inFolder(
      specs({ shop, staging: { spec: "shop", base_url: staging.url, tools: { getOrder: { result_shape: ["id"] } } } }),
    ),
  );
  for (const { reachGen } of [alone, both]) expect(await reachGen("specs")).toMatchObject({ status: 0, stderr: "" });
  const { "generated/staging/order.ts": _, ...others } = both.snapshot();
  expect(count(others, "Marker of orders.")).toBe(count(alone.snapshot(), "Marker of orders."));
  expect(both.read("generated/staging/order.ts")).toContain("input: original.saveShopOrder.input");
  expect(await typeErrors(both)).toEqual([]);
  expect((await both.reachGen("specs", "--check")).status).toBe(0);

  const env = { REACH_SHOP_TOKEN: "for-shop", REACH_STAGING_TOKEN: "for-staging" };
  const { invoke } = opened(readLock(join(both.cwd, "generated/reach.lock.json")), { env });
  expect((await invoke("save_staging_order", { id: [] })).error.code).toBe("invalid_arguments");
  for (const name of ["save_staging_order", "get_invoice", "save_shop_order"])
    expect((await invoke(name)).error).toBeUndefined();
  expect(
    [production, staging].map(({ requests }) => requests.map(({ url, headers }) => `${url} ${headers.authorization}`)),
  ).toEqual([["/order Bearer for-shop"], ["/order Bearer for-staging", "/invoice Bearer for-staging"]]);
});

test.each([
  [{ staging: { spec: "shoop" } }, 'No spec is called "shoop". Did you mean "shop"?'],
  [{ shop: { spec: "shop" } }, 'There is already an API "shop".'],
  [{ staging: { spec: "shop", source: "https://shop.invalid/spec" } }, 'Give "source" on shop'],
])("%j is an error", async (apis, message) => {
  expect((await built(specs(apis))).errors).toEqual([expect.stringContaining(message)]);
});

test("an API that would reach the other's server gets a warning", async () => {
  const { warnings } = await built(specs({ staging: { spec: "shop" } }));
  expect(warnings).toEqual([expect.stringContaining("staging has the same address as shop.")]);
});
