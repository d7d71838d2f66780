import { onTestFinished, test } from "vitest";
import { startShop } from "../examples/services/shop.js";
import { follow } from "./helpers/manual.js";

test("the README's steps work as printed", async () => {
  const shop = await startShop();
  onTestFinished(() => shop.close());
  await follow("README.md", { "http://127.0.0.1:4100/api": shop.url });
});
