import { expect, test, vi } from "vitest";
import { serve } from "../../helpers/upstream.js";
import { answering, send } from "../transports/http/harness.js";

// Makes the API seem to be on the internet. Every connection still goes to the test's own loopback servers.
vi.mock("node:dns/promises", () => ({ lookup: async () => [{ address: "203.0.113.1" }] }));

test.each(["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])("a public API cannot redirect to %s", async (host) => {
  const internal = await serve();
  const upstream = await serve(answering(302, { location: internal.url.replace("127.0.0.1", host) }));
  expect(await send(upstream.url)).toMatchObject({ ok: false, status: "INTERNAL_ADDRESS", transient: false });
  expect(internal.requests).toEqual([]);
});

test("but for a trusted origin", async () => {
  const internal = await serve();
  const upstream = await serve(answering(302, { location: internal.url }));
  expect(await send(upstream.url, {}, {}, { api: { origins: [internal.url] } })).toMatchObject({ ok: true });
});
