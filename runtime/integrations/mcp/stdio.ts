import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Reach } from "../../reach.js";
import { LineTransport, type Streams } from "./line-transport.js";
import { createMcpServer, type McpOptions } from "./server.js";

export interface StdioOptions extends McpOptions, Partial<Streams> {
  /** Ends the connection. */
  signal?: AbortSignal;
}

/** Serves one client until it closes the input. It leaves the Reach open. */
export async function serveMcpStdio(reach: Reach, options: StdioOptions = {}): Promise<void> {
  const { input = process.stdin, output = process.stdout, signal } = options;
  const transport = new LineTransport({ input, output });
  const onerror = ({ message }: Error) => console.error(message);
  const connection = serveStdio(() => createMcpServer(reach, options), { transport, onerror });
  await transport.ended(signal);
  await connection.close();
}
