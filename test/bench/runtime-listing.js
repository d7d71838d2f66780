// What it costs to list a huge, cyclic API, and to make a first call: npm run build && node test/bench/runtime-listing.js
import { createReach } from "../../dist/runtime/index.js";

const [TOOLS, SCHEMAS, FIELDS] = [11_000, 4000, 24];

const ref = (at) => ({ $ref: `#/$defs/S${at % SCHEMAS}` });
const text = { type: ["string", "null"], description: "Some words about this field, as a spec would have them." };
const fieldsOf = (at) =>
  Object.fromEntries(
    Array.from({ length: FIELDS }, (_, field) => [
      `field${field}`,
      field % 3 ? { ...text } : { anyOf: [ref(at * 7 + field * 131 + 1), { type: "null" }] },
    ]),
  );
const objectAt = (at) => ({ type: "object", properties: fieldsOf(at) });
const schemas = Object.fromEntries(Array.from({ length: SCHEMAS }, (_, at) => [`S${at}`, objectAt(at)]));
const tools = Array.from({ length: TOOLS }, (_, at) => ({
  name: `update_${at}`,
  api: "graph",
  operation: `PATCH /${at}`,
  description: "Updates it.",
  effect: "write",
  input: objectAt(at),
  binding: { protocol: "http", method: "PATCH", path: `/${at}` },
}));
const catalog = { apis: [{ name: "graph", env_prefix: "REACH_GRAPH", schemas }], tools, policy: {} };
const reach = createReach({ catalog, store: ":memory:", env: {} });

async function time(title, work) {
  const started = performance.now();
  const note = await work();
  console.log(`${title}: ${Math.round(performance.now() - started)} ms (${note})`);
}

await time(`Listing ${TOOLS} tools`, () => {
  const largest = reach.list().reduce((most, tool) => Math.max(most, JSON.stringify(tool.input).length), 0);
  return `the largest input has ${largest} bytes`;
});
for (const tool_name of ["update_1", "update_2"]) {
  await time(`First call of ${tool_name}`, async () => {
    const result = await reach.invoke({ tool_name, arguments: { field0: { field3: { field1: [] } } } });
    return result.error.message;
  });
}
await reach.close();
