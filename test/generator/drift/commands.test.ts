import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { render } from "../../../generator/report/formats.js";
import { project } from "../../helpers/project.js";
import { array, inFolder, integer, object, openapi, parameter, ref, reply, shop, string } from "../specs.js";
import { drift } from "./support.js";

const operations = (id = string) => ({
  "GET /orders/{id}": {
    operationId: "getOrder",
    parameters: [parameter("id", "path", id)],
    responses: reply(ref("Order")),
  },
  "GET /orders": { operationId: "listOrders", responses: reply(array(ref("Order"))) },
});
const specs = (fields = { id: string, total: integer }, overrides?, id?) =>
  inFolder(shop(operations(id), { schemas: { Order: object(fields) } }, overrides));

async function generated(files = specs()) {
  const made = project(files);
  expect((await made.reachGen("specs")).status).toBe(0);
  const check = async (...args) => {
    const { status, stdout } = await made.reachGen("specs", "--check", "--format", "json", ...args);
    return { status, ...JSON.parse(stdout) };
  };
  return { ...made, check };
}

test("--check writes nothing, and fails from the level that it is given", async () => {
  const { reachGen, write, snapshot, check } = await generated();
  expect(await reachGen("specs", "--check")).toEqual({
    status: 0,
    stdout: "No drift. The output is up to date.\n",
    stderr: "",
  });
  const output = snapshot();
  write(specs({ id: string, total: integer, note: string }));
  expect([(await check()).status, (await check("--fail-on", "risky")).status]).toEqual([1, 0]);
  write(specs({ id: string, total: string }));
  expect((await check("--fail-on", "never")).status).toBe(0);
  const { status, stdout } = await reachGen("specs", "--check", "--fail-on", "breaking");
  expect([status, stdout.replace(/ d[0-9a-f]{7}/, " ID")]).toEqual([
    1,
    `breaking: The result field "total" changed its type from integer to string. [result-type-changed ID]
  Tools: get_order, list_orders ([].total)
  To do: Read the new type.

1 change in 2 tools: 1 breaking.
`,
  ]);
  expect(snapshot()).toEqual(output);
});

test("--check passes a change that no tool sees, and says that the files would differ", async () => {
  const shaped = "defaults: { result_shape: [id] }";
  const { write, check } = await generated(specs(undefined, shaped));
  write(specs({ id: string }, shaped));
  expect(await check()).toMatchObject({
    status: 0,
    changes: [],
    notes: [expect.stringContaining("Generating would rewrite 2 modules")],
  });
});

test("--check finds edited and missing files, but not other line ends", async () => {
  const { cwd, read, write, check } = await generated();
  write({ "generated/index.ts": `\ufeff${read("generated/index.ts").replaceAll("\n", "\r\n")}` });
  expect((await check()).status).toBe(0);
  write({ "generated/index.ts": `${read("generated/index.ts")}// mine\n` });
  rmSync(join(cwd, "generated/shop/types.ts"));
  expect((await check()).changes).toMatchObject([
    { tool: "", rule: "file-edited", level: "breaking", at: { file: "generated/index.ts" } },
    { rule: "file-missing", message: "The generated file generated/shop/types.ts is missing." },
  ]);
});

test("--check fails without an output whatever the level, and gives 2 for bad input or usage", async () => {
  const { cwd, reachGen, write } = project(specs());
  const { status, stdout } = await reachGen("specs", "--check", "--fail-on", "never");
  expect([status, existsSync(join(cwd, "generated"))]).toEqual([1, false]);
  expect(stdout).toContain("There is no output to compare with.");
  expect(await reachGen("specs", "--fail-on", "risky")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("needs --check"),
  });
  write({ "specs/shop.json": "{" });
  expect(await reachGen("specs", "--check")).toMatchObject({ status: 2, stdout: "" });
});

test("--report says what a generation changed, even one that drift stops", async () => {
  const shaped = "tools: { getOrder: { result_shape: [total] } }";
  const { reachGen, write, read } = await generated(specs(undefined, shaped));
  write(specs({ id: string, sum: integer }, shaped));
  expect((await reachGen("specs", "--report", "out/drift.json")).status).toBe(2);
  expect(JSON.parse(read("out/drift.json")).changes[0]).toMatchObject({
    tool: "get_order",
    rule: "shape-field-removed",
    after: "sum",
  });
  write(specs({ total: integer }, shaped));
  expect((await reachGen("specs", "--report", "drift.md")).status).toBe(0);
  expect(read("drift.md")).toContain("### Breaking (1)\n\n- **result-field-removed**");
});

test("diff pairs two files of other names, keeps names, and fails only on what breaks", async () => {
  const spec = (total, getOrder = "getOrder") => {
    const text = JSON.stringify(
      openapi(operations(), {
        schemas: { Order: object({ total }) },
        security: [{ key: [] }],
        components: { securitySchemes: { key: { type: "http", scheme: "bearer" } } },
      }),
    );
    return text.replace("getOrder", getOrder);
  };
  const { reachGen } = project({
    "v1.json": spec(integer),
    "v2.json": spec({ ...integer, deprecated: true }, "fetchIt"),
    "new/v3.json": spec(string),
  });
  const mild = await reachGen("diff", "v1.json", "v2.json", "--format", "json");
  expect([mild.status, JSON.parse(mild.stdout).changes]).toMatchObject([
    0,
    [{ tool: "get_order", rule: "result-deprecated", level: "risky" }],
  ]);
  expect((await reachGen("diff", "v1.json", "new")).status).toBe(1);
});

test("--usages lists the lines that use a broken field or tool, and no others", async () => {
  const { write, check } = await generated();
  write({
    "tsconfig.json": {
      compilerOptions: { strict: true, module: "nodenext", types: [], lib: ["es2022"] },
      include: ["app.ts"],
    },
    "app.ts": `import type { Tool } from "reach-gen/runtime";
import { getOrder as fetchOne, listOrders } from "./generated/index.js";
declare function call<A, R>(tool: Tool<A, R>, args: NoInfer<A>): R;
const order = call(fetchOne, {
  id: "1",
});
export const a = order.total;
export const { total } = call(listOrders, {})[0] ?? {};
export const b = order["total"];
export const c = { total: 1, id: order.id }.total;
`,
    ...specs({ id: string }, undefined, integer),
  });
  const { changes } = await check("--usages", "tsconfig.json");
  expect(changes.map(({ rule, usages }) => [rule, usages.map(({ file, line }) => `${file}:${line}`)])).toEqual([
    ["input-type-changed", ["app.ts:5"]],
    ["result-field-removed", ["app.ts:7", "app.ts:8", "app.ts:9"]],
  ]);
  write(specs(undefined, "exclude: [getOrder]"));
  expect((await check("--usages", "tsconfig.json")).changes[0].usages).toMatchObject([
    { line: 4, code: "const order = call(fetchOne, {" },
  ]);
});

test("a spec's text stays text in every format", async () => {
  const name = "a`b\n::error::x ##[error] <img src=x> @team 100%";
  const report = await drift(
    shop(operations(), { schemas: { Order: object({ id: string, [name]: string }) } }),
    shop(operations(), { schemas: { Order: object({ id: string }) } }),
  );
  const lines = render(report, "github").trimEnd().split("\n");
  expect(lines).toEqual([
    expect.stringMatching(/^::error title=result-field-removed d\w+::.*100%25.*%0ATools: /),
    report.summary,
  ]);
  expect(render(report, "text")).not.toMatch(/^\s*::|##\[/m);
  const outsideCode = render(report, "markdown").replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
  expect(outsideCode).not.toMatch(/img|@team|`/);
});

test("diff between two checkouts goes by the names in their locks", async () => {
  const withId = (operationId) => inFolder(shop({ "GET /a": { operationId } }));
  const [base, head] = await Promise.all([generated(withId("getA")), generated(withId("getA"))]);
  for (const { write, reachGen } of [base, head]) {
    write(withId("readA"));
    await reachGen("specs");
  }
  const changesWith = async (name) => {
    head.write({ "specs/reach.overrides.yaml": `apis: { shop: { tools: { readA: { name: ${name} } } } }` });
    await head.reachGen("specs");
    const { stdout } = await head.reachGen("diff", join(base.cwd, "specs"), "specs", "--format", "json");
    return JSON.parse(stdout).changes.map(({ rule }) => rule);
  };
  expect(await changesWith("get_a")).toEqual([]);
  expect(await changesWith("read_a")).toEqual(["tool-renamed"]);
});

test("an acceptance without a tool covers each that its finding touches", async () => {
  const { write, check } = await generated();
  write(specs({ id: string, total: string }));
  const [{ id }] = (await check()).changes;
  write({ "specs/reach.overrides.yaml": `accept: [{ rule: result-type-changed, id: ${id}, reason: Agreed. }]` });
  expect(await check()).toMatchObject({ status: 0, accepted: [{ tools: ["get_order", "list_orders"] }] });
});

test("overrides for an operation whose id has changed are pointed to the new id", async () => {
  const withId = (operationId) => inFolder(shop({ "GET /a": { operationId }, "GET /b": { operationId: "getAs" } }));
  const overrides = { "specs/reach.overrides.yaml": "apis: { shop: { tools: { getA: {} } } }" };
  const { write, check } = await generated({ ...withId("getA"), ...overrides });
  write({ ...withId("readA"), ...overrides });
  expect((await check()).changes[0].message).toBe(
    'No operation is called "getA". GET /a had that id. Use "readA" now.',
  );
});
