// The files in fixtures/released are what users have stored. They never change: a new format gets a new folder.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { readLock } from "../runtime/contract/lock.js";
import { createReach } from "../runtime/index.js";
import { repository } from "./helpers/project.js";
import { startUpstream } from "./helpers/upstream.js";
import { scratch } from "./runtime/support.js";

const released = repository("test/fixtures/released");

test.each(readdirSync(released))("the lock and the store of format %s open whole", async (version) => {
  const store = join(scratch(), "reach.db");
  writeFileSync(store, gunzipSync(readFileSync(join(released, version, "reach.db.gz"))));
  const upstream = await startUpstream();
  const reach = createReach({
    catalog: readLock(join(released, version, "reach.lock.json")),
    store,
    key: "a-test-only-key-for-the-released-store",
    urls: { shop: upstream.url },
    env: { REACH_SHOP_TOKEN: "test-only-token" },
    confirm: () => true,
  });
  onTestFinished(async () => void (await Promise.all([reach.close(), upstream.close()])));
  const send = (text, idempotency_key) =>
    reach.invoke({
      tool_name: "send_message",
      arguments: { channel: "app", text },
      context: { user_id: "u1", roles: ["customer"], idempotency_key },
    });

  expect((await reach.unsettled()).map((record) => record.arguments.text)).toEqual(["lost"]);
  expect(await send("sent", "k1")).toMatchObject({ replayed: true, data: { messageId: "M-1" } });
  expect((await send("lost", "k2")).error.code).toBe("outcome_unknown");
  expect(upstream.requests).toEqual([]);
});
