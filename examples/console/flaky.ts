// Stands before the demo shop and misbehaves as real upstreams do: it is slow, fails now and then, and strays from its spec.
import { setTimeout as sleep } from "node:timers/promises";
import { type JsonReply, type Service, serveJson } from "../services/serve.js";

export interface FlakyProxy extends Service {
  /** The next write reaches the shop, and its reply is lost. */
  loseNextReply(): void;
}

export async function startFlakyProxy(shopUrl: string): Promise<FlakyProxy> {
  const { origin, pathname } = new URL(shopUrl);
  let [requests, losesReply] = [0, false];
  const service = await serveJson(0, async (request, body): Promise<JsonReply> => {
    const { method, url = "", headers } = request;
    const number = ++requests;
    await sleep(2 + ((number * 7) % 11));
    if (method === "GET" && number % 29 === 0) return [503, { title: "The shop is busy." }];
    const reply = await fetch(origin + url, {
      method,
      headers: { authorization: headers.authorization ?? "" },
      body: method === "POST" ? JSON.stringify(body) : undefined,
    });
    const data = reply.status === 204 ? undefined : ((await reply.json()) as object);
    if (method === "POST" && losesReply) {
      losesReply = false;
      request.socket.destroy();
    }
    const strays = url.endsWith("/return-policy") && number % 3 === 0;
    return [reply.status, strays ? { ...data, daysLeft: "5", restockingFee: 0 } : data];
  });
  return {
    ...service,
    url: service.url + pathname,
    loseNextReply() {
      losesReply = true;
    },
  };
}
