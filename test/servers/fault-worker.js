// One process of the fault run. It makes the calls that it is sent, and reports each result.
import { createReach } from "../../dist/runtime/index.js";

const reach = createReach({ ...JSON.parse(process.argv[2]), env: {}, onError: () => {} });

process.on("message", async ({ id, request, fromModel, stallMs }) => {
  // As under a long computation, no timer fires and no reply is read.
  if (stallMs) return void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, stallMs);
  const { tool_name, arguments: args, context } = request;
  const result = await (fromModel ? reach.invoke(request) : reach.call({ name: tool_name }, args, context));
  process.send({ id, result });
});
process.on("disconnect", () => reach.close());
process.send({ ready: true });
