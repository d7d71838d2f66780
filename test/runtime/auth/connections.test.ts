import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterEach, describe, expect, test, vi } from "vitest";
import { drift } from "../../generator/drift/support.js";
import { shop } from "../../generator/specs.js";
import { CLIENT, startProvider } from "../../helpers/oauth-provider.js";
import { built, builtSoundly, opened } from "../../helpers/project.js";
import { scratch, status } from "../support.js";

afterEach(() => vi.useRealTimers());

const [ANN, BOB] = [{ user_id: "ann" }, { user_id: "bob" }];
const redirectUri = "https://app.example/connect/shop/callback";

async function setUp({ provider: settings, overrides, ...options } = {}) {
  const provider = await startProvider(settings);
  const { catalog } = await builtSoundly(shop(...provider.spec, overrides));
  const store = join(scratch(), "reach.db");
  const open = (more) =>
    opened(catalog, { env: CLIENT, store, connectUrl: "https://app.example/connect", ...options, ...more });
  const { reach } = open();
  /** From code, so that no call counts as a repeat. */
  const call = (name, context, through = reach) =>
    through.call(
      catalog.tools.find((tool) => tool.name === name),
      {},
      context,
    );
  const begin = (context, link) => reach.connections.begin("shop", context, { redirectUri, link });
  const connect = async (context, link) =>
    reach.connections.finish(provider.consent(await begin(context, link), context.user_id), context);
  const stateOf = async (context) => (await reach.connections.list(context))[0].state;
  return { provider, reach, open, call, begin, connect, stateOf, store };
}

test("each user is asked to connect before any approval, and then calls as themselves", async () => {
  const { reach, call, connect, provider, store } = await setUp({ confirm: undefined });
  const { error } = await call("create_order", ANN);
  expect(error).toEqual({
    code: "auth_required",
    message:
      "create_order needs the user's own shop account, which is not connected. Give the user connect_url to open in their browser, and make the same call again once they have connected.",
    retryable: false,
    connect_url: expect.stringMatching(
      /^https:\/\/app\.example\/connect\/shop\?tool=create_order&scope=write&for=[\w-]+$/,
    ),
  });
  expect(await reach.approvals()).toEqual([]);
  expect(await connect(ANN, error.connect_url)).toMatchObject({ api: "shop", state: "connected", scopes: ["write"] });
  expect((await call("create_order", ANN)).error.code).toBe("approval_required");

  await Promise.all([connect(ANN), connect(BOB)]);
  expect((await call("list_orders", ANN)).data).toEqual({ user: "ann", sent: "[redacted]" });
  const { data, call_id } = await call("list_orders", BOB);
  expect(data.user).toBe("bob");
  for (const other of [{ tenant_id: "t2" }, { app_id: "other" }]) {
    expect((await call("list_orders", { ...ANN, ...other })).error.code).toBe("auth_required");
  }
  expect((await call("list_orders", {})).error.message).toMatch(/has no user_id or session_id/);

  const record = JSON.stringify(await reach.audit.record(call_id, { reveal: true }));
  await reach.close();
  for (const text of [record, readFileSync(store, "latin1")])
    expect(text).not.toMatch(/(access|refresh|code)-[\da-f]{8}/);
  expect(provider.grants.map(({ ended }) => ended)).not.toContain(true);
});

test("an owner's look-up asks to connect, and does not deny", async () => {
  const provider = await startProvider();
  const { catalog } = await builtSoundly(shop(...provider.spec));
  const owner = { tool: "list_orders", param: "id", path: "user" };
  Object.assign(
    catalog.tools.find(({ name }) => name === "create_order"),
    {
      input: { type: "object", properties: { id: { type: "string" } } },
      binding: { protocol: "http", method: "POST", path: "/orders", parameters: { id: { in: "query" } } },
      resource_policy: { param: "id", owner },
    },
  );
  catalog.tools.find(({ name }) => name === "list_orders").binding.parameters = { id: { in: "query" } };
  const { error } = await opened(catalog, { env: CLIENT }).invoke("create_order", { id: "7" }, ANN);
  expect(error).toMatchObject({ code: "auth_required", connect_url: expect.stringContaining("tool=list_orders") });
});

describe("nothing is connected by", () => {
  test("another user's link, or a changed one", async () => {
    const { call, begin } = await setUp();
    const link = (await call("list_orders", ANN)).error.connect_url;
    await expect(begin(BOB, link)).rejects.toMatchObject({ code: "wrong_user" });
    await expect(begin({ ...ANN, tenant_id: "t2" }, link)).rejects.toMatchObject({ code: "wrong_user" });
    await expect(begin(ANN, `${link}&scope=admin`)).rejects.toMatchObject({ code: "wrong_user" });
  });

  test("a wrong state, another user's callback, another API's path or a replay", async () => {
    const { reach, provider, begin, stateOf } = await setUp();
    const refused = (url, context) =>
      expect(reach.connections.finish(url, context)).rejects.toMatchObject({ code: "unknown_state" });
    await refused(provider.consent(await begin(ANN), "ann").replace("/shop/", "/other/"), ANN);
    const callback = provider.consent(await begin(ANN), "ann");
    await refused(callback.replace("state=", "state=x"), ANN);
    await refused(callback, BOB);
    expect([await stateOf(ANN), await stateOf(BOB), provider.requests]).toEqual(["none", "none", []]);

    const both = await Promise.allSettled([1, 2].map(() => reach.connections.finish(callback, ANN)));
    expect(both.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    await reach.connections.remove("shop", ANN);
    await refused(callback, ANN);
    expect(await stateOf(ANN)).toBe("none");
  });

  test("a context whose tenant is misspelt, which would be another caller", async () => {
    const { reach, begin, connect, stateOf } = await setUp();
    await connect(ANN);
    const other = { ...ANN, tenantId: "t2" };
    for (const act of [begin, stateOf, (context) => reach.connections.remove("shop", context)])
      await expect(act(other)).rejects.toThrow('Did you mean "tenant_id"?');
    expect(await stateOf(ANN)).toBe("connected");
  });

  test("a state that has expired", async () => {
    const { reach, provider, begin } = await setUp();
    const callback = provider.consent(await begin(ANN), "ann");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 601_000 });
    await expect(reach.connections.finish(callback, ANN)).rejects.toMatchObject({ code: "unknown_state" });
  });

  test("a user who says no, or a code that is refused", async () => {
    const { reach, provider, begin, stateOf } = await setUp();
    const finish = async (change) =>
      reach.connections.finish(change(provider.consent(await begin(ANN), "ann")), ANN).catch((error) => error);
    expect((await finish((url) => url.replace(/code=[^&]+/, "error=access_denied"))).message).toBe(
      "shop did not give access (access_denied).",
    );
    const { code, message } = await finish((url) => url.replace("code=", "code=x"));
    expect([code, await stateOf(ANN)]).toEqual(["failed", "none"]);
    expect(message).toContain('"code":"[redacted]","code_verifier":"[redacted]"');
  });
});

describe("a token", () => {
  test("is refreshed once for all who wait, in any process", async () => {
    const { call, connect, provider, open } = await setUp();
    await connect(ANN);
    const replicas = [open().reach, open().reach];
    for (const round of [1, 2, 3]) {
      provider.expire();
      const results = await Promise.all([...replicas, ...replicas].map((reach) => call("list_orders", ANN, reach)));
      expect(results.map(({ data }) => data?.user)).toEqual(Array(4).fill("ann"));
      expect(provider.grants[0].refreshes).toBe(round);
    }
  });

  test("is kept when its refresh outlasts the call, or the provider is down", async () => {
    const { reach, open, call, connect, provider, stateOf } = await setUp({
      provider: { expires_in: 0 },
      overrides: "defaults: { retry: false }",
    });
    await connect(ANN);
    provider.settings.before = (_, response) => status(response, 503);
    expect([(await call("list_orders", ANN)).error.code, await stateOf(ANN)]).toEqual(["upstream_error", "connected"]);

    const impatient = new AbortController();
    provider.settings.before = () => impatient.abort();
    const result = await reach.invoke({ tool_name: "list_orders", context: ANN }, { signal: impatient.signal });
    await reach.close();
    expect([result.error.code, provider.grants[0].refreshes]).toEqual(["cancelled", 1]);
    expect((await call("list_orders", ANN, open().reach)).data.user).toBe("ann");
  });

  test("is refreshed by another process once a silent one's lease has run out", async () => {
    const { open, call, connect, provider } = await setUp({
      provider: { expires_in: 0 },
      overrides: "defaults: { retry: false }",
    });
    await connect(ANN);
    // No heartbeat extends the lease.
    vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
    const held = new Promise((resolve) => {
      provider.settings.before = (_, response) =>
        new Promise((release) => resolve(() => release(status(response, 503))));
    });
    const first = call("list_orders", ANN);
    const fail = await held;
    provider.settings.before = undefined;
    vi.setSystemTime(Date.now() + 60_000);
    expect((await call("list_orders", ANN, open().reach)).data.user).toBe("ann");
    fail();
    await first;
    expect((await call("list_orders", ANN)).data.user).toBe("ann");
  });

  test("that waits for the store is saved before the spent one could be used again", async () => {
    const { call, connect, provider, store } = await setUp({ provider: { expires_in: 0 }, onError: () => {} });
    await connect(ANN);
    const db = new DatabaseSync(store, { timeout: 5000 });
    db.exec("CREATE TRIGGER down BEFORE UPDATE OF sealed ON reach_connections BEGIN SELECT RAISE(FAIL, 'down'); END");
    // The backlog is not tried again by itself.
    vi.useFakeTimers({ toFake: ["performance"] });
    expect((await call("list_orders", ANN)).data.user).toBe("ann");
    db.exec("DROP TRIGGER down; UPDATE reach_connections SET lease_until = 0");
    db.close();
    expect([(await call("list_orders", ANN)).data?.user, provider.grants[0].refreshes]).toEqual(["ann", 2]);
  });

  test("outlives a wrong client secret", async () => {
    const { open, call, connect } = await setUp({ provider: { expires_in: 0 } });
    await connect(ANN);
    const { reach } = open({ env: { ...CLIENT, REACH_SHOP_CLIENT_SECRET: "mistyped" } });
    expect((await call("list_orders", ANN, reach)).error.code).toBe("misconfigured");
    expect((await call("list_orders", ANN)).ok).toBe(true);
  });

  test.each([
    ["with a refresh token", (tokens) => tokens],
    [
      "as Slack and Notion send it",
      ({ access_token, scope }) => ({ access_token, token_type: "bot", refresh_token: null, scope: scope.split(" ") }),
    ],
    ["that never expires", ({ access_token }) => ({ access_token, expires_in: 0 })],
  ])("%s, once revoked, has the user connect again", async (_, reply) => {
    const { call, connect, provider, stateOf, reach } = await setUp({ provider: { reply } });
    await connect(ANN);
    expect((await call("list_orders", ANN)).ok).toBe(true);
    provider.grants[0].ended = true;
    const { error } = await call("create_order", ANN);
    expect(error).toMatchObject({
      code: "auth_required",
      message: expect.stringContaining("has expired, or was revoked"),
    });
    expect([await stateOf(ANN), await reach.unsettled()]).toEqual(["expired", []]);
    const asked = provider.requests.length;
    expect([(await call("list_orders", ANN)).error.code, provider.requests.length]).toEqual(["auth_required", asked]);
    expect((await connect(ANN, error.connect_url)).scopes.toSorted()).toEqual(["read", "write"]);
    expect((await call("create_order", ANN)).ok).toBe(true);
  });

  test("is revoked and erased on removal", async () => {
    const { reach, call, connect, provider } = await setUp();
    await Promise.all([connect(ANN), connect(BOB)]);
    expect(await reach.connections.remove("shop", ANN)).toEqual({ removed: true, revoked: true });
    expect(provider.grants.filter(({ ended }) => ended).map(({ user }) => user)).toEqual(["ann"]);
    expect([(await call("list_orders", ANN)).error.code, (await call("list_orders", BOB)).ok]).toEqual([
      "auth_required",
      true,
    ]);
    expect(await reach.connections.remove("shop", ANN)).toEqual({ removed: false, revoked: false });
  });

  test("does not come back when it is removed during a refresh", async () => {
    const { reach, call, connect, provider, stateOf } = await setUp({
      provider: { expires_in: 0 },
      overrides: "auth: { revocation_url: /revoke }",
    });
    await connect(ANN);
    let revocations = 0;
    provider.settings.before = ({ url }, response) => {
      if (url === "/token") return reach.connections.remove("shop", ANN);
      if (++revocations === 1) status(response, 503);
    };
    expect([(await call("list_orders", ANN)).error.code, await stateOf(ANN)]).toEqual(["auth_required", "none"]);
    expect(provider.grants[0].ended).toBe(true);
  });

  test("goes only to the server that issued it", async () => {
    const other = await startProvider();
    const { open, call, connect } = await setUp({ overrides: "auth: { flow: authorization_code, token_url: /token }" });
    await connect(ANN);
    expect((await call("list_orders", ANN, open({ url: other.url }).reach)).error.code).toBe("auth_required");
    expect(other.requests).toEqual([]);
  });
});

describe("a scope", () => {
  test("that a tool needs is asked for, beside those that the user has given", async () => {
    const { call, connect } = await setUp();
    await connect(ANN, (await call("list_orders", ANN)).error.connect_url);
    const { error } = await call("create_order", ANN);
    expect(error.message).toMatch(/^create_order needs a permission/);
    expect((await connect(ANN, error.connect_url)).scopes).toEqual(["read", "write"]);
  });

  test("that the provider leaves out is asked for twice, and no more", async () => {
    const { call, connect } = await setUp({ provider: { grants: () => ["write"] } });
    await connect(ANN);
    await connect(ANN, (await call("list_orders", ANN)).error.connect_url);
    expect((await call("list_orders", ANN)).ok).toBe(true);
  });

  test("that only the API knows of is asked for too", async () => {
    const { call, connect, provider } = await setUp();
    await connect(ANN);
    const challenge = 'Bearer realm="shop", error="insufficient_scope", scope="audit"';
    provider.settings.before = ({ url }, response) =>
      url === "/orders" && status(response, 403, {}, { "www-authenticate": challenge });
    expect((await connect(ANN, (await call("list_orders", ANN)).error.connect_url)).scopes).toContain("audit");
  });
});

describe("the spec's flow", () => {
  test("comes after a token in the environment or from the hook", async () => {
    const { open, call, provider } = await setUp();
    await call("list_orders", ANN, open({ env: { ...CLIENT, REACH_SHOP_TOKEN: "shared-token" } }).reach);
    const { reach } = open({ credentials: ({ context }) => context.token });
    await call("list_orders", { token: "own-token" }, reach);
    expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer shared-token",
      "Bearer own-token",
    ]);
    expect((await call("list_orders", ANN, reach)).error.code).toBe("auth_required");
    expect((await call("list_orders", ANN, open({ env: {} }).reach)).error.message).toMatch(
      /set REACH_SHOP_TOKEN, or REACH_SHOP_CLIENT_ID\.$/,
    );
  });

  test("is read from Swagger 2.0", async () => {
    const oauth = {
      type: "oauth2",
      flow: "accessCode",
      authorizationUrl: "https://id.example/a",
      tokenUrl: "https://id.example/t",
    };
    const spec = {
      swagger: "2.0",
      info: {},
      paths: { "/me": { get: {} } },
      securityDefinitions: { oauth },
      security: [{ oauth: [] }],
    };
    const [api] = (await builtSoundly({ "shop.json": spec })).catalog.apis;
    expect(api.credentials["oauth user"]).toMatchObject({
      flow: "authorization_code",
      authorization_url: "https://id.example/a",
    });
  });

  test("at an origin that the lock lacks is left out, unless the overrides ask for it", async () => {
    const [operations] = (await startProvider()).spec;
    const withFlows = (flows, overrides) =>
      shop(operations, { components: { securitySchemes: { oauth: { type: "oauth2", flows } } } }, overrides);
    const flows = { authorizationCode: { authorizationUrl: "https://id.example/a", tokenUrl: "https://id.example/t" } };
    const locked = (await built(withFlows({}))).catalog;
    expect((await built(withFlows(flows), { locked })).catalog).toEqual(locked);
    expect((await built(withFlows(flows, "auth: { type: oauth2 }"), { locked })).errors).toEqual([
      expect.stringContaining("now names https://id.example"),
    ]);
    const moved = {
      authorizationCode: { ...flows.authorizationCode, authorizationUrl: "https://elsewhere.example/a" },
    };
    expect((await drift(withFlows(flows), withFlows(moved))).rules).toEqual(["auth-changed"]);
  });
});
