import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratch } from "../support.js";
import { command, HOSTILE, isAlive, live, READ } from "./support.js";

function script(text) {
  const file = join(scratch(), "script.cjs");
  writeFileSync(file, text);
  return [process.execPath, file];
}

const commands = (tools, env = {}) => live({ "run.tools.json": tools }, { env });
const JSON_READ = { ...READ, output_schema: {} };

test("each value is one item, a list repeats its item, and a missing value drops its group", async () => {
  const echo = script("console.log(JSON.stringify(process.argv.slice(2)))");
  const argv = [...echo, ["-n", "{count}"], "--tag={tags}", "{size}", "HEAD^{{tree}}", "{text}"];
  const args = { "count?": "integer", "tags?": "array", "size?": { type: "integer", default: 3 }, text: "string" };
  const { data, error } = await commands([command("echo", argv, args, JSON_READ)]);
  for (const text of [...HOSTILE, "{count}", "$& a\nb", ""])
    expect(await data("echo", { text })).toEqual(["3", "HEAD^{tree}", text]);
  expect(await data("echo", { text: "x", count: "9007199254740993", tags: ["-a", "b c"], size: 1 })).toEqual([
    ...["-n", "9007199254740993", "--tag=-a", "--tag=b c", "1", "HEAD^{tree}", "x"],
  ]);
  expect(await error("echo", { text: "--help" })).toMatchObject({
    code: "invalid_arguments",
    message: 'text: would begin with "-", which the program would take for an option. For a file, write ./ before it.',
  });
  expect((await error("echo", { text: "x", count: -1 })).code).toBe("invalid_arguments");
  expect((await error("echo", { text: "a\0b" })).code).toBe("invalid_arguments");
});

test("a program gets a closed stdin and only the variables that are named, and its secrets do not come back", async () => {
  const show = script('console.log(JSON.stringify({ ...process.env, stdin: require("fs").readFileSync(0, "utf8") }))');
  const tools = [command("show", show, {}, { ...JSON_READ, env: { MODE: 1 }, secret_env: ["TOKEN"] })];
  const seen = await (
    await commands(tools, {
      HTTPS_PROXY: "http://ann:pr0xy-password@127.0.0.1:1",
      NODE_EXTRA_CA_CERTS: "",
      TOKEN: "t0ken-value-123",
      OTHER: "x",
    })
  ).data("show");
  expect(seen).toMatchObject({ MODE: "1", TOKEN: "[redacted]", stdin: "", PATH: process.env.PATH });
  expect(Object.keys(seen).filter((name) => /OTHER|VITEST|NODE/.test(name))).toEqual(["NODE_EXTRA_CA_CERTS"]);
  expect(seen.HTTPS_PROXY).toBe("http://[redacted]@127.0.0.1:1");
  expect((await (await commands(tools)).error("show")).code).toBe("misconfigured");
});

test("cancelling ends the whole group, even where it ignores SIGTERM, and leaves a write in doubt", async () => {
  const file = join(scratch(), "pid");
  const argv = script(`process.on("SIGTERM", () => {});
    const child = require("child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 99)"], { stdio: "inherit" });
    require("fs").writeFileSync(${JSON.stringify(file)}, process.pid + " " + child.pid);
    setInterval(() => {}, 99);`);
  const { error } = await commands([command("hang", argv)]);
  const controller = new AbortController();
  const failed = error("hang", {}, {}, { signal: controller.signal });
  await vi.waitFor(() => expect(existsSync(file) && readFileSync(file, "utf8")).toMatch(/\d \d/), 20_000);
  controller.abort();
  expect((await failed).code).toBe("outcome_unknown");
  await vi.waitFor(() => expect(readFileSync(file, "utf8").split(" ").map(Number).filter(isAlive)).toEqual([]), 20_000);
});

test("a write that started and failed is in doubt, and one that never started is not", async () => {
  const fails = script('console.error("no such thing"); process.exit(3)');
  const flood = script('for (;;) require("fs").writeSync(1, "y".repeat(1000))');
  const { call, data, error } = await commands([
    command("fail", fails),
    command("grep", fails, {}, { ...READ, ok_exit_codes: [0, 3] }),
    command("absent", ["/no/such/program"]),
    command("flood", flood, {}, { ...READ, max_output_bytes: 6 }),
    command("nap", script("setInterval(() => {}, 99)"), {}, { ...READ, timeout_ms: 200 }),
  ]);
  expect(await error("fail")).toMatchObject({ code: "outcome_unknown", status: "EXIT_3" });
  expect(await data("grep")).toEqual({ stdout: "", stderr: "no such thing\n", exit_code: 3 });
  expect(await error("absent")).toMatchObject({ code: "upstream_error", status: "ENOENT" });
  expect(await call("flood")).toMatchObject({
    data: { stdout: "yyyyy", exit_code: null },
    errors: ["The command wrote more than 6 bytes, and was stopped. Ask for less."],
  });
  expect((await error("nap")).code).toBe("timeout");
});

const ECHO = "console.log(JSON.stringify(process.argv.slice(2)))";

test("an empty list cannot shift the command line, and a negative number gets advice of its own", async () => {
  const argv = [...script(ECHO), "--tag", "{tags}", "{file}", ["-n", "{n}"], "--", "{rest}"];
  const args = { tags: "array", file: "string", "n?": "integer", rest: "array" };
  const { data, error } = await commands([command("echo", argv, args, JSON_READ)]);
  const given = { tags: ["a"], file: "f", rest: [] };
  expect(await data("echo", given)).toEqual(["--tag", "a", "f", "--"]);
  expect((await error("echo", { ...given, tags: [] })).message).toContain("tags: cannot be empty");
  expect((await error("echo", { ...given, n: -1 })).message).toContain('declared with "--option={n}"');
});

test("a default that an override rules out is not sent", async () => {
  const usually = (value) => ({ type: typeof value, default: value });
  const args = { "n?": usually(500), "who?": usually("bob"), "view?": usually(1) };
  const params = { n: { maximum: 10, name: "count" }, who: { enum: ["alice"] }, view: { enum: { brief: 1 } } };
  const argv = [...script(ECHO), "{n}", "{who}", "{view}"];
  const { data, error, tool } = await commands([command("echo", argv, args, { ...JSON_READ, params })]);
  expect(tool("echo").input.required).toEqual(["count", "who"]);
  expect((await error("echo", { who: "alice" })).code).toBe("invalid_arguments");
  expect(await data("echo", { count: 2, who: "alice" })).toEqual(["2", "alice", "1"]);
});

test("a secret does not come back escaped as JSON", async () => {
  const show = script(String.raw`const once = JSON.stringify(process.env.TOKEN);
    console.log(process.env.TOKEN, once, JSON.stringify(once), once.replace("é", "\\u00E9").replace("/", "\\/"))`);
  const tools = [command("show", show, {}, { ...READ, secret_env: ["TOKEN"] })];
  const { stdout } = await (await commands(tools, { TOKEN: 'pa"ss\\wo/rd\né-1' })).data("show");
  expect(stdout).toBe('[redacted] "[redacted]" "\\"[redacted]\\"" "[redacted]"\n');
});

test("a secret does not come back inside base64", async () => {
  const show = script("process.stdout.write(Buffer.concat([Buffer.from(process.env.TOKEN), Buffer.of(255)]))");
  const secret = { secret_env: ["TOKEN"] };
  const tools = [
    command("text", show, {}, { ...READ, ...secret }),
    command("json", show, {}, { ...JSON_READ, ...secret }),
  ];
  const { data } = await commands(tools, { TOKEN: "t0ken-value-123" });
  expect([(await data("text")).stdout, await data("json")]).toEqual(["[redacted]\ufffd", "[redacted]\ufffd"]);
});
