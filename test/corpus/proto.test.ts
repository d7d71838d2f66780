import { expect, test } from "vitest";
import { Wire } from "../../runtime/transports/grpc/wire.js";
import { corpus, corpusFolders, generateAndCheck } from "./checks.js";

/** The methods in each folder, and how many of them cannot be tools. */
const METHODS = {
  etcd: [41, 2],
  "google-library": [11, 0],
  "google-longrunning": [5, 0],
  "google-pubsub": [35, 1],
  "google-secretmanager": [20, 3],
  "grpc-health": [3, 0],
  "grpc-route-guide": [4, 2],
  temporal: [134, 0],
};

test.each(corpusFolders("proto"))("%s is one API that accounts for every method", async (name) => {
  const { lock, stdout } = await generateAndCheck(corpus(`proto/${name}`));
  const skipped = stdout.match(/^ {2}[\w.]+\/\w+: \w/gm)?.length ?? 0;
  expect([lock.tools.length + skipped, skipped]).toEqual(METHODS[name]);
  expect(lock.apis).toHaveLength(1);

  const wire = new Wire(lock.apis[0].protocols.grpc.descriptors);
  const messages = lock.tools.flatMap(({ binding }) => [binding.request, binding.response]);
  expect(messages.filter((message) => !wire.isMessage(message))).toEqual([]);
});
