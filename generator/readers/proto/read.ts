import { optionalBearer } from "../../model/credentials.js";
import { BadInput, type Problem } from "../../support/problems.js";
import { compareText, defined, unique } from "../../support/util.js";
import type { NamedUrl, Operation, ReadApi, ReadContext, Skipped } from "../reader.js";
import { descriptorsFor } from "./descriptors.js";
import { Types } from "./link.js";
import { type Loaded, loadSet, loadTree, type Tree } from "./load.js";
import { labelOf, readMethod, withStreamLimits } from "./method.js";
import { type Method, type ProtoFile, type Service, scopeOf } from "./model.js";
import { MessageSchemas } from "./schemas.js";

/** Services that an API which imports them also serves, at its own address. */
const MIXIN = /^google\.(longrunning\.Operations|iam\.v1\.IAMPolicy|cloud\.location\.Locations)$/;

interface Services {
  own: Service[];
  /** From files that were only imported, and that belong to no other API. */
  imported: Service[];
}

export function readProtoTree(tree: Tree, context: ReadContext): ReadApi {
  const loaded = loadTree(tree, context.warn);
  const entries = new Set(tree.entries);
  const servicesOf = (wanted: (file: ProtoFile) => boolean) =>
    loaded.files.filter(wanted).flatMap((file) => file.services);
  const own = servicesOf(({ name }) => entries.has(name));
  return readProto(loaded, { own, imported: servicesOf(({ name }) => !tree.claimed.has(name)) }, context);
}

export function readProtoSet(path: string, context: ReadContext): ReadApi {
  const loaded = loadSet(path);
  const own = loaded.files.flatMap((file) => file.services);
  if (own.length === 0) throw new BadInput({ at: { file: path }, message: "This descriptor set has no service." });
  return readProto(loaded, { own, imported: [] }, context);
}

function hostOf(service: Service): NamedUrl | undefined {
  const url = `https://${service.host}`;
  return service.host && URL.canParse(url) ? { url: new URL(url).origin, locate: service.locate } : undefined;
}

/** Why a sound method is no tool. `main` are the API's own services. */
function obstacleTo(method: Method, service: Service, main: readonly Service[]): string | undefined {
  if (method.clientStreams) {
    return `It is a ${method.serverStreams ? "two-way" : "client"} stream, and a tool call sends one request.`;
  }
  if (main.includes(service)) return undefined;
  if (!MIXIN.test(service.name)) return "Its service is only imported. Give it a folder of its own to make it an API.";
  const twin = main.find(({ methods }) => methods.some(({ name }) => name === method.name));
  return twin && `Its service is only imported, and ${twin.name} has the same method.`;
}

function readProto(loaded: Loaded, { own, imported }: Services, context: ReadContext): ReadApi {
  const types = new Types(loaded);
  const schemas = new MessageSchemas(types);
  const services = [...own, ...imported].sort((a, b) => compareText(a.name, b.name));
  const repeated = services.find((service, index) => service.name === services[index - 1]?.name);
  if (repeated) throw new BadInput({ at: repeated.locate(), message: `${repeated.name} is declared twice. Keep one.` });
  const main = own.every(({ name }) => MIXIN.test(name)) ? own : own.filter(({ name }) => !MIXIN.test(name));
  const hosts = context.overrides.base_url === undefined ? main.flatMap((service) => hostOf(service) ?? []) : [];
  const baseUrl = unique(hosts.map(({ url }) => url)).length === 1 ? hosts[0] : undefined;

  const operations: Operation[] = [];
  const skipped: Skipped[] = [];
  const envelopes: string[] = [];
  const reported = new Set<string>();
  const faultOf = (written: string, name: string | undefined, method: Method): (() => Problem) | undefined => {
    if (name === undefined) return () => types.unknown(written, method);
    if (!types.isMessage(name)) return () => ({ at: method.locate(), message: `"${written}" is not a message.` });
    const culprit = types.culpritOf(name) ?? "";
    reported.add(culprit);
    return types.faults.get(culprit);
  };
  for (const service of services) {
    const server = hosts.length > 0 && !baseUrl && main.includes(service) ? hostOf(service) : undefined;
    for (const method of service.methods.toSorted((a, b) => compareText(a.name, b.name))) {
      const [request, response] = [method.request, method.response].map((name) =>
        types.resolve(name, scopeOf(service.name)),
      );
      const fault = faultOf(method.request, request, method) ?? faultOf(method.response, response, method);
      const obstacle = obstacleTo(method, service, main);
      envelopes.push(request ?? "", response ?? "");
      if (fault || obstacle || !request || !response) {
        const reason = fault ?? (() => ({ at: { file: method.locate().file }, message: obstacle ?? "" }));
        skipped.push({ ...labelOf(method, service), reason, faulty: fault !== undefined });
        continue;
      }
      const operation = readMethod({ ...method, request, response }, service, types, schemas);
      if (server) Object.assign(operation.tool.binding, { server: server.url });
      operations.push({ ...operation, server });
    }
  }
  const needed = new Set(loaded.files.flatMap((file) => file.types.map(({ name }) => name)));
  for (const [name, fault] of types.faults) if (needed.has(name) && !reported.has(name)) context.warn(fault());

  return {
    api: defined({ base_url: baseUrl?.url, ...optionalBearer(context.envPrefix), schemas: schemas.finish() }),
    operations,
    skipped,
    baseUrl,
    complete(drafts) {
      const bindings = drafts.flatMap(({ tool: { binding } }) => (binding.protocol === "grpc" ? [binding] : []));
      return {
        tools: drafts.map(({ tool }) => withStreamLimits(tool)),
        protocols: { grpc: { descriptors: descriptorsFor(bindings, types, envelopes) } },
      };
    },
  };
}
