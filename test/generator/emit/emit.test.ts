import { join } from "node:path";
import { createJiti } from "jiti";
import { expect, test } from "vitest";
import { verifyOutput } from "../../../generator/emit/verify.js";
import { project, typeErrors } from "../../helpers/project.js";
import { array, body, inFolder, integer, object, parameter, ref, reply, shop, string } from "../specs.js";

test("wrong arguments, and fields outside a result_shape, do not compile", async () => {
  const schemas = {
    Order: object(
      {
        id: { type: "integer", format: "int64" },
        cost: integer,
        note: { ...string, nullable: true },
        items: array(object({ sku: string }, ["sku"])),
      },
      ["id", "note", "items"],
    ),
  };
  const operations = {
    "GET /orders/{id}": {
      parameters: [parameter("id", "path"), parameter("view", "query", integer)],
      responses: reply(ref("Order")),
    },
    "GET /orders": { responses: reply(array(ref("Order"))) },
    "POST /tags": { requestBody: body(array(string)) },
  };
  const overrides = `
    tools:
      GET /orders/{id}:
        params: { id: { name: order_id }, view: { enum: { brief: 1 } } }
        result_shape: { note: note, first: "items[0].sku", skus: "items[].sku" }
      POST /tags: { background: true }
      GET /orders: { result_shape: [id] }`;
  const user = project({
    ...inFolder(shop(operations, { schemas }, overrides)),
    "app.ts": `
      import { createReach } from "reach-gen/runtime";
      import { catalog, createTag, getOrder, listOrders, type ShopTypes } from "./generated/index.js";
      const reach = createReach({ catalog });
      const result = await reach.call(getOrder, { order_id: "1", view: "brief" });
      // @ts-expect-error: the call may have failed
      result.data;
      if (result.ok) {
        result.data satisfies { note: string | null; first?: string; skus: string[] };
        // @ts-expect-error: the list may be empty
        result.data.first satisfies string;
        // @ts-expect-error: outside the shape
        result.data.cost;
      }
      const list = await reach.call(listOrders, {});
      if (list.ok) list.data satisfies Pick<ShopTypes.Order, "id">[];
      const job = await reach.call(createTag, { body: ["a"] });
      if (job.ok) job.data.job_id satisfies string;
      // @ts-expect-error: the spec's name
      await reach.call(getOrder, { id: "1" });
      // @ts-expect-error: the wire value
      await reach.call(getOrder, { order_id: "1", view: 1 });
      // @ts-expect-error: it takes none
      await reach.call(listOrders, { page: 1 });
      // @ts-expect-error: not text
      await reach.call(createTag, { body: [1] });`,
  });
  expect((await user.reachGen("specs")).stderr).toBe("");
  expect(await typeErrors(user, ["app.ts"])).toEqual([]);
});

test("text from a spec stays text, and the modules hold what the lock holds", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the text is meant to look like code
  const hostile = "*/ throw 1; /* `${x}` {{header}} \" ' \\ \u2028 </script>\n@ts-expect-error";
  const field = { ...string, description: hostile, default: hostile, enum: [hostile] };
  const fields = JSON.parse(
    `{"__proto__": ${JSON.stringify(field)}, "constructor": {"type": "string"}, ${JSON.stringify(hostile)}: {"example": "*/"}}`,
  );
  const schemas = {
    Array: object(fields),
    string: string,
    "*/": ref("Array"),
    订单: ref("string"),
    Order: integer,
    order: string,
  };
  const everything = object(
    Object.fromEntries(Object.keys(schemas).map((name, index) => [`f${index}`, ref(name.replace("/", "~1"))])),
  );
  const ids = ["delete", "catalog", "shopApi", "getV_1", "getV1", "class"];
  const operations = Object.fromEntries(
    ids.map((operationId, index) => [
      `POST /${"*/".repeat(index)}`,
      {
        operationId,
        description: hostile,
        tags: [["../../x", "API", "con", "订单"][index % 4]],
        requestBody: body(everything),
        responses: reply(everything),
      },
    ]),
  );
  const user = project(inFolder(shop(operations, { schemas })));
  expect((await user.reachGen("specs")).stderr).toBe("");
  expect(await typeErrors(user)).toEqual([]);
  expect(Object.keys(user.snapshot()).filter((path) => !/^generated\/(shop\/)?[a-z.-]+$/.test(path))).toEqual([]);

  const { catalog } = await createJiti(import.meta.url, { fsCache: false }).import(
    join(user.cwd, "generated/index.ts"),
  );
  const { apis, tools, policy, sources } = user.lock();
  expect(tools).toHaveLength(ids.length);
  expect(JSON.stringify(catalog)).toBe(JSON.stringify({ apis, tools, policy, sources }));
});

test("--verify's check finds a type error at its place", () => {
  const [problem, ...others] = verifyOutput(
    "out",
    new Map([["a.ts", 'import type * as reach from "reach-gen/runtime";\nexport const a: reach.Effect = "x";']]),
  );
  expect([problem.at.line, problem.at.column, others]).toEqual([2, 14, []]);
});
