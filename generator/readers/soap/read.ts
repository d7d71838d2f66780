import { optionalBearer } from "../../model/credentials.js";
import { catchFault, orBadInput } from "../../support/faults.js";
import { BadInput } from "../../support/problems.js";
import type { Workspace } from "../../support/source/workspace.js";
import { compareText, defined, groupBy, unlessEmpty } from "../../support/util.js";
import type { NamedUrl, Operation, ReadApi, ReadContext, Skipped } from "../reader.js";
import { shareServer } from "../servers.js";
import { Definitions } from "./definitions.js";
import { type Port, readOperation } from "./operation.js";
import type { Part } from "./part.js";
import { reachableTypes, schemaTable, wireType } from "./schemas.js";
import { Types } from "./types.js";

const VERSIONS = new Map<string | undefined, Port["version"]>([
  ["http://schemas.xmlsoap.org/wsdl/soap/", "1.1"],
  ["http://schemas.xmlsoap.org/wsdl/soap12/", "1.2"],
]);

export function readSoap(file: string, workspace: Workspace, context: ReadContext): ReadApi {
  const definitions = new Definitions(file, workspace);
  const types = new Types(definitions);
  const operations: Operation[] = [];
  const skipped: Skipped[] = [];
  for (const port of portsOf(definitions)) {
    const bound = groupBy(port.binding.children("operation"), ({ name }) => name);
    for (const [name, [part]] of [...bound].sort(([a], [b]) => compareText(a, b))) {
      const label = { operation: `${port.portType.name}.${name}`, operation_id: name };
      catchFault(
        () => part && operations.push(readOperation(part, label, port, definitions, types)),
        (fault) => skipped.push({ ...label, reason: () => fault.problem(), faulty: true }),
      );
    }
  }

  const baseUrl = shareServer(operations, context.overrides);
  return {
    api: defined({ base_url: baseUrl?.url, ...optionalBearer(context.envPrefix), schemas: schemaTable(types.table) }),
    operations,
    skipped,
    baseUrl,
    complete(drafts) {
      const fields = drafts.flatMap(({ tool: { binding } }) =>
        binding.protocol === "soap" ? [...binding.body, ...(binding.headers ?? []), ...(binding.reply ?? [])] : [],
      );
      const used = reachableTypes(
        fields.map(({ type }) => type),
        types.table,
      );
      const sorted = [...used].sort(([a], [b]) => compareText(a, b)).map(([key, type]) => [key, wireType(type)]);
      const xml_types = unlessEmpty(Object.fromEntries(sorted));
      return { tools: [], protocols: xml_types && { soap: { xml_types } } };
    },
  };
}

function addressOf(port: Part | undefined): NamedUrl | undefined {
  const [address] = port?.children("address") ?? [];
  const location = address?.get("location") ?? "";
  if (!address || !/^https?:/i.test(location) || !URL.canParse(location)) return undefined;
  const { origin, pathname, search } = new URL(location);
  return { url: origin + pathname + search, locate: () => address.locate() };
}

/** One for each port type: with an address if there is one, over HTTPS if it can be, and else SOAP 1.1 first. */
function portsOf(definitions: Definitions): Port[] {
  const served = definitions.all("service").flatMap((service) => service.children("port"));
  const byBinding = groupBy(served, (port) => orBadInput(() => definitions.find("binding", port, "binding")));
  const ports = definitions.all("binding").flatMap((binding): Port[] => {
    const version = VERSIONS.get(binding.children("binding")[0]?.element.ns);
    if (!version) return [];
    const portType = orBadInput(() => definitions.find("portType", binding, "type"));
    return (byBinding.get(binding) ?? [undefined]).map((port) => ({
      binding,
      portType,
      version,
      address: addressOf(port),
    }));
  });
  if (ports.length === 0)
    throw new BadInput({
      at: definitions.root.locate(),
      message: "This WSDL has no SOAP binding. Is the file complete?",
    });
  const rank = ({ address, version, binding }: Port): string =>
    `${address ? (address.url.startsWith("https:") ? 0 : 1) : 2} ${version} ${binding.name}`;
  ports.sort((a, b) => compareText(a.portType.name, b.portType.name) || compareText(rank(a), rank(b)));
  return [...groupBy(ports, ({ portType }) => portType).values()].flatMap((some) => some.slice(0, 1));
}
