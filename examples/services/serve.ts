import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Service {
  url: string;
  close(): Promise<void>;
}

export type JsonReply = [status: number, body?: unknown];

/** Serves JSON on loopback. Port 0 takes a free one. */
export async function serveJson(
  port: number,
  answer: (request: IncomingMessage, body: Record<string, unknown>) => JsonReply | Promise<JsonReply>,
): Promise<Service> {
  const server = createServer(async (request, response) => {
    const [status, body] = await text(request)
      .then((sent) => answer(request, JSON.parse(sent || "{}")))
      .catch((): JsonReply => [400, { title: "The request is not valid." }]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: async () => void (await once(server.close(), "close")),
  };
}
