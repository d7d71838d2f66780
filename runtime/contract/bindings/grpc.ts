/** A gRPC method. The operation's arguments are the request's fields, by their JSON names. */
export interface GrpcBinding {
  protocol: "grpc";
  /** `pkg.Service/Method`. */
  method: string;
  /** The full name of a message in the API's `descriptors`, or of a well-known type. */
  request: string;
  response: string;
  /** The argument that is the whole request, where JSON does not write its type as an object with fields. */
  body?: string;
  /** The JSON name of each argument that is spelled otherwise. */
  renamed?: Readonly<Record<string, string>>;
  /** The server streams its replies, and they are collected until either limit. */
  stream?: { max_messages: number; max_ms: number };
  /** The service's own address, where those of the API differ. */
  server?: string;
}

/** How long a stream may stay open, if what it gave is to be returned within a time-out. */
export const streamWindow = (timeoutMs: number): number => Math.round(timeoutMs * 0.9);

export interface FieldDescriptor {
  number: number;
  /** A scalar type such as `int64`, or the full name of a message or an enum. For a map, that of its values. */
  type: string;
  repeated?: true;
  /** The type of a map's keys. */
  key?: string;
  oneof?: string;
  /** Without it, a scalar outside a oneof cannot be told from its zero value. */
  presence?: "optional" | "required";
  /** A list of numbers is written item by item instead of packed. */
  expanded?: true;
  /** A message is written as a proto2 group. */
  delimited?: true;
}

export interface MessageDescriptor {
  /** By JSON name, in the order of their numbers. */
  fields: Readonly<Record<string, FieldDescriptor>>;
}

export interface EnumDescriptor {
  values: Readonly<Record<string, number>>;
}

/** How messages go on the wire, by full name. The well-known types are not listed. */
export type Descriptors = Readonly<Record<string, MessageDescriptor | EnumDescriptor>>;
