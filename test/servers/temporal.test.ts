import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type Catalog, createReach, type Reach } from "../../runtime/index.js";
import { generateCatalog } from "./support/generate.js";
import { installConda } from "./support/install.js";
import { freePort, startServer } from "./support/process.js";

const SERVICE = "temporal.api.workflowservice.v1.WorkflowService";
const DESCRIBE = "GET /api/v1/namespaces/{namespace}/workflows/{execution.workflow_id}";
const folder = mkdtempSync(join(tmpdir(), "reach-temporal-"));
let server: Awaited<ReturnType<typeof startServer>>;
let catalog: Catalog;
let reach: Reach;

function invoke(operation, args) {
  const { name } = catalog.tools.find((tool) => tool.operation === operation);
  return reach.invoke({ tool_name: name, arguments: { namespace: "default", ...args } });
}

const start = (workflowId, more = {}) =>
  invoke(`${SERVICE}/StartWorkflowExecution`, {
    workflowId,
    workflowType: { name: "demo" },
    taskQueue: { name: "q" },
    requestId: crypto.randomUUID(),
    ...more,
  });

beforeAll(async () => {
  const [temporal, grpcurl] = [await installConda("temporalio-cli=1.7.0"), await installConda("grpcurl=1.9.3")];
  const [port, httpPort] = [await freePort(), await freePort()];
  const urls = { rpc: `http://127.0.0.1:${port}`, rest: `http://127.0.0.1:${httpPort}` };
  const readyUrl = `${urls.rest}/api/v1/namespaces/default`;
  const args = `server start-dev --headless --ip 127.0.0.1 --port ${port} --http-port ${httpPort} --dynamic-config-value frontend.enableServerVersionCheck=false`;
  const env = { HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  server = await startServer(join(temporal, "temporal"), args.split(" "), { readyUrl, env });
  await vi.waitUntil(async () => (await fetch(readyUrl)).ok, 60_000);

  // Both specs come from the server itself: a descriptor set by reflection, and its OpenAPI file.
  const specs = join(folder, "specs");
  mkdirSync(specs);
  const reflect = [
    "-plaintext",
    "-protoset-out",
    join(specs, "rpc.protoset"),
    `127.0.0.1:${port}`,
    "describe",
    SERVICE,
  ];
  execFileSync(join(grpcurl, "grpcurl"), reflect);
  writeFileSync(join(specs, "rest.yaml"), await (await fetch(`${urls.rest}/openapi.yaml`)).text());
  catalog = await generateCatalog(specs);
  reach = createReach({ catalog, urls, env: {}, store: ":memory:", confirm: () => true });
});

afterAll(async () => {
  await reach?.close();
  await server?.stop();
  rmSync(folder, { recursive: true });
});

test("a workflow that is started over gRPC is the one that the REST tool describes", async () => {
  const started = await start("w1", { workflowRunTimeout: "90.5s" });
  expect(started.data).toMatchObject({ started: true, runId: expect.any(String) });
  const { data: rest } = await invoke(DESCRIBE, { execution_workflow_id: "w1" });
  expect(rest.workflowExecutionInfo.execution).toEqual({ workflowId: "w1", runId: started.data.runId });
  expect(rest.executionConfig.workflowRunTimeout).toBe("90.500s");

  // Temporal's own ProtoJSON encoder wrote the REST reply, less the zero values.
  const { data: rpc } = await invoke(`${SERVICE}/DescribeWorkflowExecution`, { execution: { workflowId: "w1" } });
  expect(rpc).toMatchObject(rest);
});

test("starting it again is a definite failure", async () => {
  await start("w2");
  const { error } = await start("w2");
  expect(error).toMatchObject({ code: "upstream_error", status: "ALREADY_EXISTS" });
  expect(error.details[0]["@type"]).toMatch(/WorkflowExecutionAlreadyStartedFailure$/);
});

test("a history is paged by a token of bytes", async () => {
  await start("w3");
  const execution = { workflowId: "w3" };
  for (const signalName of ["a", "b"])
    await invoke(`${SERVICE}/SignalWorkflowExecution`, { workflowExecution: execution, signalName });
  const pages = [];
  for (let args = { execution, maximumPageSize: 1 }; args; ) {
    const { data, next_page } = await invoke(`${SERVICE}/GetWorkflowExecutionHistory`, args);
    pages.push(data.history.events.map(({ eventId }) => eventId));
    args = next_page;
  }
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.flat()).toEqual(["1", "2", "3", "4"]);
});
