import {
  Client,
  discoverAuthorizationServerMetadata,
  exchangeAuthorization,
  registerClient,
  StreamableHTTPClientTransport,
  startAuthorization,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../helpers/project.js";
import { serve } from "../helpers/upstream.js";
import { send, startServing } from "../runtime/integrations/support.js";
import { openPage } from "./support/browser.js";
import { startGitea } from "./support/gitea.js";
import { signInAs, startOidc } from "./support/oidc.js";
import { freePort } from "./support/process.js";

const OVERRIDES = `
roles:
  member: { permissions: [issues] }
apis:
  gitea:
    include: [issueCreateIssue]
    auth:
      flow: authorization_code
      authorization_url: /login/oauth/authorize
      token_url: /login/oauth/access_token
    tools:
      issueCreateIssue: { name: create_issue, permissions: [issues], approval: none }
`;

const authFile = (issuer) => `
jwt:
  issuer: ${issuer}
  required_claims: { tid: acme }
  roles:
    scope: { issues: member }
  sign_in: { client_id: reach, client_secret_env: SIGN_IN_SECRET }
`;

/** Gives the query that the issuer sends the browser back with. */
async function authorize(page, authorizationUrl, name) {
  await page.goto(authorizationUrl.href);
  await signInAs(page, name);
  await page.waitForURL(({ pathname }) => pathname === "/callback");
  return new URL(page.url()).searchParams;
}

/** The official client, which is told only the URL, and whose user signs in with this browser page. */
async function signedInClient(url, page, name) {
  const redirectUrl = `${(await serve()).url}/callback`;
  const kept = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none", application_type: "native" },
    redirectToAuthorization: (authorizationUrl) => authorize(page, authorizationUrl, name),
  };
  for (const key of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    authProvider[key] = () => kept[key];
    authProvider[`save${key[0].toUpperCase()}${key.slice(1)}`] = (value) => void Object.assign(kept, { [key]: value });
  }
  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const [first, client] = [transport(), new Client({ name: "test", version: "1" })];
  await expect(new Client({ name: "test", version: "1" }).connect(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(new URL(page.url()).searchParams);
  onTestFinished(() => client.close());
  await client.connect(transport());
  return client;
}

/** A token that the issuer gives this user for this resource. */
async function tokenFrom({ url }, resource, page, name) {
  const redirectUrl = `${(await serve()).url}/callback`;
  const metadata = await discoverAuthorizationServerMetadata(url);
  const clientMetadata = { redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" };
  const asking = {
    metadata,
    clientInformation: await registerClient(url, { metadata, clientMetadata }),
    resource: new URL(resource),
  };
  const { authorizationUrl, codeVerifier } = await startAuthorization(url, { ...asking, redirectUrl, scope: "issues" });
  const { code, iss } = Object.fromEntries(await authorize(page, authorizationUrl, name));
  return (
    await exchangeAuthorization(url, {
      ...asking,
      authorizationCode: code,
      iss,
      codeVerifier,
      redirectUri: redirectUrl,
    })
  ).access_token;
}

test("hosted MCP clients sign in, and each user connects their own Gitea account", async () => {
  const base = `http://127.0.0.1:${await freePort()}`;
  const clients = [
    { client_id: "reach", client_secret: "test-only-secret", redirect_uris: [`${base}/signin/callback`] },
  ];
  const [gitea, oidc, firstPage] = await Promise.all([
    startGitea(),
    startOidc({ clients, scopes: ["issues"] }),
    openPage(),
  ]);
  onTestFinished(gitea.stop);
  const newPage = async () => (await firstPage.context().browser().newContext()).newPage();
  const admin = async (path, body) =>
    (
      await send(`${gitea.url}/api/v1${path}`, {
        body,
        headers: { authorization: `token ${gitea.token}`, "content-type": "application/json" },
      })
    ).body;
  const app = await admin("/user/applications/oauth2", {
    name: "Reach",
    redirect_uris: [`${base}/connect/gitea/callback`],
    confidential_client: true,
  });
  await admin("/user/repos", { name: "demo" });

  const folder = project({
    "specs/gitea.json": await (await fetch(`${gitea.url}/swagger.v1.json`)).text(),
    "specs/reach.overrides.yaml": OVERRIDES,
    "auth.yaml": authFile(oidc.url),
  });
  expect(await folder.reachGen("specs")).toMatchObject({ status: 0 });
  const env = {
    REACH_GITEA_URL: gitea.url,
    REACH_GITEA_CLIENT_ID: app.client_id,
    REACH_GITEA_CLIENT_SECRET: app.client_secret,
    SIGN_IN_SECRET: "test-only-secret",
  };
  const server = await startServing(
    ["mcp", "--http", "--auth", "auth.yaml", "--public-url", base],
    { cwd: folder.cwd, env },
    new URL(base).port,
  );
  onTestFinished(server.stop);

  const results = [];
  async function userNamed(name) {
    await admin("/admin/users", {
      username: name,
      email: `${name}@example.invalid`,
      password: gitea.password,
      must_change_password: false,
    });
    const page = await newPage();
    const client = await signedInClient(`${base}/mcp`, page, name);
    async function createIssue(title) {
      results.push(
        (await client.callTool({ name: "create_issue", arguments: { owner: gitea.user, repo: "demo", title } }))
          .structuredContent,
      );
      return results.at(-1);
    }
    /** Goes through whichever pages come: the issuer's, Gitea's sign-in, and its consent. Gives the last one's title. */
    async function open(link) {
      await page.goto(link);
      if (page.url().startsWith(oidc.url)) await signInAs(page, name);
      await page.waitForURL((url) => url.origin !== oidc.url);
      if (page.url().includes("/user/login")) {
        await page.fill("#user_name", name);
        await page.fill("#password", gitea.password);
        await page.press("#password", "Enter");
      }
      if (page.url().startsWith(gitea.url)) await page.click("#authorize-app");
      await page.waitForURL(`${base}/**`);
      return page.textContent("h1");
    }
    return { page, createIssue, open };
  }

  const [ann, bob] = [await userNamed("ann"), await userNamed("bob")];
  const { error } = await ann.createIssue("From Ann");
  expect(error.code).toBe("auth_required");
  expect(await bob.open(error.connect_url)).toBe("Nothing was connected");
  expect(await ann.open(error.connect_url)).toBe("Connected");
  const callback = ann.page.url();
  expect(await ann.open(callback)).toBe("Nothing was connected");
  expect(await bob.open((await bob.createIssue("From Bob")).error.connect_url)).toBe("Connected");
  await ann.createIssue("From Ann");
  await bob.createIssue("From Bob");

  await bob.page.goto(`${gitea.url}/user/settings/applications`);
  await bob.page.click('[data-modal-id="revoke-gitea-oauth2-grant"]');
  await Promise.all([bob.page.waitForResponse(/\/revoke\//), bob.page.click(".modal.active .ok")]);
  await bob.page.waitForSelector('[data-modal-id="revoke-gitea-oauth2-grant"]', { state: "detached" });
  const again = await bob.createIssue("Again from Bob");
  expect(again.error).toMatchObject({ code: "auth_required", message: expect.stringContaining("revoked") });
  expect((await ann.createIssue("Again from Ann")).ok).toBe(true);
  expect(await bob.open(again.error.connect_url)).toBe("Connected");
  await bob.createIssue("Again from Bob");

  const issues = await admin(`/repos/${gitea.user}/demo/issues`);
  expect(issues.map(({ title, user }) => `${title}: ${user.login}`).sort()).toEqual([
    "Again from Ann: ann",
    "Again from Bob: bob",
    "From Ann: ann",
    "From Bob: bob",
  ]);

  const otherIssuer = await startOidc({ scopes: ["issues"] });
  const strangers = {
    aud: await tokenFrom(oidc, `${base}/elsewhere`, await newPage(), "ann"),
    "not valid": await tokenFrom(otherIssuer, `${base}/mcp`, await newPage(), "ann"),
    tid: await tokenFrom(oidc, `${base}/mcp`, await newPage(), "ann@other"),
  };
  for (const [fault, token] of Object.entries(strangers)) {
    const reply = await send(`${base}/mcp`, {
      body: { jsonrpc: "2.0", id: 1, method: "tools/list" },
      headers: { authorization: `Bearer ${token}` },
    });
    expect(reply).toMatchObject({ status: 401, body: { error: { message: expect.stringContaining(fault) } } });
  }

  // Both Gitea's tokens and the issuer's are JWTs.
  const { stdout: audit } = await folder.reach("audit", "export", "--reveal");
  expect(audit).toContain("Again from Bob");
  for (const said of [audit, server.log(), JSON.stringify(results)]) {
    for (const secret of ["eyJ", app.client_secret, new URL(callback).searchParams.get("code")])
      expect(said).not.toContain(secret);
  }
});
