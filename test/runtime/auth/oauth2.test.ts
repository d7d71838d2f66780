import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { createAuthenticator, TokenUnavailable } from "../../../runtime/auth/index.js";
import { serve } from "../../helpers/upstream.js";
import { answering, apiOf, toolOf } from "../transports/http/harness.js";

afterEach(() => vi.useRealTimers());

async function setUp({ handler, credential, credentials } = {}) {
  const issuer = await serve(
    (...exchange) => handler?.(...exchange) ?? { access_token: `token-${issuer.requests.length}`, expires_in: 600 },
  );
  const oauth = {
    type: "oauth2",
    token_url: "/token",
    client_id_env: "ID",
    client_secret_env: "SECRET",
    ...credential,
  };
  const api = apiOf({ base_url: `${issuer.url}/v1`, credentials: { oauth }, auth: [["oauth"]] });
  const auth = createAuthenticator({ env: { ID: "my:app", SECRET: "client-secret" }, credentials });
  onTestFinished(auth.close);
  const secrets = (context = {}, signal = new AbortController().signal) =>
    auth.secretsFor({ api, tool: toolOf(), context, signal });
  const token = async (...args) => (await secrets(...args)).headers.authorization;
  const failure = { status: "401", unauthenticated: true };
  const renew = (refused, context = {}) =>
    auth.renew({ api, tool: toolOf(), context, signal: new AbortController().signal }, { secrets: refused, failure });
  return { issuer, renew, secrets, token };
}

test("concurrent calls share one token request", async () => {
  const { issuer, token } = await setUp({ credential: { scopes: ["a", "b"] } });
  expect(await Promise.all([token(), token(), token()])).toEqual(Array(3).fill("Bearer token-1"));
  expect(issuer.requests.map(({ url, headers, body }) => [url, headers.authorization, `${body}`])).toEqual([
    ["/token", `Basic ${btoa("my%3Aapp:client-secret")}`, "grant_type=client_credentials&scope=a+b"],
  ]);
});

test("the client can sign in through the body", async () => {
  const { issuer, token } = await setUp({ credential: { client_auth: "body" } });
  await token();
  const [{ headers, body }] = issuer.requests;
  expect(headers.authorization).toBeUndefined();
  expect(`${body}`).toBe("grant_type=client_credentials&client_id=my%3Aapp&client_secret=client-secret");
});

test("a token is renewed before it expires, and used until then if that fails", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  let down = false;
  const { token } = await setUp({ handler: (...exchange) => (down ? answering(503)(...exchange) : undefined) });
  const after = (seconds) => {
    vi.advanceTimersByTime(seconds * 1000);
    return token();
  };
  expect([await after(0), await after(539), await after(2)]).toEqual([
    "Bearer token-1",
    "Bearer token-1",
    "Bearer token-2",
  ]);
  down = true;
  expect(await after(599)).toBe("Bearer token-2");
  const error = await after(2).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TokenUnavailable);
  expect(error.failure).toMatchObject({ status: "503", applied: "no", transient: true });
});

test("many 401s for one token renew it once", async () => {
  const { renew, secrets, token } = await setUp();
  const [first, second] = [await secrets(), await secrets()];
  expect((await renew(first)).headers.authorization).toBe("Bearer token-2");
  expect(await token()).toBe("Bearer token-2");
  expect((await renew(second)).headers.authorization).toBe("Bearer token-2");
  expect(await token()).toBe("Bearer token-2");
});

test("each user's client has its own token, and a user's own token cannot be renewed", async () => {
  const { renew, secrets, token } = await setUp({ credentials: ({ context }) => context });
  const [a, b] = ["a", "b"].map((client_secret) => ({ client_id: "same", client_secret }));
  expect([await token(a), await token(b), await token(a)]).toEqual([
    "Bearer token-1",
    "Bearer token-2",
    "Bearer token-1",
  ]);
  expect(await renew(await secrets({ token: "own" }), { token: "own" })).toMatchObject({ status: "401" });
});

test("one caller giving up does not end the request for the others", async () => {
  const impatient = new AbortController();
  const { token } = await setUp({ handler: () => impatient.abort() });
  const [gone, patient] = await Promise.allSettled([token({}, impatient.signal), token()]);
  expect([gone.reason.failure.status, patient.value]).toEqual(["ABORTED", "Bearer token-1"]);
});

test("a refusal names the variables and shows no secret", async () => {
  const handler = ({ headers }, response) =>
    response.writeHead(401).end(JSON.stringify({ error_description: `client-secret in ${headers.authorization}` }));
  const { issuer, token } = await setUp({ handler });
  await expect(token()).rejects.toMatchObject({
    code: "misconfigured",
    message: `The API "shop" got no OAuth2 token from ${issuer.url}. HTTP 401 Unauthorized: [redacted] in [redacted] The operator must check ID and SECRET.`,
  });
});

test.each([
  [answering(307, { location: "/elsewhere" }), /HTTP 307/],
  [() => ({ token: "misnamed-token" }), /The reply has no access_token\.$/],
])("an odd reply %# is refused", async (handler, message) => {
  const { issuer, token } = await setUp({ handler });
  await expect(token()).rejects.toThrow(message);
  expect(issuer.requests).toHaveLength(1);
});
