import type { FieldDescriptor } from "../../../runtime/contract/bindings/grpc.js";
import type { Location } from "../../support/problems.js";
import type { Raw } from "../../support/source/raw.js";
import { defined } from "../../support/util.js";

// What Reach needs of a .proto file, whether it comes as text or in a descriptor set.

export interface Declaration {
  /** The full name of a type or a service; otherwise as written. */
  name: string;
  comment?: string | null;
  deprecated?: boolean;
  locate(): Location;
}

/** Its `type` is as written until the files are linked. */
export interface Field extends Declaration, FieldDescriptor {
  jsonName: string;
  /** `google.api.field_behavior`. */
  behaviors: readonly string[];
  /** `debug_redact`. */
  redacted?: boolean;
  /** `buf.validate.field`, as written. */
  rules?: Raw;
  /** `buf.validate.oneof` says that one field of its oneof must be set. */
  inRequiredOneof?: boolean;
  default?: unknown;
}

export interface Message extends Declaration {
  fields: Field[];
}

export interface Enum extends Declaration {
  values: (Omit<Declaration, "locate"> & { number: number })[];
}

interface Extension {
  /** The package or message that it is written in. */
  scope: string;
  extendee: string;
  field: Field;
}

export interface Method extends Declaration {
  request: string;
  response: string;
  clientStreams: boolean;
  serverStreams: boolean;
  idempotency?: unknown;
  /** `google.api.http`: a path template by HTTP method in lower case, among other keys. */
  http: Readonly<Record<string, unknown>>;
}

export interface Service extends Declaration {
  methods: Method[];
  /** `google.api.default_host`. */
  host?: string;
}

export interface ProtoFile {
  /** Its path, or its name in a descriptor set. */
  name: string;
  package: string;
  imports: string[];
  /** Nested ones too. */
  types: (Message | Enum)[];
  extensions: Extension[];
  services: Service[];
}

export const qualified = (scope: string, name: string): string => (scope ? `${scope}.${name}` : name);

export const lastName = (name: string): string => name.slice(name.lastIndexOf(".") + 1);

export const scopeOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf(".")));

export const sortedValues = (type: Enum): Enum["values"] => type.values.toSorted((a, b) => a.number - b.number);

/** The features of editions that decide a field's encoding, by the names of their values. */
export interface Features {
  field_presence?: string;
  repeated_field_encoding?: string;
  message_encoding?: string;
}

export function featuresOfSyntax(syntax: string | undefined): Features {
  if (syntax === "proto3") return { field_presence: "IMPLICIT" };
  return syntax === "editions" ? {} : { repeated_field_encoding: "EXPANDED" };
}

export interface Written {
  label?: "optional" | "required" | "repeated" | "map";
  packed?: unknown;
  isGroup: boolean;
  inOneof: boolean;
}

/** How a field is encoded, from how it is written and the features in force. Linking drops what its type rules out. */
export function encodingOf({ label, packed, isGroup, inOneof }: Written, features: Features): Partial<FieldDescriptor> {
  if (label === "map") return {};
  const delimited = isGroup || features.message_encoding === "DELIMITED" || undefined;
  if (label === "repeated") {
    const isExpanded = packed === undefined ? features.repeated_field_encoding === "EXPANDED" : !packed;
    return defined({ repeated: true, expanded: isExpanded || undefined, delimited });
  }
  if (inOneof) return defined({ delimited });
  if (label === "required" || features.field_presence === "LEGACY_REQUIRED")
    return defined({ presence: "required", delimited });
  const hasPresence = label === "optional" || features.field_presence !== "IMPLICIT";
  return defined({ presence: hasPresence ? "optional" : undefined, delimited });
}
