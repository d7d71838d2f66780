import type { Binding } from "../contract/index.js";
import type { Transport, TransportOptions } from "../contract/transport.js";

type Protocol = Exclude<Binding["protocol"], "code">;

/** Each transport is imported when its first tool is called. */
export const TRANSPORTS: Readonly<Record<Protocol, (options: TransportOptions) => Promise<Transport>>> = {
  http: async (options) => (await import("./http/transport.js")).createHttpTransport(options),
  grpc: async (options) => (await import("./grpc/transport.js")).createGrpcTransport(options),
  graphql: async (options) => (await import("./graphql/transport.js")).createGraphqlTransport(options),
  sql: async (options) => (await import("./sql/transport.js")).createSqlTransport(options),
  command: async (options) => (await import("./command/transport.js")).createCommandTransport(options),
  mcp: async (options) => (await import("./mcp/transport.js")).createMcpTransport(options),
  soap: async (options) => (await import("./soap/transport.js")).createSoapTransport(options),
};
