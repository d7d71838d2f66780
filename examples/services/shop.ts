// The upstream of specs/shop.openapi.yaml, with its data in memory.
import type { ShopTypes } from "../../generated/index.js";
import { type JsonReply, type Service, serveJson } from "./serve.js";

export const SHOP_TOKEN = "demo-shop-token";

function order(id: string, userId: string, name: string, totalCents: number): ShopTypes.Order {
  return {
    id,
    userId,
    status: "delivered",
    totalCents,
    items: [{ quantity: 1, product: { sku: `SKU-${id.slice(-4)}`, name, costCents: totalCents / 2 } }],
    tracking: [
      { time: "2025-07-08T09:00:00Z", place: "Warehouse", courierPhone: "555-0100" },
      { time: "2025-07-10T14:30:00Z", place: "Front door", courierPhone: "555-0101" },
    ],
    internalNotes: "For staff only.",
  };
}

export async function startShop(port = 0): Promise<Service> {
  const orders = [
    order("2025070812345678", "u_10086", "Wireless headphones", 12900),
    order("2025070887654321", "u_20001", "Desk lamp", 3400),
  ];
  const tickets = new Map<unknown, object>();
  let messages = 0;

  const service = await serveJson(port, (request, body): JsonReply => {
    if (request.headers.authorization !== `Bearer ${SHOP_TOKEN}`) return [401, { title: "The token is not valid." }];
    const { pathname, searchParams } = new URL(request.url ?? "", "http://shop");
    const [, id = body.orderId] = /^\/api\/orders\/(\w+)/.exec(pathname) ?? [];
    const found = orders.find((one) => one.id === id);
    if (id !== undefined && !found) return [404, { title: `There is no order ${id}.` }];

    switch (`${request.method} ${pathname.replace(/\d+/, "{id}")}`) {
      case "GET /api/orders/{id}":
        return [200, searchParams.get("view") === "1" ? { ...found, tracking: undefined } : found];
      case "DELETE /api/orders/{id}":
        if (found) orders.splice(orders.indexOf(found), 1);
        return [204];
      case "GET /api/orders/{id}/return-policy":
        return [200, { returnable: true, daysLeft: 5, terms: "Free returns within 7 days of delivery." }];
      case "POST /api/tickets": {
        const key = request.headers["idempotency-key"] ?? Symbol();
        if (!tickets.has(key)) tickets.set(key, { ...body, id: `T-${1001 + tickets.size}`, state: "open" });
        return [201, tickets.get(key)];
      }
      case "POST /api/messages":
        return [200, { ok: true, messageId: `M-${++messages}` }];
      default:
        return [404, { title: "There is no such route." }];
    }
  });
  return { ...service, url: `${service.url}/api` };
}
