import { describe, expect, test } from "vitest";
import { built, connected } from "../../../helpers/project.js";
import { parameter, shop } from "../../specs.js";

const get = { "GET /a": {} };
const apiOf = async (...args) => (await built(shop(get, ...args))).catalog.apis[0];
const regional = {
  servers: [
    { url: "https://{region}.shop.example/{v}/", variables: { region: { default: "us" }, v: { default: "v1" } } },
  ],
};

describe("servers", () => {
  test("a relative server comes between the host and the path", async () => {
    expect((await (await connected(shop(get, { servers: [{ url: "/myapp" }] }))).sent("get_a")).url).toBe("/myapp/a");
  });

  test("variables take their default or the overrides' value", async () => {
    expect((await apiOf(regional)).base_url).toBe("https://us.shop.example/v1");
    expect((await apiOf(regional, "variables: { region: eu }")).base_url).toBe("https://eu.shop.example/v1");
    expect((await built(shop(get, regional, "variables: { regoin: eu }"))).errors).toEqual([
      'reach.overrides.yaml:3:18: No server has a variable "regoin". Did you mean "region"?',
    ]);
  });

  test.each([
    [["https://a.example", "https://b.example"], { base_url: "https://a.example" }],
    [["http://a.example", "https://a.example"], { base_url: "https://a.example" }],
    [["api.shop.example/v1"], { base_url: "https://api.shop.example/v1" }],
    [["https://user:secret@a.example"], { base_url: "https://a.example" }],
    [["https://{tenant}.example/v1"], { base_path: "/v1" }],
  ])("%j", async (urls, expected) => {
    const { base_url, base_path } = await apiOf({ servers: urls.map((url) => ({ url })) });
    expect({ base_url, base_path }).toEqual(expected);
  });

  test("an operation's own server is dropped when base_url moves the API, unless origins keeps it", async () => {
    const serverOf = async (overrides) =>
      (await built(shop({ "GET /a": { servers: [{ url: "https://upload.example" }] } }, regional, overrides))).tool(
        "get_a",
      ).binding.server;
    expect(await serverOf()).toBe("https://upload.example");
    expect(await serverOf("base_url: https://staging.example")).toBeUndefined();
    expect(await serverOf("base_url: https://staging.example\norigins: [https://upload.example]")).toBe(
      "https://upload.example",
    );
  });

  test.each([
    ["server", { servers: [{ url: "https://new.example" }] }, get],
    ["operation's server", regional, { "GET /a": { servers: [{ url: "https://new.example" }] } }],
    [
      "token endpoint",
      {
        ...regional,
        security: [{ o: [] }],
        components: {
          securitySchemes: {
            o: { type: "oauth2", flows: { clientCredentials: { tokenUrl: "https://new.example/t" } } },
          },
        },
      },
      get,
    ],
  ])("a new origin as the %s stops generation until it is accepted", async (_, more, operations) => {
    const locked = (await built(shop(get, regional))).catalog;
    expect((await built(shop(operations, more), { locked })).errors).toEqual([
      expect.stringMatching(
        /^shop.json:\d+:\d+: The spec of "shop" now names https:\/\/new.example, which would receive its credentials/,
      ),
    ]);
    expect((await built(shop(operations, more, "origins: [https://new.example]"), { locked })).errors).toEqual([]);
  });
});

test.each(["//new.example/t", "\\\\new.example/t", "/\t/new.example/t"])(
  "the token endpoint %j is not taken for a relative one",
  async (tokenUrl) => {
    const components = { securitySchemes: { o: { type: "oauth2", flows: { clientCredentials: { tokenUrl } } } } };
    const locked = (await built(shop(get, regional))).catalog;
    const { errors } = await built(shop(get, { ...regional, security: [{ o: [] }], components }), { locked });
    expect(errors).toEqual([expect.stringContaining("now names https://new.example")]);
  },
);

describe("auth", () => {
  const secured = (securitySchemes, security, operations = get, overrides = undefined) =>
    shop(operations, { security, components: { securitySchemes } }, overrides);
  const bearer = { type: "http", scheme: "bearer" };
  const key = (name, place = "header") => ({ type: "apiKey", name, in: place });
  const env = { REACH_SHOP_TOKEN: "t0ken-1234" };

  test.each([
    [bearer, env, { headers: { authorization: "Bearer t0ken-1234" } }],
    [key("X-Key"), env, { headers: { "x-key": "t0ken-1234" } }],
    [key("key", "query"), env, { url: "/a?key=t0ken-1234" }],
    [key("sid", "cookie"), env, { headers: { cookie: "sid=t0ken-1234" } }],
    [
      { type: "http", scheme: "basic" },
      { REACH_SHOP_USERNAME: "u", REACH_SHOP_PASSWORD: "p" },
      { headers: { authorization: "Basic dTpw" } },
    ],
  ])("%j", async (scheme, variables, request) => {
    expect(
      await (await connected(secured({ scheme }, [{ scheme: [] }]), { env: variables })).sent("get_a"),
    ).toMatchObject(request);
  });

  test("a missing credential is named, and nothing is sent", async () => {
    const { invoke, requests } = await connected(secured({ bearer }, [{ bearer: [] }]));
    expect((await invoke("get_a")).error).toMatchObject({
      code: "misconfigured",
      message: expect.stringContaining("REACH_SHOP_TOKEN"),
    });
    expect(requests).toEqual([]);
  });

  test("a spec without schemes sends the token if there is one, and a public operation never does", async () => {
    const { sent } = await connected(shop({ ...get, "GET /b": { security: [] } }), { env });
    expect((await sent("get_a")).headers.authorization).toBe("Bearer t0ken-1234");
    expect((await sent("get_b")).headers.authorization).toBeUndefined();
  });

  test("schemes that go together each have a variable, and are not arguments", async () => {
    const specs = secured({ bearer, appId: key("X-App") }, [{ bearer: [], appId: [] }], {
      "GET /a": { parameters: [parameter("x-app", "header")] },
    });
    const { sent, input } = await connected(specs, { env: { ...env, REACH_SHOP_APP_ID_TOKEN: "app-123456" } });
    expect(input("get_a").properties).toEqual({});
    expect((await sent("get_a")).headers).toMatchObject({ authorization: "Bearer t0ken-1234", "x-app": "app-123456" });
  });

  test("client credentials fetch a token with the operation's scopes", async () => {
    const oauth = { type: "oauth2", flows: { clientCredentials: { tokenUrl: "/token" } } };
    const { sent, requests } = await connected(
      secured({ oauth }, undefined, { "GET /a": { security: [{ oauth: ["read"] }] } }),
      {
        env: { REACH_SHOP_CLIENT_ID: "id", REACH_SHOP_CLIENT_SECRET: "s3cret-1234" },
        handler: () => ({ access_token: "fresh-token", token_type: "bearer" }),
      },
    );
    expect((await sent("get_a")).headers.authorization).toBe("Bearer fresh-token");
    expect(requests[0].body.toString()).toBe("grant_type=client_credentials&scope=read");
  });

  test("overrides adjust the spec's scheme, replace parameters and add fixed headers", async () => {
    const operations = {
      "GET /a": {
        parameters: [
          parameter("token", "query", undefined, { required: true }),
          parameter("X-Version", "header", undefined, { required: true }),
        ],
      },
    };
    const overrides = 'auth: { token_env: MY_TOKEN, prefix: "token ", replaces: [token] }\nheaders: { x-version: 2 }';
    const { sent, input } = await connected(secured({ k: key("Authorization") }, [{ k: [] }], operations, overrides), {
      env: { MY_TOKEN: "t0ken-1234" },
    });
    expect(input("get_a").properties).toEqual({});
    expect(await sent("get_a")).toMatchObject({
      url: "/a",
      headers: { authorization: "token t0ken-1234", "x-version": "2" },
    });
  });

  test("each user's own credential is sent, and never one from the context", async () => {
    const { sent } = await connected(secured({ bearer }, [{ bearer: [] }]), {
      env,
      credentials: ({ context }) => ({ token: `token-of-${context.user_id}` }),
    });
    for (const user_id of ["u1", "u2"]) {
      expect((await sent("get_a", {}, { user_id, authorization: "Bearer inbound" })).headers.authorization).toBe(
        `Bearer token-of-${user_id}`,
      );
    }
  });
});
