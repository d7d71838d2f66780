import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { resultsIn, scriptedEndpoint } from "../../helpers/model.js";
import { integer, setUp, write } from "../support.js";
import { dist, project } from "./command.js";

const pay = (cents) => [["pay", { cents }]];

async function chat(turns, input, flags = [], handler = undefined) {
  const shop = await setUp([write("pay", { cents: integer }, { approval: "confirm" })], {
    handler: handler && (() => handler(child)),
  });
  const server = await scriptedEndpoint(...turns);
  const env = { ...server.env, REACH_MODEL_API_KEY: "sk-test-0123456789" };
  const { cwd, reach } = project(shop.catalog);
  const child = spawn(process.execPath, [dist("runtime/bin.js"), "chat", ...flags], { cwd, env });
  if (input !== undefined) child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  expect(stdout + stderr).not.toContain(env.REACH_MODEL_API_KEY);
  const codes = resultsIn(server.bodies.at(-1)).map((result) => result.error?.code ?? "ok");
  return { stdout, stderr, status, codes, sent: shop.bodies(), server, reach };
}

test("each line is a message or an answer, and a repeated write is asked for again", async () => {
  const turns = [pay(1), pay(1), "Paid\u001b[2J.", pay(2), "Not paid.", pay(3), "Waiting.", "Bye."];
  const { stdout, stderr, ...rest } = await chat(turns, "Pay.\r\ny\r\nn\r\nAgain.\nno\nMore.\nNever mind.\n");
  expect(stdout).toBe("Paid [2J.\nNot paid.\nWaiting.\nBye.\n");
  expect(stderr).toContain("This same write already succeeded");
  expect(rest).toMatchObject({
    status: 0,
    codes: ["ok", "repeated_call", "denied", "approval_required"],
    sent: ['{"cents":1}'],
  });
});

test("--yes confirms a write but not its repeat, and --raw shows the calls", async () => {
  const { stderr, ...rest } = await chat([pay(1)], undefined, ["Pay.", "--yes", "--raw", "--max-steps", "2"]);
  expect(rest).toMatchObject({ status: 1, sent: ['{"cents":1}'] });
  expect(stderr).toContain('"arguments": "{\\"cents\\":1}"');
  expect(stderr).toContain("The model has not answered within the step limit.");
});

test("--temperature is sent, and --model-timeout ends the wait", async () => {
  const flags = ["Hi.", "--temperature", "0", "--model-timeout", "3"];
  const { stderr, server } = await chat([() => {}], undefined, flags);
  expect(server.bodies[0].temperature).toBe(0);
  expect(stderr).toContain("It did not answer within 3000 ms.");
});

test("an interrupted write is recorded", async () => {
  const { status, reach } = await chat([pay(1)], undefined, ["Pay.", "--yes"], (child) => void child.kill("SIGINT"));
  expect([status, (await reach("audit", "--format", "json")).json()[0].outcome]).toEqual([1, "outcome_unknown"]);
});

test("it needs a model", async () => {
  expect(await project({}).reach("chat", "Hi.")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--endpoint"),
  });
});
