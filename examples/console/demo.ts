// What `npm run demo` runs: the demo services and the console, with a day of calls behind them and work that waits.
import { serveConsole } from "reach-gen/console";
import { createReach } from "reach-gen/runtime";
import { startMeetings } from "../services/meetings.js";
import { SHOP_TOKEN, startShop } from "../services/shop.js";
import { startUsers, USERS_TOKEN } from "../services/users.js";
import { leaveWork, playDay } from "./day.js";
import { startFlakyProxy } from "./flaky.js";
import { catalog, PEOPLE } from "./team.js";

const [shop, users, meetings] = await Promise.all([startShop(), startUsers(), startMeetings()]);
const flakyShop = await startFlakyProxy(shop.url);
const reach = createReach({
  catalog,
  store: ":memory:",
  urls: { shop: flakyShop.url, users: users.url, meetings: meetings.url },
  env: { REACH_SHOP_TOKEN: SHOP_TOKEN, REACH_USERS_TOKEN: USERS_TOKEN },
});

console.log("\nMaking a day of calls, with the clock turned back…");
await playDay(reach);
await leaveWork(reach, flakyShop);

const server = await serveConsole(reach, { port: Number(process.env.PORT ?? 0) });
const { onCall, ...others } = PEOPLE;
const printLink = () => console.log(`  ${server.link(onCall, ...Object.values(others))}`);
console.log("\nOpen the console. The link works once:\n");
printLink();
console.log(`
You start as the engineer on call. The menu under your name switches to a supervisor, a customer or an employee.
Press Enter for another link, and Ctrl+C to stop. Nothing is saved.`);
process.stdin.on("data", printLink);
