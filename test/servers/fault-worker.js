// One process of the fault run. It makes the calls that it is sent, and reports each result.
const { createReach } = globalThis.unbundled ?? (await import("../../dist/runtime/index.js"));
const reach = createReach({ ...JSON.parse(process.argv[2]), env: {} });

process.on("message", async ({ id, request, fromModel }) => {
  const { tool_name, arguments: args, context } = request;
  const result = await (fromModel ? reach.invoke(request) : reach.call({ name: tool_name }, args, context));
  process.send({ id, result });
});
process.on("disconnect", () => reach.close());
process.send({ ready: true });
