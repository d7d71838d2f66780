// Keeps the demo services running at the addresses in specs/, for trying the `reach` command.
import { startMeetings } from "./services/meetings.js";
import { SHOP_TOKEN, startShop } from "./services/shop.js";
import { startUsers, USERS_TOKEN } from "./services/users.js";

const port = Number(process.env.PORT ?? 4100);
const [shop, users, meetings] = await Promise.all([
  startShop(port),
  startUsers(port && port + 1),
  startMeetings(port && port + 2),
]);
console.log(`The demo shop is at ${shop.url}. Its token is ${SHOP_TOKEN}.`);
console.log(`The user service is at ${users.url}. Its token is ${USERS_TOKEN}.`);
console.log(`The meeting service is at ${meetings.url}. Press Ctrl+C to stop.`);
