import { createHash, createHmac, generateKeyPairSync } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jwtVerify } from "jose";
import { describe, expect, test } from "vitest";
import { drift } from "../../generator/drift/support.js";
import { body, parameter, shop, string } from "../../generator/specs.js";
import { built, connected } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { scratch, status } from "../support.js";

const LIST = { "GET /orders": { operationId: "listOrders" } };
const withAuth = (auth, operations = LIST, more = {}) => shop(operations, more, `auth: ${JSON.stringify(auth)}`);
const formOf = (request) => Object.fromEntries(new URLSearchParams(`${request.body}`));

/** A spec whose one operation needs a token with these scopes. */
const protectedBy = (flows, ...sets) => [
  { "GET /orders": { operationId: "listOrders", security: sets.map((oauth) => ({ oauth })) } },
  { components: { securitySchemes: { oauth: { type: "oauth2", flows } } } },
];

async function startIssuer() {
  const issuer = await serve(() => ({ access_token: `issued-token-${issuer.requests.length}`, expires_in: 600 }));
  return { ...issuer, token_url: `${issuer.url}/token` };
}

describe("a token file", () => {
  const setUp = async (options = {}) => {
    const token_file = join(scratch(), "token");
    writeFileSync(token_file, "\ufefffirst-token\r\n");
    return { token_file, ...(await connected(withAuth({ token_file }), options)) };
  };

  test("is read again when it changes, and is scrubbed from replies", async () => {
    const { token_file, sent, invoke } = await setUp({ handler: ({ headers }) => ({ echo: headers.authorization }) });
    expect((await sent("list_orders")).headers.authorization).toBe("Bearer first-token");
    writeFileSync(token_file, "other-token");
    expect((await sent("list_orders")).headers.authorization).toBe("Bearer other-token");
    expect((await invoke("list_orders", {}, { user_id: "b" })).data).toEqual({ echo: "[redacted]" });
  });

  test("that is empty or gone is named", async () => {
    const { token_file, invoke, requests } = await setUp();
    writeFileSync(token_file, "\n");
    expect((await invoke("list_orders")).error.message).toBe(`The token file ${token_file} is empty.`);
    rmSync(token_file);
    expect((await invoke("list_orders")).error.message).toBe(`The token file ${token_file} cannot be read (ENOENT).`);
    expect(requests).toEqual([]);
  });

  test("is the operator's, so a hook must share it", async () => {
    const { invoke, sent } = await setUp({ credentials: ({ context }) => context.gives });
    expect((await invoke("list_orders")).error.code).toBe("misconfigured");
    expect((await sent("list_orders", {}, { gives: "own" })).headers.authorization).toBe("Bearer own");
    expect((await sent("list_orders", {}, { gives: { shared: true } })).headers.authorization).toBe(
      "Bearer first-token",
    );
  });
});

describe("OAuth2 for machines", () => {
  const env = { REACH_SHOP_CLIENT_ID: "my-app", REACH_SHOP_CLIENT_SECRET: "my_secret-1" };

  test("audience and resource are added to the spec's flow, which keeps its scopes", async () => {
    const issuer = await startIssuer();
    const spec = protectedBy({ clientCredentials: { tokenUrl: issuer.token_url } }, ["orders:read"]);
    const { sent } = await connected(withAuth({ audience: "shop", resource: "urn:shop" }, ...spec), { env });
    expect((await sent("list_orders")).headers.authorization).toBe("Bearer issued-token-1");
    expect(issuer.requests[0].headers.authorization).toBe(`Basic ${btoa("my-app:my_secret-1")}`);
    expect(formOf(issuer.requests[0])).toEqual({
      grant_type: "client_credentials",
      scope: "orders:read",
      audience: "shop",
      resource: "urn:shop",
    });
  });

  test.each([
    ["rsa", { modulusLength: 2048 }, "RS256"],
    ["ec", { namedCurve: "P-256" }, "ES256"],
    ["ed25519", {}, "EdDSA"],
  ])("a service account signs an assertion with its %s key", async (type, options, alg) => {
    const { privateKey, publicKey } = generateKeyPairSync(type, options);
    const pem = privateKey.export({ type: "pkcs8", format: "pem" }).replaceAll("\n", "\\n");
    const { token_url, requests } = await startIssuer();
    const { sent } = await connected(withAuth({ flow: "jwt_bearer", token_url, scopes: ["a", "b"], key_id: "k1" }), {
      env: { REACH_SHOP_CLIENT_ID: "robot", REACH_SHOP_PRIVATE_KEY: pem },
    });
    await sent("list_orders");
    expect((await sent("list_orders")).headers.authorization).toBe("Bearer issued-token-1");
    const { assertion, ...form } = formOf(requests[0]);
    expect(form).toEqual({ grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", scope: "a b" });
    expect(requests[0].headers.authorization).toBeUndefined();
    expect(
      await jwtVerify(assertion, publicKey, { issuer: "robot", subject: "robot", audience: token_url }),
    ).toMatchObject({
      protectedHeader: { alg, kid: "k1" },
      payload: { scope: "a b" },
    });
  });

  test("a key that is none is named and not shown", async () => {
    const { invoke } = await connected(withAuth({ flow: "jwt_bearer", token_url: "/token" }), {
      env: { REACH_SHOP_CLIENT_ID: "robot", REACH_SHOP_PRIVATE_KEY: "not a key" },
    });
    expect((await invoke("list_orders")).error.message).toMatch(
      /^REACH_SHOP_PRIVATE_KEY must hold a private key in PEM/,
    );
  });

  test("each caller's token is exchanged for one of their own, and never goes to the API", async () => {
    const { token_url, requests } = await startIssuer();
    const spec = protectedBy({ implicit: {} }, ["orders:read"]);
    const { sent, invoke } = await connected(
      withAuth({ flow: "token_exchange", token_url, audience: "shop" }, ...spec),
      {
        env,
        credentials: ({ context }) => ({ subject_token: context.user_id && `jwt-of-${context.user_id}` }),
      },
    );
    const tokenOf = async (user_id) => (await sent("list_orders", {}, { user_id })).headers.authorization;
    expect([await tokenOf("a"), await tokenOf("b"), await tokenOf("a")]).toEqual(
      [1, 2, 1].map((n) => `Bearer issued-token-${n}`),
    );
    expect(formOf(requests[1])).toEqual({
      grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
      subject_token: "jwt-of-b",
      subject_token_type: "urn:ietf:params:oauth:token-type:access_token",
      requested_token_type: "urn:ietf:params:oauth:token-type:access_token",
      scope: "orders:read",
      audience: "shop",
    });
    expect((await invoke("list_orders")).error.message).toMatch(/this caller has none/);
  });

  test.each([200, 400])("a refusal with the status %i shows no token", async (code) => {
    const issuer = await serve((request, response) =>
      status(response, code, { error: "invalid_grant", error_description: `Bad ${formOf(request).subject_token}` }),
    );
    const { invoke } = await connected(withAuth({ flow: "token_exchange", token_url: issuer.url }), {
      env,
      credentials: () => ({ subject_token: "the-callers-jwt" }),
    });
    expect((await invoke("list_orders")).error.message).toContain("Bad [redacted]");
  });

  test("a scope that an operation gains is breaking, under any flow", async () => {
    const needing = (...sets) => shop(...protectedBy({ implicit: {} }, ...sets));
    expect((await drift(needing(["read"]), needing(["read", "admin"]))).lines).toEqual([
      expect.stringMatching(/^breaking auth-changed: .*A token now needs admin and read\. It needed read\./),
    ]);
    expect((await drift(needing(["read", "admin"]), needing(["read"], ["all"]))).lines).toEqual([]);
  });
});

describe("AWS signatures", () => {
  const auth = { type: "aws_sigv4", service: "execute-api", region: "eu-west-1" };
  const env = {
    AWS_ACCESS_KEY_ID: "AKIDEXAMPLE",
    AWS_SECRET_ACCESS_KEY: "test/only+key",
    AWS_SESSION_TOKEN: "test-session",
  };
  const operations = {
    "POST /notes/{id}": {
      operationId: "createNote",
      parameters: [
        parameter("id", "path", string, { required: true }),
        parameter("tag", "query"),
        parameter("X-Amz-Date", "header"),
      ],
      requestBody: body({ type: "object", properties: { text: string } }),
    },
  };

  /** As AWS documents it, for a service other than S3. */
  function signatureOf({ method, url, headers, body }) {
    const sha = (data) => createHash("sha256").update(data).digest("hex");
    const [path, query = ""] = url.split("?");
    const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1];
    const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
    const canonical = [method, path.replaceAll("%", "%25"), query, lines.join(""), names, sha(body)].join("\n");
    const scope = [headers["x-amz-date"].slice(0, 8), auth.region, auth.service, "aws4_request"];
    const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope.join("/"), sha(canonical)].join("\n");
    const sign = (key, part) => createHmac("sha256", key).update(part).digest();
    const signature = [...scope, text].reduce(sign, `AWS4${env.AWS_SECRET_ACCESS_KEY}`).toString("hex");
    return `AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/${scope.join("/")}, SignedHeaders=${names}, Signature=${signature}`;
  }

  test("cover the path, the query and the body, and are made again after a redirect", async () => {
    const { sent, requests, input } = await connected(withAuth(auth, operations), {
      env,
      handler: ({ url }, response) => (url === "/moved" ? {} : response.writeHead(307, { location: "/moved" }).end()),
    });
    expect(Object.keys(input("create_note").properties)).toEqual(["id", "tag", "text"]);
    await sent("create_note", { id: "a b+é", tag: "x y+z", text: "héllo" });
    expect(requests.map(({ url }) => url)).toEqual(["/notes/a%20b%2B%C3%A9?tag=x%20y%2Bz", "/moved"]);
    for (const request of requests) {
      expect(request.headers.authorization).toBe(signatureOf(request));
      expect(request.headers["x-amz-security-token"]).toBe("test-session");
    }
  });

  test("do not follow a redirect to another origin", async () => {
    const other = await serve();
    const { sent } = await connected(withAuth(auth), {
      env,
      handler: (_, response) => response.writeHead(302, { location: other.url }).end(),
    });
    await sent("list_orders");
    expect(Object.keys(other.requests[0].headers).filter((name) => /amz|auth/.test(name))).toEqual([]);
  });
});

test.each([
  [{ type: "aws_sigv4", service: "s3" }, 'A signature needs "service" and "region", such as s3 and us-east-1.'],
  [{ flow: "token_exchange" }, 'The spec has no token exchange flow. Give "token_url".'],
  [{ token_env: "A", token_file: "a" }, 'Give only one of "token_env" and "token_file".'],
  [
    { type: "basic", region: "x" },
    '"region" does not apply to this kind of auth. Use username_env, password_env, or set "type".',
  ],
])("the overrides %j are refused", async (auth, message) => {
  expect((await built(withAuth(auth))).errors).toEqual([expect.stringContaining(message)]);
});
