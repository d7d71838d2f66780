import { createRequire } from "node:module";
import protobuf from "protobufjs";
import { jsonName } from "../../../runtime/transports/grpc/types.js";
import { messageOf } from "../../../runtime/util/text.js";
import { BadInput } from "../../support/problems.js";
import { readBytes } from "../../support/source/workspace.js";
import { defined } from "../../support/util.js";
import {
  type Declaration,
  encodingOf,
  type Features,
  type Field,
  featuresOfSyntax,
  type ProtoFile,
  qualified,
  type Written,
} from "./model.js";
import { fromOlderRules, VALIDATION_OPTIONS } from "./validation.js";

/** The options from `google.api` that Reach reads, by their published numbers. */
const GOOGLE_OPTIONS = `syntax = "proto2";
  message Http {
    optional string get = 2; optional string put = 3; optional string post = 4;
    optional string delete = 5; optional string patch = 6;
  }
  enum Behavior { OPTIONAL = 1; REQUIRED = 2; OUTPUT_ONLY = 3; INPUT_ONLY = 4; IMMUTABLE = 5; IDENTIFIER = 8; }
  extend google.protobuf.MethodOptions { optional Http http = 72295728; }
  extend google.protobuf.FieldOptions { repeated Behavior behaviors = 1052; }
  extend google.protobuf.ServiceOptions { optional string host = 1049; }`;

/** The parts of descriptor.proto that are read. One shape serves every kind of declaration. */
interface Raw {
  name: string;
  options?: {
    deprecated?: boolean;
    packed?: boolean;
    mapEntry?: boolean;
    idempotencyLevel?: string;
    features?: { fieldPresence?: string; repeatedFieldEncoding?: string; messageEncoding?: string };
    ".http"?: Record<string, string>;
    ".behaviors"?: string[];
    ".host"?: string;
    ".rules"?: Record<string, unknown>;
    ".choice"?: { required?: boolean };
    ".older_rules"?: Record<string, unknown>;
    ".older_choice"?: boolean;
    debugRedact?: boolean;
  };
  package?: string;
  syntax?: string;
  dependency?: string[];
  weakDependency?: number[];
  sourceCodeInfo?: { location?: { path?: number[]; leadingComments?: string; trailingComments?: string }[] };
  messageType?: Raw[];
  nestedType?: Raw[];
  enumType?: Raw[];
  extension?: Raw[];
  service?: Raw[];
  method?: Raw[];
  field?: Raw[];
  value?: Raw[];
  oneofDecl?: Raw[];
  number?: number;
  label?: string;
  type?: string;
  typeName?: string;
  extendee?: string;
  jsonName?: string;
  defaultValue?: string;
  oneofIndex?: number;
  proto3Optional?: boolean;
  inputType?: string;
  outputType?: string;
  clientStreaming?: boolean;
  serverStreaming?: boolean;
}

/** Reads a binary FileDescriptorSet. Throws BadInput. */
export function readDescriptorSet(path: string): ProtoFile[] {
  const root = protobuf.Root.fromJSON(createRequire(import.meta.url)("protobufjs/google/protobuf/descriptor.json"));
  for (const options of [GOOGLE_OPTIONS, VALIDATION_OPTIONS]) protobuf.parse(options, root, { keepCase: true });
  const type = root.resolveAll().root.lookupType("google.protobuf.FileDescriptorSet");
  const bytes = readBytes(path);
  let files: Raw[];
  try {
    files = type.toObject(type.decode(bytes), { enums: String, longs: Number }).file ?? [];
  } catch (error) {
    const message = `This is not a whole descriptor set (${messageOf(error)}). Export it again, in binary.`;
    throw new BadInput({ at: { file: path }, message });
  }
  return files.map((file) => readFile(file, path));
}

function withFeatures(inherited: Features, { options }: Raw): Features {
  const { fieldPresence, repeatedFieldEncoding, messageEncoding } = options?.features ?? {};
  return {
    ...inherited,
    ...defined({
      field_presence: fieldPresence,
      repeated_field_encoding: repeatedFieldEncoding,
      message_encoding: messageEncoding,
    }),
  };
}

const typeOf = (field: Raw | undefined): string =>
  field?.typeName || String(field?.type).replace("TYPE_", "").toLowerCase();

function readFile(raw: Raw, path: string): ProtoFile {
  const { name, package: packageName = "", dependency = [], weakDependency = [] } = raw;
  const imports = dependency.filter((_, index) => !weakDependency.includes(index));
  const file: ProtoFile = { name, package: packageName, imports, types: [], extensions: [], services: [] };
  // A comment's place is the field numbers and indexes that lead to its declaration in descriptor.proto.
  const comments = new Map(
    raw.sourceCodeInfo?.location?.map((one) => [one.path?.join(), one.leadingComments ?? one.trailingComments]),
  );
  const declare = (one: Raw, scope: string, place: string): Declaration => ({
    name: qualified(scope, one.name ?? ""),
    comment: comments.get(place),
    deprecated: one.options?.deprecated === true,
    locate: () => ({ file: path }),
  });

  function visit(parent: Raw, scope: string, above: string, inherited: Features): void {
    // Their field numbers in a file and in a message.
    const [messages, enums, extensions] = parent === raw ? [4, 5, 7] : [3, 4, 6];
    for (const [index, message] of (parent.messageType ?? parent.nestedType ?? []).entries()) {
      if (message.options?.mapEntry) continue;
      const place = `${above}${messages},${index}`;
      const declared = declare(message, scope, place);
      const features = withFeatures(inherited, message);
      const fields = (message.field ?? []).map((field, position) =>
        readField(field, declare(field, "", `${place},2,${position}`), features, message),
      );
      file.types.push({ ...declared, fields });
      visit(message, declared.name, `${place},`, features);
    }
    for (const [index, one] of (parent.enumType ?? []).entries()) {
      const place = `${above}${enums},${index}`;
      const values = (one.value ?? []).map((value, position) => ({
        ...declare(value, "", `${place},2,${position}`),
        number: value.number ?? 0,
      }));
      file.types.push({ ...declare(one, scope, place), values });
    }
    for (const [index, one] of (parent.extension ?? []).entries()) {
      const field = readField(one, declare(one, "", `${above}${extensions},${index}`), inherited, parent);
      file.extensions.push({ scope, extendee: one.extendee ?? "", field });
    }
  }
  visit(raw, packageName, "", withFeatures(featuresOfSyntax(raw.syntax), raw));

  file.services = (raw.service ?? []).map((service, index) => ({
    ...declare(service, packageName, `6,${index}`),
    host: service.options?.[".host"],
    methods: (service.method ?? []).map((method, position) => ({
      ...declare(method, "", `6,${index},2,${position}`),
      request: method.inputType ?? "",
      response: method.outputType ?? "",
      clientStreams: method.clientStreaming === true,
      serverStreams: method.serverStreaming === true,
      idempotency: method.options?.idempotencyLevel,
      http: method.options?.[".http"] ?? {},
    })),
  }));
  return file;
}

function labelOf({ label, proto3Optional }: Raw): Written["label"] {
  if (label === "LABEL_REPEATED") return "repeated";
  if (label === "LABEL_REQUIRED") return "required";
  return proto3Optional ? "optional" : undefined;
}

function readField(field: Raw, declared: Declaration, inherited: Features, parent: Raw): Field {
  const { options, oneofIndex, typeName } = field;
  const entry = parent.nestedType?.find(
    (one) => one.options?.mapEntry && typeName?.endsWith(`${parent.name}.${one.name}`),
  );
  const oneof = oneofIndex === undefined || field.proto3Optional ? undefined : parent.oneofDecl?.[oneofIndex]?.name;
  const ofOneof = parent.oneofDecl?.[oneofIndex ?? -1]?.options;
  const label = entry ? "map" : labelOf(field);
  const written = {
    label,
    packed: options?.packed,
    isGroup: field.type === "TYPE_GROUP",
    inOneof: oneof !== undefined,
  } as const;
  return {
    ...declared,
    jsonName: field.jsonName || jsonName(declared.name),
    number: field.number ?? 0,
    type: typeOf(entry ? entry.field?.[1] : field),
    key: entry && typeOf(entry.field?.[0]),
    oneof,
    ...encodingOf(written, withFeatures(inherited, field)),
    behaviors: options?.[".behaviors"] ?? [],
    redacted: options?.debugRedact,
    rules: options?.[".rules"] ?? fromOlderRules(options?.[".older_rules"]),
    inRequiredOneof: ofOneof?.[".choice"]?.required ?? ofOneof?.[".older_choice"],
    default: field.defaultValue,
  };
}
