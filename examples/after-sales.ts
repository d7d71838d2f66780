// The shop's tools, as a model and as code would call them.
import { createReach } from "reach-gen/runtime";
import { catalog, createRefundTicket } from "../generated/index.js";
import { SHOP_TOKEN, startShop } from "./services/shop.js";
import { modelOf, show } from "./show.js";

const shop = await startShop();
const reach = createReach({
  catalog,
  store: ":memory:",
  urls: { shop: shop.url },
  env: { ...process.env, REACH_SHOP_TOKEN: SHOP_TOKEN },
});
const context = { user_id: "u_10086", roles: ["customer"], session_id: crypto.randomUUID() };
const order_id = "2025070812345678";
const asModel = modelOf(reach, context);

await asModel("A read, cut down to its result_shape:", "get_order", { order_id, view: "detailed" });
await asModel("Refused: the arguments are wrong.", "get_order", { order: "2025" });
await asModel("Refused: the order is another customer's.", "get_order", { order_id: "2025070887654321" });
await asModel("Refused: the tool is destructive.", "delete_order", { id: order_id });

const refund = { order_id, reason: "damaged" } as const;
const ticket = await reach.call(createRefundTicket, refund, context, { confirm: () => true });
show("A write from typed code, which the customer confirmed:", createRefundTicket.name, refund, ticket);

await reach.close();
await shop.close();
