import type { Json } from "../util/json.js";
import type { CommandBinding } from "./bindings/command.js";
import type { GraphqlBinding } from "./bindings/graphql.js";
import type { Descriptors, GrpcBinding } from "./bindings/grpc.js";
import type { HttpBinding } from "./bindings/http.js";
import type { Launch, McpBinding } from "./bindings/mcp.js";
import type { SoapBinding, XmlTypes } from "./bindings/soap.js";
import type { SqlBinding } from "./bindings/sql.js";

/** A tool written in code, whose function is its transport. */
export interface CodeBinding {
  protocol: "code";
}

/**
 * The named places of a query or a command line, by argument. There is no upstream to know a `default`, so it is here.
 * `bytes` marks a value that arrives as base64.
 */
export type Slots = Readonly<Record<string, { default?: Json; bytes?: true }>>;

export type Binding =
  HttpBinding | GrpcBinding | GraphqlBinding | SqlBinding | CommandBinding | McpBinding | SoapBinding | CodeBinding;

/** What all of an API's tools of one protocol share. At run time only that protocol's transport reads it. */
export interface ProtocolData {
  /** The messages that the tools can send or receive. */
  grpc?: { descriptors: Descriptors };
  /** The types that the tools can send or receive. */
  soap?: { xml_types: XmlTypes };
  /** The server that the tools run in, unless `REACH_NAME_URL` is set. */
  mcp?: { launch: Launch };
}
