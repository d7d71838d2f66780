import { defineConfig } from "vitest/config";

const project = (name, include, exclude, timeout) => ({
  test: { name, include, exclude: ["**/node_modules/**", ...exclude], testTimeout: timeout, hookTimeout: timeout },
});

export default defineConfig({
  test: {
    // The default leaves one core idle, which on two cores is half of them.
    maxWorkers: "100%",
    projects: [
      project("unit", ["test/**/*.test.ts"], ["test/corpus/**", "test/servers/**"], 60_000),
      project("corpus", ["test/corpus/**/*.test.ts"], [], 300_000),
      project("servers", ["test/servers/**/*.test.ts"], [], 300_000),
    ],
  },
});
