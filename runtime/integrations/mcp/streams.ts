import { readPath } from "../../util/path.js";

export const SUBSCRIBE = "subscriptions/listen";

/** The same response, which calls `done` once it has been sent or its client has gone. */
export function whenOver(response: Response, done: () => void): Response {
  if (response.body === null) {
    done();
    return response;
  }
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  response.body.pipeTo(writable).then(done, done);
  return new Response(readable, response);
}

/** The id of the request that a message cancels, if it is such a notice. */
export function cancelledBy(message: unknown): unknown {
  const isNotice = readPath(message, ["method"]) === "notifications/cancelled";
  return isNotice ? readPath(message, ["params", "requestId"]) : undefined;
}
