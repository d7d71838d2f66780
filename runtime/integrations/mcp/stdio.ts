import type { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Reach } from "../../reach.js";
import { LineTransport, type Streams } from "./line-transport.js";
import { createMcpServer, type McpOptions, tellOfNewTools } from "./server.js";

export interface StdioOptions extends McpOptions, Partial<Streams> {
  /** Ends the connection. */
  signal?: AbortSignal;
}

/** Serves one client until it closes the input. It leaves the Reach open. */
export async function serveMcpStdio(reach: Reach, options: StdioOptions = {}): Promise<void> {
  const { input = process.stdin, output = process.stdout, signal } = options;
  const transport = new LineTransport({ input, output });
  const onerror = ({ message }: Error) => console.error(message);
  let server: Server | undefined;
  const createServer = () => {
    server = createMcpServer(reach, options);
    return server;
  };
  const connection = serveStdio(createServer, { transport, onerror });
  const stopTelling = reach.onReload(() => server && tellOfNewTools(server));
  await transport.ended(signal);
  stopTelling();
  await connection.close();
}
