import type { SoapBinding } from "../../../runtime/contract/bindings/soap.js";
import { describe } from "../../model/description.js";
import { callEffect } from "../../model/effects/calls.js";
import { protocolSign } from "../../model/effects/evidence.js";
import { nameArguments } from "../../model/naming/argument-names.js";
import { callName } from "../../model/naming/calls.js";
import { isAscii, words } from "../../model/naming/words.js";
import { sentences } from "../../model/prose.js";
import { defined, digest, unlessEmpty } from "../../support/util.js";
import type { NamedUrl, Operation, OperationLabel } from "../reader.js";
import type { Definitions } from "./definitions.js";
import type { Field } from "./fields.js";
import type { Part } from "./part.js";
import { fieldSchema, objectSchema, reachableTypes } from "./schemas.js";
import type { Types } from "./types.js";

/** A SOAP binding, and where it is served. */
export interface Port {
  binding: Part;
  portType: Part;
  version: SoapBinding["version"];
  address?: NamedUrl;
}

/** The elements of a request or a reply. Throws a SpecFault. */
function elementsOf(bound: Part | undefined, abstract: Part, definitions: Definitions, types: Types) {
  const partsOf = (holder: Part): Part[] => definitions.find("message", holder, "message").children("part");
  const fieldOf = (part: Part): Field => {
    if (part.get("element")) return types.element(definitions.find("element", part, "element"));
    throw part.fault('This part has a "type" where document/literal needs an "element".');
  };
  const [body] = bound?.children("body") ?? [];
  if (body?.get("use") === "encoded") throw body.fault("Only document/literal is supported, and this is encoded.");
  if (bound?.children("multipartRelated").length) throw bound.fault("Attachments are not supported.");
  const inHeader = (bound?.children("header") ?? []).flatMap((header) =>
    partsOf(header).filter(({ name }) => name === header.get("part")),
  );
  const listed = body?.get("parts")?.split(/\s+/);
  const inBody = partsOf(abstract).filter(
    ({ name, element }) => listed?.includes(name) ?? !inHeader.some((header) => header.element === element),
  );
  return { body: inBody.map(fieldOf), headers: abstract.kind === "input" ? inHeader.map(fieldOf) : [] };
}

/** Throws a SpecFault. */
export function readOperation(bound: Part, label: OperationLabel, port: Port, definitions: Definitions, types: Types) {
  const [abstract, twin] = port.portType.children("operation").filter(({ name }) => name === bound.name);
  if (!abstract) throw bound.fault(`The port type has no operation "${bound.name}".`);
  if (twin) throw twin.fault("Two operations have this name.");
  const [soap] = bound.children("operation");
  if ((soap?.get("style") ?? port.binding.children("binding")[0]?.get("style")) === "rpc")
    throw bound.fault("Only document/literal is supported, and this has the style rpc.");
  const [first, second] = abstract.children("input", "output");
  if (first?.kind !== "input") throw abstract.fault("This is a call from the service to you.");
  const request = elementsOf(bound.children("input")[0], first, definitions, types);
  const reply = second && elementsOf(bound.children("output")[0], second, definitions, types).body;
  const used = [...request.body, ...request.headers, ...(reply ?? [])].map(({ wire }) => wire.type);
  for (const { fault } of reachableTypes(used, types.table).values()) if (fault) throw fault;

  const only = request.body.length === 1 ? types.table.get(request.body[0]?.wire.type ?? "") : undefined;
  const wrapper = only?.variants ? undefined : only;
  const all = [
    ...(wrapper?.fields ?? request.body).map((field) => ({ field, prefix: "body" })),
    // Services declare headers that most calls can do without.
    ...request.headers.map((field) => ({ field: { ...field, min: 0 }, prefix: "header" })),
  ].map((one) => ({ ...one, name: one.field.wire.key }));
  const named = [...nameArguments(all, ["body", "header"])].map(([one, argument]) => ({ ...one, argument }));
  const asArgument = ({ field, argument, name }: (typeof named)[number]): Field => ({
    ...field,
    // A name in another script is all that some services say about a field.
    description: isAscii(name) ? field.description : sentences(name, field.description),
    wire: defined({ ...field.wire, key: argument, name: argument === name ? undefined : name }),
  });
  const renamed = named.filter(({ prefix, name, argument }) => prefix === "body" && name !== argument);
  const wires = (fields: readonly Field[]) => fields.map(({ wire }) => wire);
  const binding = defined<SoapBinding>({
    protocol: "soap",
    version: port.version,
    // The action is sent between quotes in a header, so quotes and non-ASCII text are percent-encoded.
    action: (soap?.get("soapAction") ?? "").replace(/[^ -~]+|["\\]/g, (text) =>
      encodeURIComponent(Buffer.from(text).toString()),
    ),
    body: wires(request.body),
    wrapped: wrapper && true,
    renamed: unlessEmpty(Object.fromEntries(renamed.map(({ argument, name }) => [argument, name]))),
    headers: unlessEmpty(wires(named.filter(({ prefix }) => prefix === "header").map(asArgument))),
    reply: reply && wires(reply),
  });

  const phrase = words(bound.name).length > 0 ? callName(words(bound.name)) : ["call", digest(bound.name, 6)];
  const description = abstract.documentation || bound.documentation;
  const several = reply?.length ? objectSchema({ fields: reply, choices: [], description: "" }, "response") : undefined;
  return {
    ...label,
    names: [phrase, [...phrase.slice(0, 1), ...words(port.portType.name), ...phrase.slice(1)]],
    group: port.portType.name,
    server: port.address,
    sources: Object.fromEntries(named.map(({ argument, name }) => [argument, { name }])),
    tool: defined({
      ...describe("", description, label.operation),
      ...callEffect({ name: bound.name, description, declared: second ? undefined : protocolSign("one-way", "write") }),
      input: objectSchema(
        { fields: named.map(asArgument), choices: wrapper?.choices ?? [], description: "" },
        "request",
      ),
      output: reply?.length === 1 && reply[0] ? fieldSchema(reply[0], "response") : several,
      binding,
    }),
  } satisfies Operation;
}
