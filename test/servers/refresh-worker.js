// One replica: makes a call for each message, and answers with its result.
import { createReach } from "../../dist/runtime/index.js";

let reach;
process.on("message", async ({ options, context }) => {
  reach ??= createReach(options);
  process.send(await reach.call({ name: "list_orders" }, {}, context));
});
process.on("disconnect", () => reach?.close());
