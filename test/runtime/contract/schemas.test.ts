import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { foldSchema } from "../../../runtime/contract/schema/fold.js";
import { standaloneSchema } from "../../../runtime/contract/schema/standalone.js";
import { integer, object, setUp, string, write } from "../support.js";

const ref = (name) => ({ $ref: `#/$defs/${name}` });
const size = (value) => Buffer.byteLength(JSON.stringify(value));
const times = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, index) => make(index)));

/** Each schema refers twice to the next, and the last to the first. */
const ring = (count) =>
  times(count, (at) => [
    `S${at}`,
    object({ id: integer, left: ref(`S${(at + 1) % count}`), right: ref(`S${(at + 1) % count}`) }),
  ]);

test("a standalone schema inlines what is used once and states the type of the rest", () => {
  const table = {
    Id: string,
    Once: object({ id: ref("Id") }),
    Tree: object({ kids: { type: "array", items: ref("Tree") } }),
  };
  const tree = { ...ref("Tree"), type: "object" };
  expect(standaloneSchema(object({ a: ref("Once"), b: ref("Id"), c: ref("Tree") }), table)).toEqual({
    ...object({ a: object({ id: string }), b: string, c: tree }),
    $defs: { Tree: object({ kids: { type: "array", items: tree } }) },
  });
});

test("a standalone schema grows with its table", () => {
  const table = ring(3000);
  expect(size(standaloneSchema(object({ a: ref("S0") }), table))).toBeLessThan(size(table) * 1.5);
});

test("overlapping branches are shown as anyOf", () => {
  const branches = [object({ a: string }), object({ b: string })];
  expect(standaloneSchema({ oneOf: branches }, {})).toEqual({ anyOf: branches });
});

test("a folded schema fits, stands alone, allows deep values, and reads little of the table", () => {
  const touched = new Set();
  const table = new Proxy(ring(3000), { get: (target, name) => touched.add(name) && target[name] });
  const folded = foldSchema(object({ a: ref("S0") }), table, 2000);
  expect(size(folded)).toBeLessThanOrEqual(2000);
  expect(size(folded)).toBeGreaterThan(1700);
  expect(folded.description).toContain("describe_tool");
  expect(touched.size).toBeLessThan(100);
  const validate = new Ajv2020({ strict: false }).compile(folded);
  expect(validate({ a: JSON.parse(`${'{"left":'.repeat(20)}{}${"}".repeat(20)}`) })).toBe(true);
  expect(validate({ a: { left: { id: "x" } } })).toBe(false);
});

test("text is shortened before anything is dropped, and every argument stays", () => {
  const input = (count) =>
    object(times(count, (at) => [`arg${at}`, { enum: ["a", "b"], description: "Word. ".repeat(100) }]));
  const shortened = foldSchema(input(60), {});
  expect(size(shortened)).toBeLessThanOrEqual(8192);
  expect(shortened.properties.arg59).toEqual({ enum: ["a", "b"], description: expect.stringMatching(/^Word\..*…$/) });
  expect(Object.keys(foldSchema(input(2000), {}).properties)).toHaveLength(2000);
});

test("describe_tool opens what is folded, and validation sees it all", async () => {
  const tool = write(
    "put",
    { a: ref("S0"), u: { anyOf: [string, ref("S1")] } },
    { max_input_bytes: 600, details: "More." },
  );
  const { invoke, reach } = await setUp([tool], { schemas: ring(3000) });
  expect(size(reach.list()[0].input)).toBeLessThanOrEqual(600);
  expect(reach.list({}, { builtins: true }).map(({ name }) => name)).toContain("describe_tool");
  const describe = (args) => invoke("describe_tool", { tool: "put", ...args });
  expect((await describe({})).data.details).toBe("More.");
  expect((await describe({ path: "a.left.right.left.id" })).data.schema).toEqual(integer);
  expect((await describe({ path: "u", option: 1 })).data.schema.properties.id).toEqual(integer);
  expect((await describe({ path: "a.lft" })).error.message).toBe('The tool has nothing at a.lft. Did you mean "left"?');
  const deep = { left: { left: { left: { left: { left: { id: "x" } } } } } };
  expect((await invoke("put", { a: deep })).error.message).toContain(
    "a.left.left.left.left.left.id must be an integer",
  );
});
