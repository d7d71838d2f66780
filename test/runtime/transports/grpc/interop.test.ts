// The other tests deal in bytes. Here the server is built as gRPC's own guides do it, with a codec that is not Reach's.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { load } from "@grpc/proto-loader";
import { expect, onTestFinished, test } from "vitest";
import { builtSoundly, opened } from "../../../helpers/project.js";
import { scratch } from "../../support.js";
import { KINDS } from "./harness.js";

async function loaded(handlers) {
  const file = join(scratch(), "kinds.proto");
  // The loader lacks Google's annotations, which say nothing about the wire.
  writeFileSync(file, KINDS.replace(/^import "google\/api.*$/gm, ""));
  const server = new Server();
  server.addService((await load(file, { longs: String, enums: String }))["kinds.v1.Kinds"], handlers);
  const port = await promisify(server.bindAsync).call(server, "127.0.0.1:0", ServerCredentials.createInsecure());
  onTestFinished(() => server.forceShutdown());
  return opened((await builtSoundly({ "kinds.proto": KINDS })).catalog, { url: `http://127.0.0.1:${port}` });
}

const same = (value) => [value, value];

test.each([
  same({ displayName: "é😀", flag: true, ratio: 0.5, color: "RED" }),
  same({ big: "-9223372036854775808", huge: "18446744073709551615" }),
  same({ count: 0, number: 0, deltas: [-1, 0, 2147483647] }),
  same({ keys: { a: { name: "b" } }, node: { children: { nodes: [{ leaf: "a" }] } } }),
  [{ blob: { base64: "AP8=" } }, { blob: Buffer.from([0, 255]) }],
  [{ at: "2001-09-09T01:46:40.000000002Z" }, { at: { seconds: "1000000000", nanos: 2 } }],
  [{ wait: "-1.500s" }, { wait: { seconds: "-1", nanos: -500_000_000 } }],
  [{ readMask: "displayName,a.b" }, { readMask: { paths: ["display_name", "a.b"] } }],
  [{ extra: { a: [true] } }, { extra: { fields: { a: { listValue: { values: [{ boolValue: true }] } } } } }],
  [{ wrapped: "hi" }, { wrapped: { value: Buffer.from("hi") } }],
])("proto-loader reads %j, and Reach reads what it writes", async (args, message) => {
  const received = [];
  const { invoke } = await loaded({
    GetThing({ request }, reply) {
      received.push(request);
      reply(null, message);
    },
  });
  expect((await invoke("get_thing", args)).data).toMatchObject(args);
  expect(received).toEqual([message]);
});

test("a stream from proto-loader's server is a list", async () => {
  const { invoke } = await loaded({
    ListThings(call) {
      for (const name of ["a", "b"]) call.write({ name });
      call.end();
    },
  });
  expect((await invoke("list_things")).data).toEqual([{ name: "a" }, { name: "b" }]);
});
