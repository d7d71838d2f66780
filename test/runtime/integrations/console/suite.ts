// The console's screens, through HTTP. The store's suite runs them on SQLite and on PostgreSQL.
import { expect, test, vi } from "vitest";
import { asOperator } from "../../../../runtime/index.js";
import { servicesOf } from "../../../../runtime/reach.js";
import { countCalls } from "../../../../runtime/store/totals.js";
import { codeOf, collect } from "../../store/suite/harness.js";
import { ann, bob, consoleWorld, lea, leo, ops, stranger } from "./support.js";

const CARD = "4242-4242-secret";
const idsIn = ({ html }) => Array.from(html.matchAll(/id="(?:approval|doubt)-([^"]+)"/g), ([, id]) => id);
const callsIn = ({ links }) => links.flatMap(({ href }) => /^calls\/(.+)/.exec(href)?.[1] ?? []);
const [approve, reject] = ["approve", "reject"].map((decision) => (id, more) => ({ id, decision, ...more }));

export function consoleScreens(setUp) {
  const start = (options = {}) => consoleWorld(options, setUp);

  test("a card says what will happen, and then whether it has", async () => {
    const { as, ask, invoke, bodies } = await start();
    const args = `{"amount":9007199254740993,"receipt":"Paid in full","card":"${CARD}"}`;
    const context = { ...ann, user_message: `Refund it to ${CARD}, please.` };
    const id = await ask("refund", args, context);
    const browser = await as(ann);
    const { text, html } = await browser.open("inbox");
    expect(text).toMatch(/Refund Waiting (59|60) min left Give money back\. Asked for ann of acme/);
    expect(text).toContain("The user said Refund it to [masked], please.");
    expect(text).toContain(
      "Card [masked] A secret Amount In cents. 9007199254740993 Receipt Paid in full Sent as base64",
    );
    expect(html).not.toContain(CARD);

    expect((await browser.post("answer", approve(id))).text).toContain("Refund Approved, not run yet");
    expect(bodies()).toEqual([]);
    expect(codeOf(await invoke("refund", args, context))).toBe("ok");
    expect(await browser.text(`approvals/${id}`)).toMatch(/Refund Has run .* Succeeded Approved by ann/);
    expect(bodies()).toEqual([`{"card":"${CARD}","amount":9007199254740993,"receipt":"${btoa("Paid in full")}"}`]);
  });

  test("a no gives the model its reason, and a grant lasts for its number of calls", async () => {
    const { as, ask, invoke } = await start();
    const [browser, context] = [await as(ops), { ...ann, session_id: "s" }];
    await browser.post("answer", reject(await ask("refund", { amount: 1 }, context), { reason: "Offer a voucher." }));
    expect((await invoke("refund", { amount: 1 }, context)).error.message).toContain(
      'This call was put up for approval, and was rejected. The reason given: "Offer a voucher."',
    );
    await browser.post("answer", approve(await ask("refund", { amount: 2 }, context), { times: "1" }));
    const codes = [];
    for (const amount of [2, 3, 4]) codes.push(codeOf(await invoke("refund", { amount }, context)));
    expect(codes).toEqual(["ok", "ok", "approval_required"]);
  });

  test("each person sees and answers only what their permissions and tenant allow", async () => {
    const { as, ask, reach, invoke } = await start();
    const [own, dual] = [await ask("refund", { amount: 1 }, ann), await ask("erase", { id: "7" }, ann)];
    const doubt = (await invoke("pay", { amount: 13 }, { ...ann, trace_id: "t", session_id: "s" })).call_id;
    const pages = [`approvals/${own}`, `approvals/${dual}/text`, `calls/${doubt}`, `doubts/${doubt}`];
    const traces = ["waterfall?trace=t", "waterfall?session=s&tenant=acme"];
    for (const [person, inbox, statuses] of [
      [ann, [own, dual], [200, 200, 403, 403, 403, 403]],
      [bob, [], [404, 404, 403, 403, 403, 403]],
      [lea, [dual], [404, 200, 403, 403, 403, 403]],
      [ops, [own, dual], [200, 200, 200, 200, 200, 200]],
      [stranger, [], [404, 404, 404, 404, 404, 404]],
      [{ ...ops, tenant_id: undefined }, [], [404, 404, 404, 404, 404, 404]],
      [asOperator("root"), [own, dual], [200, 200, 200, 200, 200, 200]],
    ]) {
      const { open } = await as(person);
      const opened = await Promise.all([...pages, ...traces].map((path) => open(path)));
      expect([idsIn(await open("inbox")).sort(), opened.map(({ status }) => status)]).toEqual([inbox.sort(), statuses]);
    }

    for (const person of [bob, stranger]) {
      const { post } = await as(person);
      for (const form of [approve(own), approve(dual), reject(own), reject(dual)]) await post("answer", form);
      await post(`doubts/${doubt}`, { outcome: "not_applied" });
      for (const path of [`calls/${doubt}`, `approvals/${own}`]) expect((await post(path)).status).toBeGreaterThan(400);
    }
    const { open } = await as(stranger);
    for (const path of ["calls?tenant=acme", "calls?user=ann", "calls?session=s", "doubts", `calls?find=${doubt}`])
      expect(callsIn(await open(path))).toEqual([]);
    expect((await reach.approvals()).map(({ decisions }) => decisions)).toEqual([[], []]);
    expect(await reach.unsettled()).toHaveLength(1);
  });

  test("a dual shows how far it has come, and takes two other people", async () => {
    const { as, ask, invoke } = await start();
    const id = await ask("erase", { id: "7" }, ann);
    const [caller, first, second] = [await as(ann), await as(lea), await as(leo)];
    expect(await caller.text("inbox")).toMatch(/Erase Destructive 0 of 2 approvals .* two others must approve it/);
    expect((await caller.post("answer", approve(id))).text).toContain("Nothing was changed.");
    expect((await first.post("answer", approve(id))).text).toMatch(/1 of 2 approvals .* Somebody else must too/);
    expect((await first.post("answer", approve(id))).text).toContain("Nothing was changed.");
    expect((await second.post("answer", approve(id))).text).toContain("Approved, not run yet ann lea, leo");
    expect(codeOf(await invoke("erase", { id: "7" }, ann))).toBe("ok");
  });

  test("the inbox is paged, answers several at once, and lets a request expire", async () => {
    const { as, ask, pass, reach } = await start();
    const ids = await Promise.all(Array.from({ length: 22 }, (_, amount) => ask("refund", { amount }, ann)));
    const { open, post, text } = await as(ann);
    const first = await open("inbox");
    const second = await open(first.link("More that wait"));
    expect([...idsIn(first), ...idsIn(second)].sort()).toEqual(ids.sort());
    const form = [["decision", "approve"], ...[...idsIn(second), "gone"].map((id) => ["id", id])];
    expect((await post("answer", form)).text).toContain("You approved 2 requests. 1 could not be answered.");
    expect(await reach.approvals({ approver: ann })).toHaveLength(20);
    await pass(3_600_001);
    expect(await text("inbox")).toContain("Nothing waits for you");
    const history = await text("approvals");
    expect([history.match(/Expired/g).length, history.match(/expired before it ran/g).length]).toEqual([20, 2]);
  });

  test("a script's writes are one card, and its calls stand under it", async () => {
    const { as, invoke } = await start();
    const run = (amounts) => ({ code: `await Promise.all([${amounts}].map((amount) => tools.refund({ amount })))` });
    const { error, call_id } = await invoke("run_script", run([1, 2]), ann);
    const { open, post, text } = await as(ops);
    expect(await text("inbox")).toMatch(/A script with 2 writes .* Amount In cents. 1 .* Amount In cents. 2/);
    await post("answer", approve(error.approval_id));
    await invoke("run_script", { run_id: error.run_id }, ann);
    const page = await open(`approvals/${error.approval_id}`);
    expect(page.text).toContain("2 of 2 have run");
    expect((await open(page.link("The calls of this trace"))).html).toContain('class="depth-1"');
    expect(await text(`calls/${call_id}`)).toContain(`The script ${run([1, 2]).code}`);

    const refused = (await invoke("run_script", run([3]), ann)).error;
    await post("answer", reject(refused.approval_id, { reason: "Not today." }));
    expect((await invoke("run_script", { run_id: refused.run_id }, ann)).error.message).toContain('"Not today."');
  });

  test("a write in doubt is settled, and amended", async () => {
    const { as, invoke, reach, requests } = await start();
    const pay = () => invoke("pay", { amount: 13, card: CARD }, { ...ann, idempotency_key: "k" });
    const { call_id } = await pay();
    const { open, post, text } = await as(ops);
    expect(await text("doubts")).toMatch(/Pay In doubt .* Amount 13 Card \[masked\] .* Attempt 1 .* Yes/);
    expect((await post(`doubts/${call_id}`, { outcome: "maybe" })).status).toBe(400);
    const settled = await post(`doubts/${call_id}`, { outcome: "applied" });
    expect([idsIn(settled), settled.link("Pay")]).toEqual([[], `doubts/${call_id}`]);
    expect([(await pay()).replayed, requests.length]).toEqual([true, 1]);
    // Somebody who still has the first form open must not free the write.
    expect((await post(`doubts/${call_id}`, { outcome: "not_applied" })).text).toContain("Nothing was changed.");
    await post(`doubts/${call_id}`, { outcome: "not_applied", amend: "yes" });
    expect((await open(`doubts/${call_id}`)).text).toMatch(/“It happened”, said ops, until .* “It did not happen”/);
    expect((await reach.audit.record(call_id)).settled).toMatchObject({ as: "not_applied", by: "ops" });
  });

  test("a secret is shown only to an operator who asks, and that is recorded", async () => {
    const { as, ask, invoke, reach } = await start();
    const context = { ...ann, trace_id: "t", user_message: `Pay with ${CARD}, and erase 7.` };
    const { call_id } = await invoke("pay", { amount: 1, card: CARD }, context);
    const [dual, own] = [await ask("erase", { id: "7" }, context), await ask("refund", { card: CARD }, context)];
    const [operator, caller] = [await as(ops), await as(ann)];
    const paths = [`calls/${call_id}`, `approvals/${own}`];
    for (const path of [...paths, "inbox", `approvals/${dual}`, `approvals/${own}/text`, "waterfall?trace=t"])
      expect((await operator.open(`${path}${path.includes("?") ? "&" : "?"}reveal=true`)).html).not.toContain(CARD);
    expect((await caller.post(paths[1])).status).toBe(403);
    await invoke("reach:reveal", {}, { ...bob, trace_id: `reach:reveal:${call_id}` });

    for (const path of paths) {
      expect((await operator.post(path)).text).toContain(CARD);
      expect((await operator.text(path)).match(/Revealed to (\w+)/)[1]).toBe("ops");
    }
    const records = await collect(reach.audit.records({ tool: "reach:reveal", outcome: "ok" }));
    expect(records.map(({ user_id, tenant_id, arguments: args }) => [user_id, tenant_id, args.id])).toEqual([
      ["ops", "acme", call_id],
      ["ops", "acme", own],
    ]);
  });

  test("calls are filtered and paged, with none lost or shown twice", async () => {
    const { as, invoke, database } = await start();
    const made = await Promise.all(Array.from({ length: 55 }, () => invoke("look", {}, bob)));
    const failed = await invoke("look", { id: "busy" }, { ...ann, session_id: "s", user_message: "Is it here?" });
    await invoke("look", {}, stranger);
    const { open } = await as(ops);
    await open("calls");
    await (await database()).run("UPDATE reach_calls SET started_at = 1000000 WHERE user_id = 'bob'");
    const first = await open("calls?user=bob&tool=look");
    const second = await open(first.link("Older"));
    expect([...callsIn(first), ...callsIn(second)].sort()).toEqual(made.map(({ call_id }) => call_id).sort());
    expect(second.link("Older")).toBeUndefined();
    for (const query of ["outcome=error", "outcome=upstream_error", "user=ann", "session=s"])
      expect(callsIn(await open(`calls?${query}`))).toEqual([failed.call_id]);
    expect(callsIn(await open("calls?until=1970-01-01T00:10"))).toEqual([]);
    expect((await open("calls?find=s")).text).toMatch(
      /Conversation .* Is it here\? look 2 attempts .* Attempt 2 .* 503/,
    );
    expect((await open(`calls?find=${failed.call_id}`)).url).toContain(`/calls/${failed.call_id}`);
  });

  test("a search that reads its fill stops, and goes on from there", async () => {
    const { as, invoke, database } = await start();
    const { call_id } = await invoke("look", {}, ann);
    const { open } = await as(asOperator("root"));
    await open("calls");
    await (await database()).run(`WITH RECURSIVE n (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n WHERE x < 4000)
      INSERT INTO reach_calls (id, started_at, ended_at, user_id, tool, outcome, duration_ms, tokens, drifted, sealed)
      SELECT 'c' || x, started_at + x, ended_at, CASE WHEN x % 2 = 0 THEN 'ann' ELSE 'bob' END,
        CASE WHEN x % 2 = 0 THEN 'pay' ELSE 'look' END, 'ok', 1, 0, 0, sealed FROM n, reach_calls`);
    const first = await open("calls?user=ann&tool=look");
    expect([callsIn(first), first.text.includes("No call fits")]).toEqual([[], false]);
    expect(callsIn(await open(first.link("Search further back")))).toEqual([call_id]);
  });

  test("the overview counts a tenant's calls once, and names each field that strayed", async () => {
    const { as, ask, invoke, reach } = await start();
    const now = Date.now();
    for (const [hours, id] of [
      [30, "a"],
      [3, "odd"],
      [0, "new"],
      [0, "busy"],
    ]) {
      const clock = vi.spyOn(Date, "now").mockReturnValue(now - hours * 3_600_000 - 1000);
      await invoke("look", { id }, ann).finally(() => clock.mockRestore());
    }
    await Promise.all([ask("refund", {}, ann), invoke("look", {}, stranger)]);
    const count = async () => countCalls(await servicesOf(reach).store.open(), () => true);
    await Promise.all([count(), count()]);
    const [operator, other, root] = [await as(ops), await as(stranger), await as(asOperator("root"))];
    const day = await operator.text("overview");
    expect(day).toContain("Calls 4 Errors 1 25.0%");
    expect(day).toMatch(/look total Wrong type\. .* fee New field\. .* 2 of 3/);
    expect(await operator.text("overview?range=hour")).toContain("Calls 3 Errors 1");
    expect(await operator.text("overview?range=month")).toContain("Calls 5 Errors 1");
    expect(await other.text("overview")).toMatch(/Calls 1 Errors 0 .* Every reply in this time matched/);
    expect(await root.text("overview")).toContain("Calls 5 Errors 1");
  });

  test("a replica that falls behind in counting spoils no total", async () => {
    const { invoke, reach, database, as } = await start();
    await invoke("look", {}, ann);
    const [store, midnight] = [await servicesOf(reach).store.open(), new Date().setUTCHours(-5 * 24, 0, 0, 0)];
    await (await database()).run(`WITH RECURSIVE n (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n WHERE x < 3)
      INSERT INTO reach_calls (id, started_at, ended_at, tenant_id, tool, outcome, duration_ms, tokens, drifted, sealed)
      SELECT 'c' || x, ${midnight} + x * 3600000, ended_at, tenant_id, tool, 'ok', 1, 0, 0, sealed FROM n, reach_calls`);
    // Before each of the slow one's hours is saved, the other counts everything.
    const db = {
      all: (...query) => store.db.all(...query),
      now: () => store.db.now(),
      transaction: (...work) => countCalls(store, () => true).then(() => store.db.transaction(...work)),
    };
    await countCalls({ ...store, db }, () => true);
    expect(await (await as(ops)).text("overview?range=month")).toContain("Calls 4 Errors 0");
  });

  test("a link that makes no sense gets a page, and no fault", async () => {
    const onError = vi.fn();
    const { open, post } = await (await start({ onError })).as(asOperator("root"));
    const keys = "after skip before id until find tool user tenant outcome session trace range q roles".split(" ");
    for (const value of ["%00", "__proto__", "-1e400", "1e300"]) {
      const lists = ["inbox", "approvals", "doubts", "calls", "waterfall", "overview", "tools"];
      const paths = [
        ...lists.map((path) => `${path}?${keys.map((key) => `${key}=${value}`).join("&")}`),
        ...keys.map((key) => `calls?${key}=${value}`),
        ...["approvals", "doubts", "calls", "tools"].map((path) => `${path}/${value}`),
        `calls?before=1&id=${value}`,
      ];
      const pages = await Promise.all([
        ...paths.map((path) => open(path)),
        post("answer", approve(decodeURIComponent(value), { times: value, from: "page" })),
        post(`doubts/${value}`, { outcome: "applied" }),
      ]);
      expect(pages.filter(({ status }) => status >= 500).map(({ url }) => url)).toEqual([]);
    }
    expect(onError).not.toHaveBeenCalled();
  });
}
