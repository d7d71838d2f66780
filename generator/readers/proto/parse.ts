import protobuf from "protobufjs";
import { jsonName } from "../../../runtime/transports/grpc/types.js";
import { isRecord } from "../../../runtime/util/json.js";
import { messageOf } from "../../../runtime/util/text.js";
import { BadInput } from "../../support/problems.js";
import type { Raw } from "../../support/source/raw.js";
import {
  type Declaration,
  encodingOf,
  type Features,
  type Field,
  featuresOfSyntax,
  type ProtoFile,
  qualified,
  type Service,
  type Written,
} from "./model.js";
import { literally, locateIn, withoutComments } from "./outline.js";
import { syntaxProblem } from "./syntax-error.js";
import { fromOlderRules } from "./validation.js";

type Node = protobuf.ReflectionObject;

/** Each value of an option from `google.api`, however much of its package is written. */
const googleOption = (node: Node, name: string): unknown[] => optionValues(node, `(?:google\\.)?api\\.${name}`);

const validation = (node: Node | null, name: string): Raw | undefined =>
  optionValues(node, `buf\\.validate\\.${name}`).find(isRecord);

function optionValues(node: Node | null, name: string): unknown[] {
  const spelling = new RegExp(`^\\(\\.?${name}\\)$`);
  const options = (node?.parsedOptions ?? []).flatMap((option) => Object.entries(option));
  return options.filter(([key]) => spelling.test(key)).map(([, value]) => value);
}

function patternOf(node: Node): RegExp {
  if (node instanceof protobuf.Field) {
    return new RegExp(`(?<![\\w.])${literally(node.type)}[\\s>]+${node.name}\\s*=`);
  }
  return new RegExp(`\\b(?:message|enum|service|rpc|group)\\s+${node.name}\\b`);
}

/**
 * Reads one .proto file. Throws BadInput. Its names stay unresolved: protobufjs would also look for a type inside
 * other messages and packages, and so can pick the wrong one of two with the same name.
 */
export function parseProto(path: string, source: string): ProtoFile {
  const text = source.replace(/\r\n?/g, "\n");
  let parsed: protobuf.IParserResult;
  try {
    parsed = protobuf.parse(text, new protobuf.Root(), { keepCase: true, alternateCommentMode: true });
  } catch (error) {
    throw new BadInput(syntaxProblem(path, text, messageOf(error)));
  }
  const { package: name = "", imports = [], root } = parsed;
  const file: ProtoFile = { name: path, package: name, imports, types: [], extensions: [], services: [] };
  const [, keyword, version] = /\b(syntax|edition)\s*=\s*["'](\w+)/.exec(withoutComments(text)) ?? [];

  const declare = (node: Node, fullName: string, above: readonly Node[]): Declaration => ({
    name: fullName,
    comment: node.comment,
    deprecated: node.options?.deprecated === true,
    locate: () => locateIn(path, text, [...above, node].map(patternOf)),
  });

  function visit(parent: protobuf.NamespaceBase, scope: string, above: readonly Node[], inherited: Features): void {
    for (const node of parent.nestedArray) {
      const fullName = qualified(scope, node.name);
      const declared = declare(node, fullName, above);
      const inside = [...above, node];
      const features = { ...inherited, ...node.options?.features };
      if (node instanceof protobuf.Type) {
        // The parser adds the extensions that it can place. All of them are added when the files are linked.
        const written = node.fieldsArray.filter((field) => !field.declaringField);
        const fields = written.map((field) => readField(field, declare(field, field.name, inside), features));
        file.types.push({ ...declared, fields });
        visit(node, fullName, inside, features);
      } else if (node instanceof protobuf.Enum) {
        const values = Object.entries(node.values).map(([name, number]) => ({
          name,
          number,
          comment: node.comments[name],
          deprecated: node.valuesOptions?.[name]?.deprecated === true,
        }));
        file.types.push({ ...declared, values });
      } else if (node instanceof protobuf.Service) {
        file.services.push(readService(node, declared, (method) => declare(method, method.name, inside)));
      } else if (node instanceof protobuf.Field && node.extend !== undefined) {
        const field = readField(node, { ...declared, name: node.name }, inherited);
        file.extensions.push({ scope, extendee: node.extend, field });
      }
    }
  }
  visit(name ? root.define(name) : root, name, [], featuresOfSyntax(keyword === "edition" ? "editions" : version));
  return file;
}

function readField(field: protobuf.Field, declared: Declaration, inherited: Features): Field {
  const { options = {}, partOf, parent } = field;
  const sibling = parent?.nested?.[field.type] as { group?: boolean } | undefined;
  const isGroup = sibling?.group === true && field.name.toLowerCase() === field.type.toLowerCase();
  const name = isGroup ? field.name.toLowerCase() : field.name;
  const key = field instanceof protobuf.MapField ? field.keyType : undefined;
  const oneof = options.proto3_optional ? undefined : partOf?.name;
  const label = (key ? "map" : options.proto3_optional ? "optional" : field.rule) as Written["label"];
  const written = { label, packed: options.packed, isGroup, inOneof: oneof !== undefined };
  return {
    ...declared,
    name,
    jsonName: String(options.json_name ?? jsonName(name)),
    number: field.id,
    type: field.type,
    key,
    oneof,
    ...encodingOf(written, { ...inherited, ...options.features }),
    behaviors: googleOption(field, "field_behavior").map(String),
    redacted: options.debug_redact === true,
    rules: validation(field, "field") ?? fromOlderRules(optionValues(field, "validate\\.rules").find(isRecord)),
    inRequiredOneof:
      validation(partOf, "oneof")?.required === true || optionValues(partOf, "validate\\.required").includes(true),
    default: options.default,
  };
}

function readService(service: protobuf.Service, declared: Declaration, declare: (node: Node) => Declaration): Service {
  return {
    ...declared,
    host: googleOption(service, "default_host").map(String)[0],
    methods: service.methodsArray.map((method) => ({
      ...declare(method),
      request: method.requestType,
      response: method.responseType,
      clientStreams: method.requestStream === true,
      serverStreams: method.responseStream === true,
      idempotency: method.options?.idempotency_level,
      http: googleOption(method, "http").find(isRecord) ?? {},
    })),
  };
}
