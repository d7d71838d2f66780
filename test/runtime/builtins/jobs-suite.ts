import { createHmac } from "node:crypto";
import { expect, test, vi } from "vitest";
import { JOB_TICKET_SCHEMA } from "../../../runtime/contract/job.js";
import { insertJob } from "../../../runtime/store/jobs.js";
import { serve } from "../../helpers/upstream.js";
import { ann, bob, codeOf, collect, harnessFor, inTurn, keyed } from "../store/suite/harness.js";
import { integer, read, write } from "../support.js";
import { startDoomed } from "./doomed.js";

const background = { background: true };
const refund = (more = {}) => write("refund", { amount: integer }, { ...background, ...more });
const report = (more = {}) => read("report", {}, { ...background, ...more });

const asks = (reach, tool_name, args, context = ann) => reach.invoke({ tool_name, arguments: args, context });
const ended = async (reach, job_id) => (await asks(reach, "get_job", { job_id, wait_ms: 20_000 })).data;

/** Background jobs on the store at `newStore()`. */
export function jobsSuite(newStore) {
  const setUp = harnessFor(newStore);

  test("a write is approved and claimed before its id is given, and only its caller can follow it", async () => {
    let answer = () => {};
    const handler = () => new Promise((resolve) => (answer = () => resolve({ id: 7 })));
    const { reach, invoke, requests } = await setUp([refund({ approval: "confirm" })], { handler });
    const asked = await invoke("refund", { amount: 5 }, ann);
    expect([codeOf(asked), requests.length]).toEqual(["approval_required", 0]);
    await reach.approve(asked.error.approval_id, ann);

    const gone = new AbortController();
    const { data } = await invoke("refund", { amount: 5 }, ann, { signal: gone.signal });
    gone.abort();
    expect(Object.keys(data)).toEqual(JOB_TICKET_SCHEMA.required);
    const job = { job_id: data.job_id };
    expect((await invoke("get_job", job, ann)).data).toEqual({ ...job, tool: "refund", status: "running" });
    expect(await invoke("refund", { amount: 5 }, ann)).toMatchObject({ replayed: true, data: job });
    for (const tool of ["get_job", "cancel_job"]) expect(codeOf(await invoke(tool, job, bob))).toBe("denied");
    await vi.waitFor(() => expect(requests).toHaveLength(1), 10_000);
    answer();
    expect(await ended(reach, job.job_id)).toMatchObject({ status: "succeeded", result: { data: { id: 7 } } });
    expect(codeOf(await invoke("refund", { amount: 5 }, ann))).toBe("repeated_call");
    expect((await invoke("cancel_job", job, ann)).data.status).toBe("succeeded");
    expect(requests).toHaveLength(1);
  });

  test("closing waits for a job, a key gives the same job again, and pruning removes it", async () => {
    const { reach, open, requests } = await setUp([refund({ repeatable: true })], { handler: inTurn(503, { id: 1 }) });
    const { job_id } = (await asks(reach, "refund", {}, keyed("k"))).data;
    await reach.close();
    const next = open();
    expect((await asks(next, "refund", {}, keyed("k"))).data).toMatchObject({ job_id, status: "succeeded" });
    expect(requests).toHaveLength(2);
    await next.audit.prune(new Date(Date.now() + 1000));
    expect(codeOf(await asks(next, "get_job", { job_id }))).toBe("denied");
  });

  test("a key gives a job's id whatever is selected, and its result to a visitor who cannot follow it", async () => {
    const { reach, invoke, requests } = await setUp([refund()], { handler: () => ({ id: 7 }) });
    const ask = (session_id) => invoke("call_tool", { tool: "refund", select: ["id"] }, keyed("k", { session_id }));
    const { job_id } = (await ask("first")).data;
    await asks(reach, "get_job", { job_id, wait_ms: 20_000 }, { session_id: "first" });
    expect([(await ask("first")).data.job_id, (await ask("second")).data, requests.length]).toEqual([
      job_id,
      { id: 7 },
      1,
    ]);
  });

  test("the callback of a job that left no record still says whose it is", async () => {
    const hook = await serve(inTurn(204));
    const { open, database } = await setUp([report({ background: { callback_url: hook.url } })]);
    const job = {
      id: "j",
      write_id: null,
      caller: "c",
      tool: "report",
      owner: { tenant: "t", user: "ann" },
      sealed: null,
    };
    const { sql, params } = insertJob(job, -1000);
    await (await database()).run(sql, params);
    open({ leaseMs: 200 });
    await vi.waitFor(() => expect(hook.requests).not.toEqual([]), 10_000);
    expect(JSON.parse(hook.requests[0].body)).toMatchObject({ status: "failed", tenant_id: "t", ...ann });
  });

  test("another replica can cancel a job, and a write that was on its way is in doubt until it is settled", async () => {
    const { reach, open, requests } = await setUp([refund(), report()], { handler: () => undefined, leaseMs: 2000 });
    const jobs = [(await asks(reach, "report", {})).data.job_id, (await asks(reach, "refund", {})).data.job_id];
    await vi.waitFor(() => expect(requests).toHaveLength(2), 10_000);
    const other = open();
    await Promise.all(jobs.map((job_id) => asks(other, "cancel_job", { job_id })));
    expect([(await ended(other, jobs[0])).status, (await ended(other, jobs[1])).status]).toEqual([
      "cancelled",
      "outcome_unknown",
    ]);
    await other.settle(jobs[1], "not_applied");
    expect((await ended(other, jobs[1])).status).toBe("failed");
  });

  test("a signed callback is sent until it is taken", async () => {
    const hook = await serve(inTurn(500, 204));
    const tool = report({ background: { callback_url: `${hook.url}/done`, secret_env: "HOOK" } });
    const errors = [];
    const options = { env: { HOOK: "s" }, leaseMs: 200, onError: ({ message }) => errors.push(message) };
    const { reach } = await setUp([tool], { handler: () => ({ n: 1 }), ...options });
    const { job_id } = (await asks(reach, "report", {}, { ...ann, trace_id: "t" })).data;
    await vi.waitFor(() => expect(errors).toEqual([`The callback of job ${job_id} failed. HTTP 500.`]), 10_000);
    await vi.waitFor(() => expect(hook.requests.length).toBeGreaterThan(1), 10_000);
    const { url, headers, body } = hook.requests[1];
    expect([url, headers["reach-signature"]]).toEqual([
      "/done",
      `sha256=${createHmac("sha256", "s").update(body).digest("hex")}`,
    ]);
    expect(JSON.parse(body)).toMatchObject({
      job_id,
      status: "succeeded",
      trace_id: "t",
      ...ann,
      result: { data: { n: 1 } },
    });
  });

  test("a job whose write is settled while it is being resumed is not sent as a new one", async () => {
    const store = await newStore();
    const { open, catalog, requests, reach, database } = await harnessFor(() => store)(
      [write("put", {}, { ...background, repeatable: true })],
      { handler: () => (requests.length > 1 ? {} : undefined), leaseMs: 3_600_000 },
    );
    const { ids, kill } = await startDoomed({ catalog, store }, ann);
    await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
    await kill();
    const db = await database();
    for (const table of ["reach_writes", "reach_jobs"]) await db.run(`UPDATE ${table} SET lease_until = 0`);
    const authorize = vi.fn(() => reach.settle(ids.put, "applied"));
    await ended(open({ authorize }), ids.put);
    expect([authorize.mock.calls.length, requests.length]).toEqual([1, 1]);
  });

  test("after a crash, a job is resumed only where that is safe and its tool is the same", async () => {
    const idempotency = { header: "idempotency-key" };
    const tools = [
      report(),
      refund(),
      write("keyed", {}, { ...background, idempotency, approval: "confirm" }),
      write("settled", {}, { ...background, repeatable: true }),
      write("changed", {}, { ...background, repeatable: true }),
    ];
    let isUp = false;
    const store = await newStore();
    const { open, catalog, requests, reach, database } = await harnessFor(() => store)(tools, {
      handler: () => (isUp ? { done: true } : undefined),
      leaseMs: 3_600_000,
    });
    const { ids, kill } = await startDoomed({ catalog, store }, ann);
    await vi.waitFor(() => expect(requests).toHaveLength(tools.length), 20_000);
    await kill();
    isUp = true;
    const db = await database();
    await db.run("UPDATE reach_writes SET lease_until = 0");
    await reach.settle(ids.settled, "applied");
    await db.run("UPDATE reach_jobs SET lease_until = 0");

    const changed = {
      ...catalog,
      tools: tools.map((tool) => (tool.name === "changed" ? { ...tool, timeout_ms: 9999 } : tool)),
    };
    const replicas = [open({ catalog: changed, leaseMs: 1000 }), open({ catalog: changed, leaseMs: 1000 })];
    // Nobody polls, and they are found all the same.
    await vi.waitFor(() => expect(requests).toHaveLength(tools.length + 2), 20_000);
    const statuses = await Promise.all(
      tools.map(async ({ name }, n) => (await ended(replicas[n % 2], ids[name])).status),
    );
    expect(statuses).toEqual(["succeeded", "outcome_unknown", "succeeded", "succeeded", "outcome_unknown"]);
    expect(
      requests
        .slice(tools.length)
        .map(({ url }) => url)
        .sort(),
    ).toEqual(["/keyed", "/report"]);
    const keys = requests.filter(({ url }) => url === "/keyed").map(({ headers }) => headers["idempotency-key"]);
    expect(keys).toEqual([expect.any(String), keys[0]]);
    expect(await collect(reach.audit.records({ trace_id: ids.keyed }))).toHaveLength(2);
    expect(await db.all("SELECT id FROM reach_jobs WHERE sealed IS NOT NULL")).toEqual([]);
  });
}
