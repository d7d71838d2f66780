// The files in fixtures/released are what users have stored. They never change: a new format gets a new folder.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { LOCK_FORMAT_VERSION } from "../runtime/contract/catalog.js";
import { readLock } from "../runtime/contract/lock.js";
import { createReach } from "../runtime/index.js";
import { STORE_VERSION } from "../runtime/store/migrations.js";
import { project, repository } from "./helpers/project.js";
import { serve } from "./helpers/upstream.js";
import { scratch } from "./runtime/support.js";

const released = repository("test/fixtures/released");
const versions = readdirSync(released);
const unpacked = (version, file) => gunzipSync(readFileSync(join(released, version, file)));

async function open(version) {
  const store = join(scratch(), "reach.db");
  writeFileSync(store, unpacked(version, "reach.db.gz"));
  const upstream = await serve();
  const reach = createReach({
    catalog: readLock(join(released, version, "reach.lock.json")),
    store,
    key: "a-test-only-key-for-the-released-store",
    urls: { shop: upstream.url },
    env: { REACH_SHOP_TOKEN: "test-only-token" },
    confirm: () => true,
  });
  onTestFinished(reach.close);
  const send = (text, idempotency_key, tenant_id?) =>
    reach.invoke({
      tool_name: "send_message",
      arguments: { channel: "app", text },
      context: { tenant_id, user_id: "u1", roles: ["customer"], idempotency_key },
    });
  return { reach, send, requests: upstream.requests };
}

test("the present formats have a folder", () => {
  expect(versions).toEqual(expect.arrayContaining([LOCK_FORMAT_VERSION, STORE_VERSION].map(String)));
});

test.each(versions)("the lock and the store of format %s open whole", async (version) => {
  const { reach, send, requests } = await open(version);
  expect((await reach.unsettled()).map((record) => record.arguments.text)).toEqual(["lost"]);
  expect(await send("sent", "k1")).toMatchObject({ replayed: true, data: { messageId: "M-1" } });
  expect((await send("lost", "k2")).error.code).toBe("outcome_unknown");
  expect(requests).toEqual([]);
});

test("a store of format 2 keeps a tenant's keys, and its approvals of a call and of a script", async () => {
  const { reach, send, requests } = await open("2");
  expect(await send("north", "k1", "north")).toMatchObject({ replayed: true, data: { messageId: "M-2" } });
  const approvals = await reach.approvals({ tenant_id: "north" });
  expect(approvals.map(({ writes, arguments: args }) => (writes?.[0].arguments ?? args).text)).toEqual([
    "waiting",
    "scripted",
  ]);
  expect(requests).toEqual([]);
});

test("the output of format 2 shows no drift", async () => {
  const user = project(JSON.parse(String(unpacked("2", "project.json.gz"))));
  expect(JSON.parse((await user.reachGen("specs", "--check", "--format", "json")).stdout).changes).toEqual([]);
});
