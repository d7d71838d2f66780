// The console in Chromium. With SCREENSHOTS=FOLDER, each screen is also saved there, wide and narrow, light and dark.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "../generator/specs.js";
import { CLIENT, startProvider } from "../helpers/oauth-provider.js";
import { opened, project, repository } from "../helpers/project.js";
import { serve } from "../helpers/upstream.js";
import { startServing } from "../runtime/integrations/support.js";
import { KEY } from "../runtime/store/suite/harness.js";
import { accessibilityFaults, openPage } from "./support/browser.js";
import { signInAs, startOidc } from "./support/oidc.js";
import { freePort } from "./support/process.js";

const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 360, height: 740 };
const CARD = "4242-4242-secret";

const DESK = `
openapi: 3.1.0
info: { title: Desk, version: "1" }
paths:
  /tickets/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    get:
      operationId: getTicket
      summary: Look up one ticket.
      responses:
        "200":
          description: The ticket.
          content: { application/json: { schema: { type: object, properties: { age: { type: integer } } } } }
    delete: { operationId: deleteTicket, summary: Erase a ticket., responses: { "200": { description: Done. } } }
  /refunds:
    post:
      operationId: createRefund
      summary: Give money back.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties: { cents: { type: integer }, note: { type: string }, card: { type: string, format: password } }
      responses: { "200": { description: Done. } }
`;

const overridesFor = (chat) => `
notify: { url: "${chat}" }
roles:
  clerk: { permissions: [desk] }
  lead: { permissions: ["reach:approve"] }
  on_call: { permissions: ["reach:operate"] }
apis:
  shop: { defaults: { permissions: [desk] } }
  desk:
    defaults: { permissions: [desk] }
    tools: { deleteTicket: { approval: dual } }
`;

const authFor = (issuer) => `
jwt:
  issuer: ${issuer}
  app_id: desk
  claims: { tenant_id: tid }
  roles:
    sub: { ann: clerk, lea: lead, leo: lead, ops: on_call, "eve@other": [clerk, lead, on_call] }
  sign_in: { client_id: reach, client_secret_env: SIGN_IN_SECRET }
`;

/** Passes axe, and fits the screen, in both widths and both themes. */
async function inspect(page, name) {
  const looks = [
    [NARROW, "dark"],
    ...(process.env.SCREENSHOTS
      ? [
          [NARROW, "light"],
          [WIDE, "dark"],
        ]
      : []),
    [WIDE, "light"],
  ];
  for (const [size, colorScheme] of looks) {
    await Promise.all([page.setViewportSize(size), page.emulateMedia({ colorScheme })]);
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${name}-${size.width}-${colorScheme}.png`),
        fullPage: true,
      });
    expect(await accessibilityFaults(page), name).toEqual([]);
    expect(await page.evaluate("document.documentElement.scrollWidth"), name).toBeLessThanOrEqual(size.width);
  }
}

const shows = (page, text) => page.getByText(text).first().waitFor();
const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const go = (page, name) => page.getByRole("link", { name, exact: true }).first().click();

test("two approvers and an operator do each screen's job, and another tenant sees none of it", async () => {
  const base = `http://127.0.0.1:${await freePort()}`;
  const clients = [
    { client_id: "reach", client_secret: "test-only-secret", redirect_uris: [`${base}/signin/callback`] },
  ];
  const [oidc, provider, chat, blank] = await Promise.all([
    startOidc({ clients }),
    startProvider({ user: "ann" }),
    serve(),
    openPage(),
  ]);
  const desk = await serve(({ body }, response) =>
    `${body}`.includes('"cents":13') ? response.destroy() : { age: "old" },
  );
  const folder = project({
    ...Object.fromEntries(Object.entries(shop(...provider.spec)).map(([name, spec]) => [`specs/${name}`, spec])),
    "specs/desk.yaml": DESK,
    "specs/reach.overrides.yaml": overridesFor(chat.url),
    "auth.yaml": authFor(oidc.url),
  });
  expect(await folder.reachGen("specs")).toMatchObject({ status: 0 });
  const store = join(folder.cwd, "reach.db");
  const env = {
    ...CLIENT,
    REACH_DESK_URL: desk.url,
    REACH_STORE: store,
    REACH_KEY: KEY,
    REACH_CONSOLE_URL: `${base}/console`,
  };

  // The assistant is another process than the console, on the same store.
  const { invoke } = opened(folder.lock(), { env, store, confirm: undefined });
  const context = { tenant_id: "acme", app_id: "desk", user_id: "ann", roles: ["clerk"], session_id: "chat-1" };
  const call = (tool, args, user_message = "Please sort out ticket 7.") =>
    invoke(tool, args, { ...context, user_message });
  await call("get_ticket", { id: "7" });
  const server = await startServing(
    ["serve", "--console", "--auth", "auth.yaml", "--public-url", base],
    { cwd: folder.cwd, env: { ...env, SIGN_IN_SECRET: "test-only-secret" } },
    new URL(base).port,
  );
  onTestFinished(server.stop);

  const faults = [];
  async function signIn(name, link = base) {
    const page = await (await blank.context().browser().newContext({ viewport: WIDE })).newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
    await page.goto(link);
    await signInAs(page, name);
    await page.waitForURL(`${base}/console/**`);
    return page;
  }

  // The inbox. New items come without a reload, and leave what is being typed alone.
  const ann = await signIn("ann");
  await shows(ann, "Nothing waits for you");
  await inspect(ann, "inbox-empty");
  const markup = { cents: 1, note: "<img src=x onerror=alert(1)>" };
  await call("create_refund", markup);
  await shows(ann, markup.note);
  await ann.getByText("Reject…").press("Enter");
  await ann.keyboard.press("Tab");
  await ann.keyboard.type("Offer a voucher.");
  for (const cents of [2, 3, 13]) await call("create_refund", { cents, card: CARD });
  await ann.locator("article").nth(3).waitFor();
  expect(await ann.title()).toBe("(4) Inbox · Reach");
  await inspect(ann, "inbox");
  await ann.keyboard.press("Enter");
  await shows(ann, "Rejected. The model is told");
  expect((await call("create_refund", markup)).error.message).toContain("Offer a voucher.");

  await ann.getByRole("checkbox").first().check();
  await press(ann, "Select all");
  await shows(ann, "3 selected");
  await inspect(ann, "inbox-several");
  await press(ann, "Approve selected");
  await shows(ann, "You approved 3 requests.");
  const paid = await call("create_refund", { cents: 2, card: CARD });
  await shows(ann, "Has run");

  await call("create_refund", { cents: 4 });
  await ann.reload();
  await ann.getByText("Allow more…").click();
  await ann.getByLabel("Further calls to allow").fill("1");
  await press(ann, "Approve and allow");
  await shows(ann, "Approved, with 1 further call");
  for (const cents of [4, 5]) expect((await call("create_refund", { cents })).ok).toBe(true);

  // A dual, from the link in the chat.
  const { approval_id } = (await call("delete_ticket", { id: "7" })).error;
  const notice = () => chat.requests.map(({ body }) => JSON.parse(body)).find(({ id }) => id === approval_id);
  await expect.poll(notice).toBeDefined();
  const [lea, leo, eve] = await Promise.all([
    signIn("lea", notice().url),
    signIn("leo"),
    signIn("eve@other", notice().url),
  ]);
  await shows(eve, "You have no approval with this id.");
  await inspect(eve, "not-found");
  await press(lea, "Approve");
  await shows(leo, "1 of 2 approvals");
  await inspect(lea, "approval");
  expect((await call("delete_ticket", { id: "7" })).ok).toBe(false);

  // Another site can neither post the form nor frame the page.
  const other = await serve((_, response) =>
    response.setHeader("content-type", "text/html").end(`<iframe src="${base}/console/inbox"></iframe>
      <form method="post" action="${base}/console/answer"><input name="id" value="${approval_id}">
      <button name="decision" value="approve">Win</button></form>`),
  );
  const tab = await leo.context().newPage();
  await tab.goto(other.url);
  expect(tab.frames()[1].url()).not.toContain(base);
  const [refusal] = await Promise.all([tab.waitForResponse(`${base}/console/answer`), press(tab, "Win")]);
  expect(refusal.status()).toBe(403);
  await tab.close();

  await press(leo, "Approve");
  await shows(leo, "Approved, not run yet");
  expect((await call("delete_ticket", { id: "7" })).ok).toBe(true);
  await shows(lea, "Has run");
  await Promise.all([lea.close(), leo.close()]);

  // A write in doubt.
  const ops = await signIn("ops", `${base}/console/doubts`);
  await call("create_refund", { cents: 13, card: CARD });
  await ops.getByLabel("It happened").check();
  await inspect(ops, "doubts");
  await eve.goto(`${base}/console/doubts`);
  await shows(eve, "No write is in doubt");
  await press(ops, "Settle");
  await go(ops, "Create refund");
  await ops.getByText("Amend…").click();
  await inspect(ops, "doubt-settled");
  await press(ops, "Change to “It did not happen”");
  await shows(ops, "Settled: not applied");

  // Calls, a secret, and the conversation.
  await go(ops, "Calls");
  await ops.getByLabel("Tool", { exact: true }).fill("create_refund");
  await ops.getByLabel("Outcome").selectOption("Succeeded");
  await press(ops, "Filter");
  await ops.waitForURL(/outcome=ok/);
  expect(await ops.locator("tbody tr").count()).toBe(3);
  await inspect(ops, "calls");
  await ops.locator(`[href="calls/${paid.call_id}"]`).click();
  await shows(ops, "[masked]");
  expect(await ops.content()).not.toContain(CARD);
  await press(ops, "Reveal secrets");
  await shows(ops, CARD);
  await shows(ops, "Revealed to");
  await inspect(ops, "call");
  await go(ops, "chat-1");
  await ops.locator("summary", { hasText: "get_ticket" }).click();
  await shows(ops, "Attempt 1");
  await inspect(ops, "conversation");

  await go(ops, "Overview");
  await shows(ops, "Wrong type");
  expect(await ops.getByRole("img", { name: /over time/ }).count()).toBe(3);
  await inspect(ops, "overview");
  for (const [screen, text] of [
    ["Calls", "No call has been made yet"],
    ["Overview", "No calls in this time"],
    ["Inbox", "Nothing waits for you"],
  ]) {
    await go(eve, screen);
    await shows(eve, text);
  }

  // Tools and connections.
  await go(ann, "Tools");
  await ann.getByRole("searchbox").fill("look up a ticket");
  await press(ann, "Show");
  await ann.waitForURL(/q=look/);
  await inspect(ann, "tools");
  await go(ann, "get_ticket");
  await ann.getByLabel("Arguments, as JSON").fill('{"id":"8"}');
  await press(ann, "Run");
  await shows(ann, '"age": "old"');
  expect(desk.requests.at(-1).url).toBe("/tickets/8");
  await inspect(ann, "tool");

  await go(ann, "Connections");
  await press(ann, "Connect");
  await ann.getByText("Connected", { exact: true }).waitFor();
  await inspect(ann, "connections");
  expect((await call("list_orders", {})).data.user).toBe("ann");
  await go(eve, "Connections");
  await shows(eve, "Not connected");
  await press(ann, "Disconnect");
  await shows(ann, "Disconnected.");
  expect((await call("list_orders", {})).error.code).toBe("auth_required");

  await ann.locator(".account summary").click();
  await press(ann, "Sign out");
  await shows(ann, "Signed out");
  expect(faults).toEqual([]);
  expect(JSON.stringify(chat.requests.map(({ body }) => `${body}`))).not.toMatch(/cents|voucher|ticket 7/);
});

test("the demo has work that waits, signs in as each role, and acts on an answer", async () => {
  const args = [repository("node_modules/jiti/lib/jiti-cli.mjs"), "examples/console/demo.ts"];
  const demo = spawn(process.execPath, args, { cwd: repository(), stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void demo.kill());
  const page = await openPage({ viewport: WIDE });
  for await (const line of createInterface(demo.stdout)) {
    if (!line.includes("http")) continue;
    await page.goto(line.trim());
    break;
  }
  demo.stdout.resume();
  expect(await page.locator("article h2 a").allTextContents()).toEqual([
    "Create refund ticket",
    "Delete order",
    "A script with 2 writes",
  ]);
  await shows(page, "A write may or may not have happened.");
  await press(page.locator("article").last(), "Approve");
  await shows(page, "2 of 2 have run");
  await go(page, "Overview");
  await shows(page, "restockingFee");

  for (const [name, cards] of [
    ["employee_1", 0],
    ["u_10086", 1],
    ["supervisor_1", 1],
  ]) {
    await page.locator(".account summary").click();
    await page.getByRole("button", { name }).click();
    await page.locator(".account summary", { hasText: name }).waitFor();
    await page.waitForLoadState();
    expect(await page.locator("article").count()).toBe(cards);
  }
  await press(page, "Approve");
  await page.getByRole("row", { name: "Delete order Has run" }).waitFor();
});
