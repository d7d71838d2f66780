import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A relay on loopback in front of the database at `url`, which stands for the network between. Its fields can be
 * changed while it runs: `delayMs` is added to each round trip, `isSilent` swallows all bytes, `port` is where it
 * connects, and `onRequest(bytes)` may return "lose", or the milliseconds by which the reply is late.
 */
export async function startRelay(url, delayMs = 0) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ port: relay.port, host: "127.0.0.1", noDelay: true });
    let [hasReplied, fault, replies] = [true, undefined, Promise.resolve()];
    const later = (ms, action) => {
      const due = ms > 0 && sleep(ms);
      replies = replies.then(() => due).then(action);
    };
    for (const socket of [client, database]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
    client.on("close", () => database.end());
    database.on("close", () => later(0, () => client.destroy()));
    client.on("data", (bytes) => {
      if (relay.isSilent) return;
      if (hasReplied) relay.roundTrips++;
      hasReplied = false;
      fault ??= relay.onRequest?.(bytes);
      database.write(bytes);
    });
    database.on("data", (bytes) => {
      if (relay.isSilent) return;
      if (fault === "lose") return void client.destroy();
      later(relay.delayMs + (fault ?? 0), () => {
        hasReplied = true;
        client.write(bytes);
      });
      fault = undefined;
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = new URL(url);
  const relay = {
    url: url.replace(`:${port}`, `:${server.address().port}`),
    port: Number(port),
    delayMs,
    isSilent: false,
    onRequest: undefined,
    roundTrips: 0,
    connections: () => sockets.size / 2,
    /** Breaks every open connection. */
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    close() {
      server.close();
      relay.cut();
    },
  };
  return relay;
}
