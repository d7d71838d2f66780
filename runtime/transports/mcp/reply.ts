import type { CallToolResult } from "@modelcontextprotocol/client";
import { inDoubt } from "../../contract/failures.js";
import type { Reply, Secrets } from "../../contract/transport.js";
import { decodeBody } from "../../net/decode.js";
import { scrubError } from "../../util/scrub.js";
import { clip } from "../../util/text.js";

/** The structured result if there is one; else the text, or the JSON in it; else the content as it is. */
export function replyOf(
  { content = [], structuredContent, isError }: CallToolResult,
  secrets: Pick<Secrets, "values">,
): Reply {
  const texts = content.flatMap((block) => (block.type === "text" ? block.text : []));
  const text = texts.join("\n");
  if (isError) {
    // The tool ran, and the protocol does not say how far it came.
    const message = `The tool reported an error: ${clip(scrubError(text, secrets), 2000) || "It gave no reason."}`;
    return inDoubt("TOOL_ERROR", message);
  }
  const others = content.length - texts.length;
  if (structuredContent !== undefined) {
    const errors = others > 0 ? ["Only the structured result is shown, not the media or links beside it."] : undefined;
    return { ok: true, status: "OK", data: structuredContent, errors };
  }
  if (others > 0) return { ok: true, status: "OK", data: content };
  // Servers send a list as one block for each member.
  const members = texts.length > 1 ? texts.map(jsonOrText) : [];
  const isList = members.length > 0 && members.every((member) => typeof member === "object" && member !== null);
  return { ok: true, status: "OK", data: isList ? members : jsonOrText(text) };
}

const jsonOrText = (text: string): unknown =>
  decodeBody({ status: 200, headers: { "content-type": "text/plain" }, body: Buffer.from(text) }).data;
