import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createReach, type Reach } from "../../runtime/index.js";
import { opened, repository } from "../helpers/project.js";
import { generateCatalog } from "./support/generate.js";
import { startKubernetes } from "./support/kubernetes.js";

const DEPLOYMENTS = "/apis/apps/v1/namespaces/shop/deployments";
const NAMES = ["api", "cart", "mail", "search", "web"];
const specs = mkdtempSync(join(tmpdir(), "reach-specs-"));
let cluster: Awaited<ReturnType<typeof startKubernetes>>;
let reach: Reach;

const stored = async (path: string) => JSON.parse(await cluster.direct(path));
const imagesOf = async (name: string) =>
  (await stored(`${DEPLOYMENTS}/${name}`)).spec.template.spec.containers.map(({ image }) => image);

async function succeed(tool_name: string, args = {}) {
  const context = { tenant_id: "shop", user_id: "ada", session_id: "one" };
  const result = await reach.invoke({ tool_name, arguments: args, context });
  expect([result.error, result.errors]).toEqual([undefined, undefined]);
  return result;
}

function deployment(name: string) {
  const labels = { app: name };
  const containers = [
    { name: "app", image: "app:1" },
    { name: "sidecar", image: "proxy:1" },
  ];
  const template = { metadata: { labels }, spec: { containers } };
  return { metadata: { name }, spec: { replicas: 3, selector: { matchLabels: labels }, template } };
}

beforeAll(async () => {
  cluster = await startKubernetes();
  await cluster.direct("/api/v1/namespaces", { metadata: { name: "shop" } });
  for (const name of NAMES) await cluster.direct(DEPLOYMENTS, deployment(name));

  const [, overrides] = /```yaml\n(.*?)```/s.exec(readFileSync(repository("docs/guides/kubernetes.md"), "utf8"));
  writeFileSync(join(specs, "kubernetes.json"), await cluster.direct("/openapi/v2"));
  writeFileSync(join(specs, "reach.overrides.yaml"), overrides.replace("ca.crt", JSON.stringify(cluster.ca)));
  const env = { REACH_KUBERNETES_URL: cluster.url, REACH_KUBERNETES_TOKEN: cluster.token };
  reach = createReach({ catalog: await generateCatalog(specs), env, store: ":memory:", confirm: () => true });
});

afterAll(async () => {
  await reach?.close();
  await cluster?.stop();
  rmSync(specs, { recursive: true });
});

test("next_page leads through every Deployment once", async () => {
  const pages = [];
  for (let args = { limit: 2 }; args && pages.length < 10; ) {
    const { data, next_page } = await succeed("list_deployments", args);
    pages.push(data.deployments.map(({ name }) => name));
    args = next_page;
  }
  expect(pages).toEqual([["api", "cart"], ["mail", "search"], ["web"]]);
});

test("a Deployment is scaled to 6, to 2 and to 6 again", async () => {
  for (const replicas of [6, 2, 6]) {
    expect((await succeed("scale_deployment", { name: "web", replicas })).data).toEqual({ replicas });
    expect((await stored(`${DEPLOYMENTS}/web`)).spec.replicas).toBe(replicas);
  }
});

test("one container's image changes, and the other container stays", async () => {
  await succeed("set_images", { name: "web", containers: [{ name: "app", image: "app:2" }] });
  expect(await imagesOf("web")).toEqual(["app:2", "proxy:1"]);
});

test("a Secret's bytes read the same outside Reach, and a model sees only its name", async () => {
  const key = Buffer.from([0, 255, 10, 128]).toString("base64");
  await succeed("create_secret", { name: "db", data: { password: "pä$$ 值\n", key: { base64: key } } });
  const { data } = await stored("/api/v1/namespaces/shop/secrets/db");
  expect([Buffer.from(data.password, "base64").toString(), data.key]).toEqual(["pä$$ 值\n", key]);
  expect((await succeed("list_secrets")).data).toEqual({ names: ["db"] });
});

test("with no override of a tool, a patch from the OpenAPI 3 spec keeps the other container too", async () => {
  writeFileSync(join(specs, "kubernetes.json"), await cluster.direct("/openapi/v3/apis/apps/v1"));
  writeFileSync(
    join(specs, "reach.overrides.yaml"),
    JSON.stringify({ apis: { kubernetes: { tls: { ca: cluster.ca } } } }),
  );
  const catalog = await generateCatalog(specs);
  const { invoke } = opened(catalog, { url: cluster.url, env: { REACH_KUBERNETES_TOKEN: cluster.token } });
  const { name } = catalog.tools.find((tool) => tool.operation_id === "patchAppsV1NamespacedDeployment");
  const body = { spec: { template: { spec: { containers: [{ name: "app", image: "app:3" }] } } } };
  expect((await invoke(name, { namespace: "shop", name: "api", body })).error).toBeUndefined();
  expect(await imagesOf("api")).toEqual(["app:3", "proxy:1"]);
});
