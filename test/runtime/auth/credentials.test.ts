import { describe, expect, test } from "vitest";
import { createAuthenticator } from "../../../runtime/auth/index.js";
import { apiOf, toolOf } from "../transports/http/harness.js";

const credentials = {
  bearer: { type: "token", token_env: "TOKEN", header: "Authorization", prefix: "Bearer " },
  query: { type: "token", token_env: "KEY", query: "key" },
  cookie: { type: "token", token_env: "SID", cookie: "sid" },
  basic: { type: "basic", username_env: "NAME", password_env: "PASSWORD" },
  oauth: { type: "oauth2", token_url: "/token", client_id_env: "ID", client_secret_env: "SECRET" },
};

async function sent(auth, env, hook?, { tool = {}, context = {} } = {}) {
  const request = {
    api: apiOf({ credentials, auth }),
    tool: toolOf({}, tool),
    context,
    signal: new AbortController().signal,
  };
  const { headers, query, cookies } = await createAuthenticator({ env, credentials: hook }).secretsFor(request);
  return { ...headers, ...query, ...cookies };
}

test.each([
  [[["bearer"]], { TOKEN: "t\n" }, { authorization: "Bearer t" }],
  [[["bearer"]], { TOKEN: "Bearer t" }, { authorization: "Bearer t" }],
  [[["basic"]], { NAME: "é", PASSWORD: "" }, { authorization: "Basic w6k6" }],
  [[["bearer"], ["query", "cookie"]], { TOKEN: "", KEY: "k", SID: "s" }, { key: "k", sid: "s" }],
  [[["bearer"], []], {}, {}],
  [undefined, { TOKEN: "t" }, {}],
])("%j with %j", async (auth, env, expected) => {
  expect(await sent(auth, env)).toEqual(expected);
});

test("a tool's own auth replaces the API's", async () => {
  expect(await sent([["bearer"]], { TOKEN: "t" }, undefined, { tool: { auth: [] } })).toEqual({});
});

test("missing variables are named", async () => {
  await expect(sent([["bearer"], ["basic"]], {})).rejects.toMatchObject({
    code: "misconfigured",
    message: 'The API "shop" needs a credential. The operator must set TOKEN, or NAME and PASSWORD.',
  });
});

test("a token that cannot be sent is not shown", async () => {
  await expect(sent([["bearer"]], { TOKEN: "a\nb" })).rejects.toThrow(
    /^TOKEN holds a character that cannot be sent, such as a line break\.$/,
  );
});

describe("the hook", () => {
  const shared = { TOKEN: "shared", KEY: "shared", SID: "shared" };

  test("is asked for each call's user", async () => {
    const hook = async ({ api, tool, context }) => `${api}.${tool}.${context.user_id}`;
    for (const user_id of ["u1", "u2"]) {
      expect(await sent([["bearer"]], shared, hook, { context: { user_id } })).toEqual({
        authorization: `Bearer shop.try_it.${user_id}`,
      });
    }
  });

  test.each([
    [[["oauth"]], { token: "own" }, { authorization: "Bearer own" }],
    [[["bearer"], ["basic"]], { username: "a", password: "b", shared: true }, { authorization: "Basic YTpi" }],
    [[["bearer"]], { shared: true }, { authorization: "Bearer shared" }],
    [[["query", "cookie"]], { env: { SID: "own" }, shared: true }, { key: "shared", sid: "own" }],
    [[["bearer"], []], undefined, {}],
  ])("%j takes %j", async (auth, given, expected) => {
    expect(await sent(auth, shared, () => given)).toEqual(expected);
  });

  test.each([undefined, null, "", {}, { token: undefined }, { username: "a" }])(
    "giving %j does not fall back to the shared credential",
    async (given) => {
      await expect(sent([["bearer"]], shared, () => given)).rejects.toMatchObject({ code: "misconfigured" });
    },
  );

  test("may throw without its words reaching the model", async () => {
    const hook = () => Promise.reject(new Error("vault refused hunter2"));
    await expect(sent([["bearer"]], shared, hook)).rejects.toThrow(
      /^The credentials hook failed for the API "shop"\.$/,
    );
  });
});
