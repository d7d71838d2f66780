import { HttpRefusal } from "./refusal.js";

/** A request's bytes, whether or not it declares their number. Reading stops at the limit. */
export async function readBody(request: Request, maxBytes: number): Promise<Uint8Array> {
  const tooLarge = () => new HttpRefusal(413, `The body is larger than ${maxBytes} bytes.`);
  const declared = request.headers.get("content-length");
  if (Number(declared) > maxBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // A server reads no more than was declared, and does that much faster without a web stream.
    if (declared !== null && !request.headers.has("transfer-encoding")) {
      return new Uint8Array(await request.arrayBuffer());
    }
    // Cancelling would close the connection before the refusal is sent.
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      size += chunk.byteLength;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
  } catch {
    throw new HttpRefusal(400, "The body did not arrive whole.");
  }
  if (size > maxBytes) throw tooLarge();
  return Buffer.concat(chunks);
}
