import { join } from "node:path";
import { expect, test } from "vitest";
import { installNpm } from "../servers/support/install.js";
import { generateAndCheck } from "./checks.js";

test("all of GitHub's operations are typed tools", async () => {
  const spec = join(await installNpm("github"), "@octokit/openapi/generated/api.github.com.json");
  const { lock, user } = await generateAndCheck(spec);
  expect(lock.tools).toHaveLength(1234);
  // The compiler that ts-morph carries is older than the project's, and has limits of its own.
  expect(await user.reachGen(spec, "--verify")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("types checked"),
  });
});
