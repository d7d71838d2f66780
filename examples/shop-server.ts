// Keeps the demo shop running at the address in its spec, for trying the `reach` command.
import { SHOP_TOKEN, startShop } from "./services/shop.js";

const { url } = await startShop(Number(process.env.PORT ?? 4100));
console.log(`The demo shop is at ${url}. Its token is ${SHOP_TOKEN}. Press Ctrl+C to stop.`);
