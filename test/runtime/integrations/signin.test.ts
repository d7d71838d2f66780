import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { createReach } from "../../../runtime/index.js";
import { createGateway } from "../../../runtime/integrations/gateway/index.js";
import { serveMcpHttp } from "../../../runtime/integrations/mcp/index.js";
import { shop } from "../../generator/specs.js";
import { startIssuer } from "../../helpers/issuer.js";
import { CLIENT, startProvider } from "../../helpers/oauth-provider.js";
import { builtSoundly, opened } from "../../helpers/project.js";
import { read, setUp, write } from "../support.js";
import { AUTH, KEYS, SILENT, send } from "./support.js";

const PUBLIC = "https://reach.example";
const METADATA = `resource_metadata="${PUBLIC}/.well-known/oauth-protected-resource`;

function gatewayOf(reach, issuer, jwt, keys?) {
  const gateway = createGateway(reach, {
    auth: { keys, jwt: { issuer: issuer.url, ...jwt } },
    publicUrl: PUBLIC,
    logger: SILENT,
  });
  const ask = async (claims, path, body, method = body ? "POST" : "GET") => {
    const headers = claims && {
      authorization: `Bearer ${typeof claims === "string" ? claims : await issuer.sign(claims)}`,
    };
    const response = await gateway(new Request(PUBLIC + path, { method, headers, body: JSON.stringify(body) }));
    return {
      status: response.status,
      challenge: response.headers.get("www-authenticate"),
      body: await response.json(),
    };
  };
  return {
    gateway,
    ask,
    invoke: async (claims, tool_name) => (await ask(claims, "/api/v1/tools/invoke", { tool_name })).body,
  };
}

describe("as a resource server", () => {
  const TOOLS = [
    read("look", {}, { permissions: ["look"] }),
    write("refund", {}, { permissions: ["refund"], approval: "confirm" }),
  ];
  const policy = { roles: { reader: { permissions: ["look"] }, clerk: { permissions: ["refund"] } } };
  const roles = { scope: { "shop:read": "reader", "shop:write": ["clerk"] }, groups: { support: "clerk" } };
  async function served(jwt, options) {
    const [issuer, made] = [await startIssuer(PUBLIC), await setUp(TOOLS, { policy, ...options })];
    return { ...made, issuer, ...gatewayOf(made.reach, issuer, jwt) };
  }

  test("it names its issuer, and says what is wrong with a token", async () => {
    const { ask, issuer } = await served({ scopes: ["reach"], roles });
    expect((await ask(undefined, "/.well-known/oauth-protected-resource")).body).toEqual({
      resource: PUBLIC,
      authorization_servers: [issuer.url],
      bearer_methods_supported: ["header"],
      scopes_supported: ["reach", "shop:read", "shop:write"],
    });
    const refusals = await Promise.all(
      [undefined, { aud: "https://other.example" }, {}].map((claims) => ask(claims, "/api/v1/tools")),
    );
    expect(refusals.map(({ status, challenge }) => [status, challenge])).toEqual([
      [401, `Bearer ${METADATA}"`],
      [401, `Bearer error="invalid_token", ${METADATA}"`],
      [403, `Bearer error="insufficient_scope", scope="reach", ${METADATA}"`],
    ]);
  });

  test.each([
    [{ scope: "openid shop:read" }, ["look"]],
    [{ scp: ["shop:read"], groups: ["support", "constructor"] }, ["look", "refund"]],
    [{ roles: ["clerk"] }, ["refund"]],
  ])("the claims %j give the tools %j", async (claims, names) => {
    const { tools, notice } = (await (await served({ roles })).ask(claims, "/api/v1/tools")).body;
    expect([tools.map(({ name }) => name), notice]).toEqual([names, undefined]);
  });

  test("a token of another tenant, or of none, is refused", async () => {
    for (const jwt of [{ required_claims: { tid: "acme" } }, { claims: { tenant_id: "tid" } }]) {
      const { ask } = await served(jwt);
      const statuses = [{ tid: "acme" }, {}, { tid: "" }, { tid: "other" }].map(
        async (claims) => (await ask(claims, "/api/v1/tools")).status,
      );
      expect(await Promise.all(statuses)).toEqual([200, 401, 401, jwt.claims ? 200 : 401]);
    }
  });

  test("a token that calls cannot by that alone approve its own write", async () => {
    const { ask, invoke, requests } = await served();
    const clerk = { roles: ["clerk"] };
    const path = `/api/v1/approvals/${(await invoke(clerk, "refund")).error.approval_id}/approve`;
    expect(await ask(clerk, path, {})).toMatchObject({
      status: 403,
      challenge: expect.stringContaining('scope="reach:confirm"'),
    });
    expect([(await invoke(clerk, "refund")).error.code, requests]).toEqual(["approval_required", []]);
    expect((await ask({ ...clerk, scope: "reach:confirm" }, path, {})).status).toBe(200);
    expect((await invoke(clerk, "refund")).ok).toBe(true);
  });

  test("a caller with no tools is told why, and an MCP client is asked for the scope that would help", async () => {
    const { ask, issuer, reach } = await served();
    expect((await ask({}, "/api/v1/tools")).body.notice).toMatch(
      /^This caller has no role, and so may use none of the 2 tools\. .*jwt\.roles/,
    );
    const server = await serveMcpHttp(reach, {
      auth: { jwt: { issuer: issuer.url, roles } },
      publicUrl: `${PUBLIC}/mcp`,
      port: 0,
      logger: SILENT,
    });
    onTestFinished(server.close);
    const challengeTo = async (scope, method, params) => {
      const authorization = `Bearer ${await issuer.sign({ aud: `${PUBLIC}/mcp`, scope })}`;
      const { headers } = await send(server.url, {
        body: { jsonrpc: "2.0", id: 1, method, params },
        headers: { authorization },
      });
      return headers["www-authenticate"];
    };
    const both = `Bearer error="insufficient_scope", scope="shop:read shop:write", ${METADATA}/mcp"`;
    expect(await challengeTo("", "tools/list")).toBe(both);
    expect(await challengeTo("shop:read", "tools/call", { name: "refund" })).toBe(both);
    expect(await challengeTo("shop:read", "tools/call", { name: "look" })).toBeUndefined();
  });

  test("the caller's token is exchanged, and reaches neither the API nor the audit", async () => {
    const exchange = {
      type: "oauth2",
      flow: "token_exchange",
      token_url: "/token",
      client_id_env: "ID",
      client_secret_env: "SECRET",
    };
    const { invoke, issuer, requests, reach } = await served(
      {},
      {
        api: { credentials: { exchange }, auth: [["exchange"]] },
        env: { ID: "reach" },
        handler: ({ url }) => (url === "/token" ? { access_token: "exchanged-token" } : {}),
      },
    );
    const token = await issuer.sign({ roles: ["reader"] });
    const { call_id } = await invoke(token, "look");
    expect(new URLSearchParams(`${requests[0].body}`).get("subject_token")).toBe(token);
    expect(requests[1].headers.authorization).toBe("Bearer exchanged-token");
    expect(JSON.stringify([requests[1], await reach.audit.record(call_id, { reveal: true })])).not.toContain(token);
  });

  test.each([
    [{ publicUrl: "http://reach.example" }, {}, "must be https"],
    [{}, {}, "jwt.audience: is needed"],
    [{}, { audience: "a", sign_in: { client_id: "pages" } }, "jwt.sign_in needs the server's public URL"],
    [{ publicUrl: PUBLIC }, { issuer: "http://id.example" }, "needs one of jwks_url"],
  ])("it does not start with %j and %j", (options, jwt, message) => {
    expect(() =>
      createGateway(createReach(), {
        auth: { jwt: { issuer: "https://id.example", ...jwt } },
        logger: SILENT,
        ...options,
      }),
    ).toThrow(message);
  });
});

describe("a link", () => {
  async function served(jwt = {}, keys?) {
    const [issuer, provider] = [await startIssuer(PUBLIC), await startProvider()];
    const { reach } = opened((await builtSoundly(shop(...provider.spec))).catalog, { env: CLIENT });
    const made = gatewayOf(reach, issuer, { sign_in: { client_id: "pages" }, ...jwt }, keys);
    /** A browser whose person says yes at the issuer and at the provider. */
    function browser(person) {
      const jar = new Map();
      async function open(url, stopAt?) {
        if (stopAt && url.includes(stopAt)) return url;
        if (url.startsWith(issuer.url)) return open(issuer.signIn(url, person), stopAt);
        if (url.startsWith(provider.url)) return open(provider.consent(url, person.sub), stopAt);
        const response = await made.gateway(new Request(url, { headers: { cookie: [...jar.values()].join("; ") } }));
        for (const cookie of response.headers.getSetCookie()) {
          expect(cookie).toMatch(/^__Host-.*HttpOnly; Secure; SameSite=Lax/);
          jar.set(cookie.split("=")[0], cookie.split(";")[0]);
        }
        const next = response.headers.get("location");
        return next ? open(next, stopAt) : `${response.status} ${/<p>(.*)<\/p>/.exec(await response.text())[1]}`;
      }
      return { open, jar };
    }
    const linkFor = async (claims) => (await made.invoke(claims, "list_orders")).error.connect_url;
    return { ...made, provider, browser, linkFor };
  }
  const CONNECTED = "200 Your shop account is connected. You can close this page.";

  test("connects its own user, after they sign in, and nobody else", async () => {
    const { browser, linkFor, invoke, provider } = await served({ claims: { tenant_id: "org" } });
    const ann = { sub: "ann", org: "a" };
    const link = await linkFor(ann);
    for (const other of [{ sub: "bob" }, { org: "b" }]) {
      expect(await browser({ ...ann, ...other }).open(link)).toMatch(/^403 This link was made for somebody else/);
    }
    expect(provider.grants).toEqual([]);
    expect(await browser(ann).open(link)).toBe(CONNECTED);
    expect((await invoke(ann, "list_orders")).data.user).toBe("ann");
  });

  test("ends only in the browser that began it, and only once", async () => {
    const { browser, linkFor, provider } = await served();
    const [ann, bob, link] = [browser({ sub: "ann" }), browser({ sub: "bob" }), await linkFor({})];
    expect(await bob.open(await ann.open(link, "/signin/callback?"))).toMatch(
      /^400 This sign-in has expired, or began in another/,
    );
    const callback = await ann.open(link, "/shop/callback?");
    expect(await bob.open(callback)).toMatch(/^403 You are not signed in/);
    await bob.open(link);
    expect(await bob.open(callback)).toMatch(/^400 This attempt/);
    expect(await ann.open(callback.replace("state=", "state=x"))).toMatch(/^400 This attempt/);
    expect(provider.requests).toEqual([]);
    expect(await ann.open(callback)).toBe(CONNECTED);
    expect(await ann.open(callback)).toMatch(/^400 This attempt/);
  });

  test("is not opened by a changed cookie, or an ID token for another sign-in", async () => {
    const { browser, linkFor } = await served();
    const [bob, link] = [browser({ sub: "bob" }), await linkFor({})];
    await bob.open(link);
    const [name, text, signature] = bob.jar.get("__Host-reach_session").split(/[=.]/);
    const changed = Buffer.from(Buffer.from(text, "base64url").toString().replace("bob", "ann")).toString("base64url");
    bob.jar.set(name, `${name}=${changed}.${signature}`);
    expect(await bob.open(link)).toMatch(/^403 This link was made for somebody else/);
    expect(await browser({ sub: "ann", nonce: "other" }).open(link)).toMatch(/^403 The issuer did not sign you in/);
  });

  test("connects the app that its token named", async () => {
    const { browser, linkFor, invoke } = await served({ claims: { app_id: "client_id" } });
    const link = await linkFor({ client_id: "editor" });
    expect(await browser({ sub: "ann" }).open(link.replace("app=editor", "app=other"))).toMatch(/^403/);
    expect(await browser({ sub: "ann" }).open(link)).toBe(CONNECTED);
    expect((await invoke({ client_id: "editor" }, "list_orders")).ok).toBe(true);
  });

  test("of another app's user does not lead to the issuer's user of that name", async () => {
    const { browser, linkFor } = await served({}, [{ key: KEYS.ann, context: { app_id: "desk", user_id: "ann" } }]);
    const { pathname, search, origin } = new URL(await linkFor(KEYS.ann));
    expect(origin).not.toBe(PUBLIC);
    expect(await browser({ sub: "ann" }).open(PUBLIC + pathname + search)).toMatch(/^403/);
  });
});

test("only a trusted application connects its users through the gateway's routes", async () => {
  const provider = await startProvider();
  const { reach } = opened((await builtSoundly(shop(...provider.spec))).catalog, { env: CLIENT });
  const gateway = createGateway(reach, { auth: AUTH, logger: SILENT });
  const post = async (who, path, body) =>
    (
      await gateway(
        new Request(`http://localhost/api/v1${path}`, {
          method: "POST",
          headers: { "x-api-key": KEYS[who] },
          body: JSON.stringify(body),
        }),
      )
    ).json();
  const [context, redirect_uri] = [{ user_id: "cat" }, "https://app.example/back"];
  expect((await post("ann", "/connections/shop/begin", { redirect_uri })).error.code).toBe("forbidden");
  expect((await post("app", "/connections/shpo/begin", { redirect_uri, context })).error.message).toContain(
    'Did you mean "shop"?',
  );
  const { authorization_url } = await post("app", "/connections/shop/begin", { redirect_uri, context });
  const callback_url = provider.consent(authorization_url, "cat");
  expect(await post("app", "/connections", { callback_url, context })).toMatchObject({
    api: "shop",
    state: "connected",
  });
  expect((await post("app", "/tools/invoke", { tool_name: "list_orders", context })).data.user).toBe("cat");
  const headers = { "x-api-key": KEYS.app, "x-reach-context": JSON.stringify(context) };
  const removal = await gateway(new Request("http://localhost/api/v1/connections/shop", { method: "DELETE", headers }));
  expect(await removal.json()).toEqual({ removed: true, revoked: true });
});

describe.each([{ pin: "2026-07-28" }, "legacy"])("an MCP client in the mode %j", (mode) => {
  async function served(elicitation, answer) {
    const provider = await startProvider();
    const { reach } = opened((await builtSoundly(shop(...provider.spec))).catalog, {
      env: CLIENT,
      confirm: undefined,
      connectUrl: PUBLIC,
    });
    const context = { app_id: "desk", user_id: "ann" };
    const server = await serveMcpHttp(reach, { auth: { keys: [{ key: KEYS.ann, context }] }, port: 0, logger: SILENT });
    onTestFinished(server.close);
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities: { elicitation }, versionNegotiation: { mode } },
    );
    const asked = [];
    const connect = async (link) => {
      const page = await reach.connections.begin("shop", context, { redirectUri: `${PUBLIC}/back`, link });
      await reach.connections.finish(provider.consent(page, "ann"), context);
    };
    client.setRequestHandler("elicitation/create", ({ params }) => {
      asked.push(params.mode);
      return answer(params, connect);
    });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: { "x-api-key": KEYS.ann } } }),
    );
    onTestFinished(() => client.close());
    return { asked, call: async (name) => (await client.callTool({ name })).structuredContent };
  }

  test("opens the link once, is waited for, and is then asked to approve", async () => {
    const { asked, call } = await served({ url: {}, form: {} }, ({ url }, connect) => {
      if (!url) return { action: "accept", content: { approve: true } };
      setTimeout(connect, 200, url);
      return { action: "accept" };
    });
    expect([(await call("create_order")).data.user, asked]).toEqual(["ann", ["url", "form"]]);
  });

  test.each([
    ["declines", { url: {} }, ["url"]],
    ["takes only forms", { form: {} }, []],
  ])("that %s gets the link as text", async (_, elicitation, modes) => {
    const { asked, call } = await served(elicitation, () => ({ action: "decline" }));
    expect([(await call("list_orders")).error.connect_url, asked]).toEqual([
      expect.stringContaining(`${PUBLIC}/shop?`),
      modes,
    ]);
  });
});
