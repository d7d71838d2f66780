import { createHmac } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { serve } from "../../helpers/upstream.js";
import { ann, shop, TOOLS } from "../integrations/console/support.js";
import { inTurn } from "../store/suite/harness.js";

const SECRET = "test-only-webhook-key";
const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const tools = TOOLS.map(({ permissions: _, ...tool }) => tool);

export function notices(setUp) {
  const start = (options) => setUp(tools, { handler: shop, consoleUrl: "https://reach.example/console", ...options });

  test("the hook is told once of each approval and each doubt, with a link and no arguments", async () => {
    const told = [];
    const { invoke, reach, open } = await start({ onApproval: (notice) => told.push(notice) });
    const request = {
      tool_name: "refund",
      arguments: { note: "private" },
      context: { ...ann, user_message: "private" },
    };
    const replica = open();
    const id = (await reach.invoke(request)).error.approval_id;
    await Promise.all([reach.invoke(request), replica.invoke(request), invoke("look")]);
    await until(() => expect(told).toHaveLength(1));
    const { call_id } = await invoke("pay", { amount: 13 }, ann);
    await Promise.all([reach.close(), replica.close()]);

    const common = { tenant_id: "acme", user_id: "ann", time: expect.any(String) };
    const [asked, doubted] = [`approvals/${id}`, `doubts/${call_id}`].map(
      (path) => `https://reach.example/console/${path}`,
    );
    expect(told).toEqual([
      {
        ...common,
        event: "approval",
        id,
        url: asked,
        text: `A call of refund waits for approval: ${asked}`,
        tool: "refund",
        kind: "confirm",
        expires_at: expect.any(String),
      },
      {
        ...common,
        event: "write_in_doubt",
        id: call_id,
        url: doubted,
        text: `A call of pay may or may not have been applied. Check, and settle it: ${doubted}`,
        tool: "pay",
      },
    ]);
  });

  test("a signed webhook is sent until it is taken, and the hook is not told again", async () => {
    const [chat, onApproval, errors] = [await serve(inTurn(500, "drop", 200)), vi.fn(), []];
    const { invoke } = await start({
      policy: { notify: { url_env: "CHAT_URL", secret_env: "KEY" } },
      env: { CHAT_URL: `${chat.url}/hooks/private-path`, KEY: SECRET },
      leaseMs: 30,
      onApproval,
      onError: ({ message }) => errors.push(message),
    });
    const { error } = await invoke("erase", {}, ann);
    await until(() => expect(chat.requests).toHaveLength(3));
    await sleep(200);
    expect([chat.requests.length, onApproval.mock.calls.length, errors.length]).toEqual([3, 1, 2]);
    expect(errors.join()).not.toContain("private-path");
    const { body, headers } = chat.requests[2];
    expect(headers["reach-signature"]).toBe(`sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`);
    expect(JSON.parse(body)).toMatchObject({ id: error.approval_id, kind: "dual" });
  });

  test("another process tells of what was left untold, unless it has been answered", async () => {
    const onApproval = vi.fn(() => Promise.reject(new Error("The chat is down.")));
    const { invoke, reach, open, database } = await start({ onApproval, onError() {} });
    const [waiting, answered] = [
      await invoke("refund", { amount: 1 }, ann),
      await invoke("refund", { amount: 2 }, ann),
    ];
    await until(() => expect(onApproval).toHaveBeenCalledTimes(2));
    await reach.reject(answered.error.approval_id, ann);
    await reach.close();
    await (await database()).run("UPDATE reach_notices SET due_at = 0");
    const doubt = await open({ onApproval: undefined }).call(tools[3], { amount: 13 }, ann);

    const told = [];
    const replica = open({ leaseMs: 30, onApproval: ({ id }) => told.push(id) });
    await until(() => expect(told.length).toBeGreaterThan(1));
    await replica.close();
    expect(told.sort()).toEqual([waiting.error.approval_id, doubt.call_id].sort());
  });

  test("no call waits for a slow hook", async () => {
    let release = () => {};
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const [onApproval, onError] = [vi.fn(() => held), vi.fn()];
    const { invoke } = await start({ onApproval, onError });
    expect((await invoke("refund", {}, ann)).error.code).toBe("approval_required");
    await until(() => expect(onApproval).toHaveBeenCalled());
    // Had the call waited, the hook's time would have run out.
    expect(onError).not.toHaveBeenCalled();
    release();
  });
}
