import type { CallToolResult } from "@modelcontextprotocol/client";
import { decodeBody } from "../http/decode.js";
import { clip } from "../text.js";
import type { Reply } from "../transport.js";

/** The structured result if there is one; else the text, or the JSON in it; else the content as it is. */
export function replyOf({ content = [], structuredContent, isError }: CallToolResult): Reply {
  const texts = content.flatMap((block) => (block.type === "text" ? block.text : []));
  const text = texts.join("\n");
  if (isError) {
    // The tool ran, and the protocol does not say how far it came.
    const message = `The tool reported an error: ${clip(text, 2000) || "It gave no reason."}`;
    return { ok: false, status: "TOOL_ERROR", message, applied: "maybe", transient: false };
  }
  const others = content.length - texts.length;
  if (structuredContent !== undefined) {
    const errors = others > 0 ? ["Only the structured result is shown, not the media or links beside it."] : undefined;
    return { ok: true, status: "OK", data: structuredContent, errors };
  }
  if (others > 0) return { ok: true, status: "OK", data: content };
  const headers = { "content-type": "text/plain" };
  return { ok: true, status: "OK", data: decodeBody({ status: 200, headers, body: Buffer.from(text) }).data };
}
