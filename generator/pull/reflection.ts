import { type Client, status as codes, Metadata, type ServiceError } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { Channels } from "../../runtime/transports/grpc/channels.js";
import { scrubError } from "../../runtime/util/scrub.js";
import { messageOf } from "../../runtime/util/text.js";
import { MAX_FILE_BYTES } from "../support/limits.js";
import { compareText } from "../support/util.js";
import type { Access } from "./access.js";
import { checkSize, Fetched, PULL_TIMEOUT_MS, PullError } from "./fetched.js";

/** As much of the reflection protocol and of descriptors as it takes to collect the files. */
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Question { optional string file = 3; optional string symbol = 4; optional string services = 7; }
  message Answer { optional Files files = 4; optional Services services = 6; optional Fault fault = 7; }
  message Files { repeated bytes file = 1; }
  message Services { repeated Named service = 1; }
  message Fault { optional string message = 2; }
  message Named { optional string name = 1; }
  message File { optional string name = 1; repeated string dependency = 3; }
`);

type Question = { file: string } | { symbol: string } | { services: "" };

interface Answer {
  files?: { file: Uint8Array[] } | null;
  services?: { service: { name: string }[] } | null;
  fault?: { message: string } | null;
}

const encode = (type: string, value: object): Buffer => Buffer.from(root.lookupType(type).encode(value).finish());
const decode = <T>(type: string, bytes: Uint8Array): T => root.lookupType(type).decode(bytes) as T;

/** The files of every service and all that they import, as a descriptor set in the order of their names. */
async function collect(client: Client, version: string, metadata: Metadata): Promise<Buffer> {
  const call = client.makeBidiStreamRequest(
    `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
    (question: Question) => encode("Question", question),
    (bytes) => decode<Answer>("Answer", bytes),
    metadata,
    { deadline: Date.now() + PULL_TIMEOUT_MS },
  );
  const answers = call[Symbol.asyncIterator]();
  const ask = async (question: Question): Promise<Answer> => {
    call.write(question);
    const { done, value } = await answers.next();
    if (done) throw new PullError("The server ended the reflection early.");
    return value;
  };
  // Cancelling ends the call with an error that nobody waits for.
  call.on("error", () => {});
  try {
    const { services, fault } = await ask({ services: "" });
    if (fault) throw new PullError(fault.message);
    const names = (services?.service ?? [])
      .map(({ name }) => name)
      .filter((name) => !name.startsWith("grpc.reflection."));
    const questions: Question[] = names.map((symbol) => ({ symbol }));
    const files = new Map<string, Uint8Array>();
    const imported = new Set<string>();
    let size = 0;
    for (const question of questions) {
      if ("file" in question && files.has(question.file)) continue;
      const answer = await ask(question);
      // Servers often lack the files that only declare options. Reading the set shows whether one was needed.
      if (answer.fault && "symbol" in question) throw new PullError(`${question.symbol}: ${answer.fault.message}`);
      for (const bytes of answer.files?.file ?? []) {
        const { name, dependency } = decode<{ name: string; dependency: string[] }>("File", bytes);
        if (!files.has(name)) size += bytes.length;
        files.set(name, bytes);
        for (const file of dependency.filter((one) => !imported.has(one))) {
          imported.add(file);
          questions.push({ file });
        }
      }
      checkSize(Math.max(files.size, questions.length), size);
    }
    return encode("Files", { file: [...files].sort(([a], [b]) => compareText(a, b)).map(([, bytes]) => bytes) });
  } finally {
    call.cancel();
  }
}

/** Asks a gRPC server for its descriptors. */
export async function reflect(url: URL, access: Access): Promise<Fetched> {
  const { api, secrets, hint } = await access.pass(url);
  const channels = new Channels({ maxReplyBytes: MAX_FILE_BYTES });
  const channel = channels.endpoint(api, url).shared();
  const { client } = channel;
  try {
    const metadata = Metadata.fromHttp2Headers({ ...api.headers, ...secrets.headers });
    const set = await collect(client, "v1", metadata).catch((error: ServiceError) => {
      if (error.code !== codes.UNIMPLEMENTED) throw error;
      return collect(client, "v1alpha", metadata);
    });
    return Fetched.of("reflection.protoset", set);
  } catch (error) {
    const { code } = error as ServiceError;
    const isDenied = code === codes.UNAUTHENTICATED || code === codes.PERMISSION_DENIED;
    const advice = isDenied ? ` ${hint}` : code === codes.UNIMPLEMENTED ? " The server has no reflection." : "";
    throw new PullError(`${url.origin}: ${scrubError(messageOf(channel.proxyError ?? error), secrets)}${advice}`);
  } finally {
    channels.close();
  }
}
