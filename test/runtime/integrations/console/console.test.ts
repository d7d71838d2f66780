import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { asOperator } from "../../../../runtime/index.js";
import { createGateway } from "../../../../runtime/integrations/gateway/index.js";
import { shop } from "../../../generator/specs.js";
import { startIssuer } from "../../../helpers/issuer.js";
import { builtSoundly } from "../../../helpers/project.js";
import { serve } from "../../../helpers/upstream.js";
import { project } from "../../cli/command.js";
import { AUTH, REACH, SILENT, send } from "../support.js";
import { ann, browserAt, consoleWorld, lea, ops } from "./support.js";

const PAGES = ["", "inbox", "approvals", "doubts", "calls", "overview", "tools", "tools/look", "connections"];

describe("on loopback", () => {
  test("no page is shown without a link, which works once", async () => {
    const { server } = await consoleWorld();
    const { url, link } = await server();
    const [first, second, given] = [browserAt(url), browserAt(url), link(ops)];
    for (const path of [...PAGES, "signin", "signin?token=guess"]) expect((await second.open(path)).status).toBe(401);
    expect(await first.open(given)).toMatchObject({ status: 200, url: `${url}/inbox` });
    expect((await second.open(given)).status).toBe(401);

    const kept = new Map(first.jar);
    await first.post("signout");
    for (const [name, cookie] of kept) second.jar.set(name, cookie);
    expect((await second.open("inbox")).status).toBe(401);
  });

  test("a name that points at it gets nothing", async () => {
    const { url, link } = await (await consoleWorld()).server();
    const reply = await send(link(ops), { headers: { host: `evil.example:${new URL(url).port}` } });
    expect([reply.status, reply.headers["set-cookie"]]).toEqual([403, undefined]);
  });

  test("a browser switches only between the people of its link", async () => {
    const { post } = await (await consoleWorld()).as(ann, lea);
    expect((await post("switch", { person: "1" })).text).toContain("lea lead · acme");
    expect((await post("switch", { person: "2" })).text).toContain("lea lead · acme");
  });

  test("reach console prints a link for the store's holder, and ends on a signal", async () => {
    const { cwd } = project((await consoleWorld()).catalog);
    const child = spawn(process.execPath, [REACH, "console", "--port", "0"], { cwd, env: {} });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [link] = /http\S+/.exec(`${await once(child.stdout, "data")}`);
    expect((await browserAt(link).open(link)).text).toMatch(/All tenants .* Inbox .* Nothing waits for you/);
    child.kill("SIGTERM");
    expect((await once(child, "exit"))[0]).toBe(0);
  });
});

describe("a gateway's console", () => {
  const PUBLIC = "https://reach.example";
  async function served(jwt = {}) {
    const [issuer, world] = [await startIssuer(PUBLIC), await consoleWorld()];
    const auth = { jwt: { issuer: issuer.url, claims: { tenant_id: "tid" }, sign_in: { client_id: "pages" }, ...jwt } };
    const gateway = createGateway(world.reach, { auth, publicUrl: PUBLIC, logger: SILENT, console: true });
    /** Its requests come through a proxy that rewrites Host. */
    const browserOf = (claims) =>
      browserAt(`${PUBLIC}/console`, (request) => {
        if (request.url.startsWith(issuer.url)) return Response.redirect(issuer.signIn(request.url, claims));
        request.headers.set("host", "127.0.0.1:8787");
        return gateway(request);
      });
    return { ...world, issuer, gateway, browserOf };
  }

  test("signs a person in, and brings them to the item of their link", async () => {
    const { ask, browserOf, gateway, issuer, reach } = await served();
    const id = await ask("erase", {}, ann);
    const browser = browserOf({ sub: "lea", tid: "acme", roles: ["lead"] });
    expect((await browser.post("answer", { id, decision: "approve" })).status).toBe(401);
    expect((await browser.open(`approvals/${id}`)).text).toContain("0 of 2 approvals");
    await browser.post("answer", { id, decision: "approve" });
    expect((await reach.approval(id)).decisions).toMatchObject([{ user_id: "lea" }]);

    const headers = { authorization: `Bearer ${await issuer.sign({ tid: "acme", roles: ["on_call"] })}` };
    for (const path of PAGES) {
      const response = await gateway(new Request(`${PUBLIC}/console/${path}`, { headers }));
      expect(response.headers.get("location")).toContain(issuer.url);
    }
  });

  test("is closed to whoever lacks a scope that every token needs", async () => {
    const { browserOf } = await served({ scopes: ["reach"] });
    const open = (scope) => browserOf({ tid: "acme", scope }).open("tools");
    expect(await open("openid")).toMatchObject({ status: 403, text: expect.stringContaining("the scope reach") });
    expect((await open("openid reach")).status).toBe(200);
  });

  test("does not start where nobody could sign in", async () => {
    const { reach } = await consoleWorld();
    expect(() => createGateway(reach, { auth: AUTH, console: true })).toThrow("The console needs people to sign in");
  });
});

describe("a page", () => {
  test("takes no form from another origin", async () => {
    const { as, ask, reach, invoke, requests } = await consoleWorld();
    const [id, { call_id }] = [await ask("refund", {}, ann), await invoke("pay", { amount: 13 }, ann)];
    const { open, post } = await as({ ...ops, roles: ["on_call", "clerk"] });
    const form = { id, decision: "approve", outcome: "applied", arguments: "{}", api: "shop" };
    const paths = ["answer", `doubts/${call_id}`, `calls/${call_id}`, "tools/pay", "connections/remove", "signout"];
    const senders = [{}, { origin: "null" }, { origin: "http://127.0.0.1:1", "sec-fetch-site": "same-site" }];
    for (const path of paths) {
      for (const headers of senders) expect((await post(path, form, headers)).status).toBe(403);
      const asJson = { method: "POST", body: JSON.stringify(form), headers: { "content-type": "application/json" } };
      expect((await open(path, asJson)).status).toBe(400);
    }
    expect([(await reach.approval(id)).state, (await reach.unsettled()).length, requests.length]).toEqual([
      "pending",
      1,
      1,
    ]);
  });

  test("cannot be framed or cached, and loads nothing from elsewhere", async () => {
    const { open } = await (await consoleWorld()).as(ops);
    for (const path of [...PAGES, "nothing"]) {
      const { headers, html } = await open(path);
      expect(headers.get("content-security-policy")).toMatch(
        /default-src 'none';.*script-src 'self';.*frame-ancestors 'none'/,
      );
      expect([headers.get("x-frame-options"), headers.get("cache-control")]).toEqual(["DENY", "no-store"]);
      expect(html).not.toMatch(/(src|<link[^>]*href)="(\w+:)?\/\//);
    }
  });

  test("keeps outside text as text, and shows what is invisible", async () => {
    const MARKUP = `"'></textarea></pre><img src=x onerror=alert(1)>\u202e`;
    const { as, ask, invoke } = await consoleWorld({ handler: () => ({ total: MARKUP, [MARKUP]: 1 }) });
    const context = {
      ...ann,
      user_id: MARKUP,
      tenant_id: MARKUP,
      app_id: MARKUP,
      session_id: MARKUP,
      user_message: MARKUP,
    };
    const id = await ask("refund", { note: MARKUP, receipt: MARKUP }, context);
    const calls = [await invoke("look", { id: MARKUP }, context), await invoke(MARKUP, { [MARKUP]: 1 }, context)];
    const { open, post } = await as(asOperator("root"));
    const [query, paths] = [encodeURIComponent(MARKUP), calls.map(({ call_id }) => `calls/${call_id}`)];
    const pages = [
      ...(await Promise.all(
        ["inbox", "calls", "overview", ...paths, `waterfall?session=${query}`].map((path) => open(path)),
      )),
      await post(`approvals/${id}`),
      await post("answer", { id, decision: "reject", reason: MARKUP, from: "page" }),
    ];
    for (const { html, text } of pages) {
      expect(text).toContain("<img src=x");
      expect(html).not.toMatch(/<img src=x|\u202e/);
    }
    expect(pages[0].text).toContain("alert(1)>\\u202e");
    const echoes = [await open(`calls?tool=${query}`), await post("tools/look?roles=clerk", { arguments: MARKUP })];
    for (const { html } of echoes) expect(html).toContain("&lt;img src=x");
    expect((await open(`approvals/${id}/text`)).headers.get("content-type")).toMatch(/^text\/plain/);
  });

  test("cuts what is large, and a cut card is approved only on its own page", async () => {
    const long = `${"x".repeat(300_000)} the end`;
    const { as, ask, invoke } = await consoleWorld({ handler: () => ({ long }) });
    const [id, { call_id }] = [await ask("refund", { note: long }, ann), await invoke("look", {}, ann)];
    const { open } = await as(ops);
    const [inbox, approval, call] = [
      await open("inbox"),
      await open(`approvals/${id}`),
      await open(`calls/${call_id}`),
    ];
    expect(inbox.html).not.toMatch(/name="decision" value="approve">\s*<button|type="checkbox"/);
    expect(inbox.link("Read all of it")).toBe(`approvals/${id}`);
    expect((await open(approval.link("Read all of it as plain text"))).html).toContain(long);
    expect(call.text).toContain("This shows the first 20,000 of");
    expect([inbox.html.length < 20_000, approval.html.length < 120_000, call.html.length < 60_000]).toEqual([
      true,
      true,
      true,
    ]);
  });

  test("shows base64 as text, however the spec and the overrides speak of it", async () => {
    const text = { type: "string" };
    const properties = {
      content: { ...text, description: "Must be base64 encoded." },
      notes: text,
      data: { type: "object", additionalProperties: { ...text, format: "byte" } },
      word: text,
    };
    const requestBody = { content: { "application/json": { schema: { type: "object", properties } } } };
    const { catalog } = await builtSoundly({
      ...shop({ "POST /files": { operationId: "addFile", requestBody } }),
      "reach.overrides.yaml": { apis: { shop: { tools: { addFile: { params: { notes: { type: "bytes" } } } } } } },
    });
    const { as, ask } = await consoleWorld({ catalog, urls: { shop: (await serve()).url } });
    await ask(
      "add_file",
      { content: "SGVsbG8=", notes: "Second", data: { a: "Third", b: { base64: "/w==" } }, word: "SGk=" },
      ann,
    );
    const inbox = await (await as(ann)).text("inbox");
    for (const line of [
      "Hello Sent as base64: SGVsbG8=",
      "Notes Second Sent as base64",
      "Data › a Third Sent as base64",
      "Data › b /w== Bytes that are no text",
      "Word SGk=",
    ])
      expect(inbox).toContain(line);
  });

  test("warns of a repeat, and keeps it out of a selection", async () => {
    const { as, invoke } = await consoleWorld();
    await invoke("pay", { amount: 1 }, ann);
    await invoke("pay", { amount: 1 }, ann);
    const { html, text } = await (await as(ann)).open("inbox");
    expect([text.includes("A yes does it a second time."), html.includes('type="checkbox"')]).toEqual([true, false]);
  });

  test("says so when the store cannot be used", async () => {
    const { as, reach } = await consoleWorld({ onError() {} });
    const { open } = await as(ops);
    await reach.close();
    expect(await open("calls")).toMatchObject({ status: 503, text: expect.stringContaining("cannot use its store") });
  });
});

describe("tools", () => {
  test("are listed, searched and explained for a caller", async () => {
    const { as } = await consoleWorld();
    const [clerk, operator, lead] = [await as(ann), await as(ops), await as(lea)];
    expect(await clerk.text("tools?q=give money back")).toMatch(
      /4 tools for ann.* Tokens refund Give money back\. Writes The user's yes \d+/,
    );
    expect(await clerk.text("tools/refund")).toMatch(/Token cost About \d+.* Permissions shop .*Masked card/);
    expect(await operator.text("tools?user=zoe&roles=clerk")).toContain("4 tools for zoe, with the role clerk");
    expect(await lead.text("tools?roles=clerk")).toContain("0 tools for lea");
    expect((await lead.open("tools/refund?roles=clerk")).status).toBe(404);
  });

  test("are tried through the whole pipeline, and never with borrowed rights", async () => {
    const { as, bodies } = await consoleWorld({ confirm: () => true });
    const [clerk, operator] = [await as(ann), await as(ops)];
    const tried = (browser, path, json) => browser.post(`tools/${path}`, { arguments: json });
    expect((await tried(clerk, "pay", "{")).text).toContain("Invalid arguments");
    expect((await tried(clerk, "refund", "{}")).link("Open the request for approval")).toMatch(/^approvals\//);
    expect((await tried(operator, "pay?roles=clerk", "{}")).status).toBe(403);
    expect((await tried(clerk, "pay", '{"amount":9007199254740993}')).text).toContain("Succeeded");
    expect(bodies()).toEqual(['{"amount":9007199254740993}']);
  });
});
