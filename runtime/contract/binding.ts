import type { CommandBinding } from "../command/binding.js";
import type { GraphqlBinding } from "../graphql/binding.js";
import type { GrpcBinding } from "../grpc/binding.js";
import type { HttpBinding } from "../http/binding.js";
import type { Json } from "../json.js";
import type { McpBinding } from "../mcp-client/binding.js";
import type { SoapBinding } from "../soap/binding.js";
import type { SqlBinding } from "../sql/binding.js";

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
