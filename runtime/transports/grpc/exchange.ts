import { CallCredentials, Metadata, type StatusObject, status } from "@grpc/grpc-js";
import type { Attempt } from "../../contract/transport.js";
import type { Endpoint } from "./channels.js";

export interface Outgoing {
  endpoint: Endpoint;
  method: string;
  request: Uint8Array;
  metadata: Metadata;
  /** It gets a new connection, as over HTTP: the shared one may have been dropped without a word. */
  isWrite: boolean;
  limits: { messages: number; bytes: number; ms?: number };
}

export interface Received {
  messages: Buffer[];
  /** The server's or the library's verdict, or the reason why the call was ended from here. */
  end: StatusObject | "signal" | "too late" | keyof Outgoing["limits"];
  proxyError?: Error;
  /** The request was handed to a connection. */
  sent: boolean;
}

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Makes one call and collects its replies. On the wire, a unary call is a stream of one. It never rejects. */
export function exchange(outgoing: Outgoing, { signal, timeoutMs, mayBegin }: Attempt): Promise<Received> {
  const { endpoint, method, request, metadata, isWrite, limits } = outgoing;
  if (signal.aborted) return Promise.resolve({ messages: [], end: "signal", sent: false });
  return new Promise((resolve) => {
    const messages: Buffer[] = [];
    let size = 0;
    let sent = false;
    let isHeard = false;
    let settled = false;
    // The library asks for a call's credentials once it has a connection, just before it writes.
    const credentials = CallCredentials.createFromMetadataGenerator((_, proceed) => {
      if (mayBegin?.() === false) settle("too late");
      sent = !settled;
      if (sent) proceed(null, new Metadata());
    });
    const channel = isWrite ? endpoint.fresh() : endpoint.shared();
    const options = { credentials, deadline: Date.now() + timeoutMs };
    const call = channel.client.makeServerStreamRequest(`/${method}`, asBuffer, asBuffer, request, metadata, options);

    function settle(end: Received["end"]): void {
      if (settled) return;
      settled = true;
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      if (typeof end === "string") call.cancel();
      // One that could not connect would wait ever longer to try again, and a silent one may have been dropped.
      const isSuspect = typeof end === "string" || end.code === status.DEADLINE_EXCEEDED ? !isHeard : !sent;
      if (isWrite || isSuspect) channel.close();
      resolve({ messages, end, sent, proxyError: channel.proxyError });
    }
    const onAbort = (): void => settle("signal");
    const timer = limits.ms === undefined ? undefined : setTimeout(settle, limits.ms, "ms");
    signal.addEventListener("abort", onAbort);

    call.on("metadata", () => {
      isHeard = true;
    });
    call.on("data", (message: Buffer) => {
      size += message.length;
      if (messages.length === limits.messages) settle("messages");
      else if (size > limits.bytes) settle("bytes");
      else if (!settled) messages.push(message);
    });
    // The status says the same.
    call.on("error", () => {});
    // Messages that came with the status may still lie in the stream's buffer.
    call.on("status", (end: StatusObject) => setImmediate(settle, end));
  });
}
