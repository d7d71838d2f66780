import { expect, onTestFinished, test } from "vitest";
import { forbidLoading } from "../../helpers/loading.js";
import { project } from "../../helpers/project.js";
import { startUpstream } from "../../helpers/upstream.js";

test("a project with only OpenAPI tools loads no gRPC or GraphQL code, to generate or to call", async () => {
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  const user = project({ "specs/pets.yaml": { openapi: "3.1.0", paths: { "/pets": { get: {} } } } });
  const sources = [
    "runtime/transports/(grpc|graphql)/",
    "generator/readers/(proto|graphql)/(?!(find|outline|imports).ts)",
  ];
  const env = { ...forbidLoading(user, ["@grpc", "protobufjs", "graphql"], sources), REACH_PETS_URL: upstream.url };
  expect(await user.reachGen("specs", env)).toMatchObject({ status: 0 });
  expect(await user.reach("call", "list_pets", "{}", env)).toMatchObject({ status: 0 });
  expect(upstream.requests).toHaveLength(1);

  user.write({ "specs/more.graphql": "type Query { a: Int }" });
  expect((await user.reachGen("specs", env)).stderr).toContain("Loaded file:");
});
