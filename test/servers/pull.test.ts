import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { project, repository } from "../helpers/project.js";
import { installConda } from "./support/install.js";
import { freePort, startServer } from "./support/process.js";

let temporal: { grpc: string; http: string; stop(): Promise<void> };

beforeAll(async () => {
  const program = join(await installConda("temporalio-cli=1.7.0"), "temporal");
  const [port, httpPort] = [await freePort(), await freePort()];
  const args = `server start-dev --headless --ip 127.0.0.1 --port ${port} --http-port ${httpPort} --disable-config-file
    --dynamic-config-value frontend.enableServerVersionCheck=false`.split(/\s+/);
  const http = `http://127.0.0.1:${httpPort}`;
  const env = { TEMPORAL_VERSION_CHECK_DISABLED: "1", HOME: repository("node_modules/.cache") };
  const { stop } = await startServer(program, args, { readyUrl: `${http}/api/v1/namespaces/default`, env });
  temporal = { grpc: `http://127.0.0.1:${port}`, http, stop };
});
afterAll(() => temporal?.stop());

test("Temporal's reflection gives tools that work, and the same bytes each time", async () => {
  const api = { source: { grpc: temporal.grpc }, base_url: temporal.grpc, include: ["*.WorkflowService/*"] };
  const { reachGen, reach, lock } = project({ "specs/reach.overrides.yaml": { apis: { temporal: api } } });
  expect(await reachGen("pull", "specs")).toMatchObject({
    stderr: "",
    stdout: "temporal: 1 file written (specs/temporal.protoset).\n",
  });
  expect((await reachGen("specs")).status).toBe(0);
  const { name } = lock().tools.find(({ operation }) => operation.endsWith("/DescribeNamespace"));
  expect(JSON.parse((await reach("call", name, '{"namespace":"default"}')).stdout)).toMatchObject({
    data: { namespaceInfo: { name: "default" } },
  });
  expect((await reachGen("pull", "specs")).stdout).toContain("up to date");
});

test("its compressed OpenAPI file is pulled, and a port that is not gRPC leaves nothing behind", async () => {
  const apis = { rest: { source: `${temporal.http}/openapi.yaml` }, wrong: { source: { grpc: temporal.http } } };
  const { reachGen, snapshot } = project({ "specs/reach.overrides.yaml": { apis } });
  expect(await reachGen("pull", "specs")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("wrong was not pulled"),
  });
  expect(Object.keys(snapshot("specs"))).toEqual(["specs/reach.overrides.yaml", "specs/rest.yaml"]);
});

test("the manual's workflows pass actionlint", async () => {
  const [program, shellcheck] = [
    join(await installConda("actionlint"), "actionlint"),
    join(await installConda("shellcheck"), "shellcheck"),
  ];
  const workflows = [...readFileSync(repository("docs/guides/ci.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)];
  expect(workflows).toHaveLength(2);
  for (const [, input] of workflows) {
    expect(spawnSync(program, ["-shellcheck", shellcheck, "-"], { input, encoding: "utf8" })).toMatchObject({
      status: 0,
      stdout: "",
    });
  }
});
