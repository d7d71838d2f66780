import { defineConfig } from "vitest/config";

const project = (name, include, exclude, timeout, env = {}) => ({
  test: { name, env, include, exclude: ["**/node_modules/**", ...exclude], testTimeout: timeout, hookTimeout: timeout },
});

/** Unit tests give the same result behind a proxy, and send nothing through it. */
const NO_PROXIES = Object.fromEntries(
  ["https_proxy", "http_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]).map((name) => [name, ""]),
);

export default defineConfig({
  test: {
    // The default leaves one core idle, which on two cores is half of them.
    maxWorkers: "100%",
    projects: [
      project("unit", ["test/**/*.test.ts"], ["test/corpus/**", "test/servers/**"], 60_000, NO_PROXIES),
      project("corpus", ["test/corpus/**/*.test.ts"], [], 300_000),
      project("servers", ["test/servers/**/*.test.ts"], [], 300_000),
    ],
  },
});
