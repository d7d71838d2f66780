// After-sales: from an order to a refund ticket to a notice, and then what Reach refuses.
import { createReach } from "reach-gen/runtime";
import { catalog, getOrder } from "../generated/index.js";
import { converse } from "./converse.js";
import { SHOP_TOKEN, startShop } from "./services/shop.js";
import { callsAsModel, show } from "./show.js";

const shop = await startShop();
const reach = createReach({
  catalog,
  store: ":memory:",
  urls: { shop: shop.url },
  env: { ...process.env, REACH_SHOP_TOKEN: SHOP_TOKEN },
});
const context = { user_id: "u_10086", roles: ["customer"], session_id: crypto.randomUUID() };
const order_id = "2025070812345678";

await converse(reach, context, {
  system:
    "You handle after-sales for a shop. Check the order and its return policy before a refund, and send the customer the ticket's number.",
  prompt: `Order ${order_id} arrived damaged. I want my money back, and the ticket number by email.`,
  script: [
    () => ({ get_order: { order_id }, check_return_policy: { order_id } }),
    () => ({ create_refund_ticket: { order_id, reason: "damaged" } }),
    (data) => ({
      send_message: { channel: "email", text: `Your refund ticket is ${data.create_refund_ticket?.ticket_id}.` },
    }),
    (data) =>
      `I opened ticket ${data.create_refund_ticket?.ticket_id} for your ${data.get_order?.product}, and emailed you its number.`,
  ],
});

const asModel = callsAsModel(reach, context);
await asModel("Refused: the arguments are wrong.", "get_order", { order: "2025" });
await asModel("Refused: the order is another customer's.", "get_order", { order_id: "2025070887654321" });
await asModel("Refused: the tool is destructive.", "delete_order", { id: order_id });

const wanted = { order_id, view: "detailed" } as const;
show("A read from typed code:", getOrder.name, wanted, await reach.call(getOrder, wanted, context));

await reach.close();
await shop.close();
