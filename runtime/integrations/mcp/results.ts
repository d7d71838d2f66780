import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/server";
import type { CallResult } from "../../contract/result.js";
import { isRecord } from "../../util/json.js";
import { mapMembers } from "../../util/values.js";

/** The result as JSON, and each file in it as content that a client can show. */
export function mcpResult(result: CallResult): CallToolResult {
  const files: ContentBlock[] = [];
  const lift = (value: unknown): unknown => {
    if (!isFile(value)) return mapMembers(value, lift);
    const { base64, ...facts } = value;
    files.push(blockOf(value, `reach://calls/${result.call_id}/files/${files.length + 1}`));
    return { ...facts, attachment: files.length };
  };
  // A cut may have left part of a file.
  const shown = result.ok && !result.truncated ? { ...result, data: lift(result.data) } : result;
  return {
    content: [{ type: "text", text: JSON.stringify(shown) }, ...files],
    // Some clients show a model only the structured form where there is one, and so drop the files.
    ...(files.length === 0 && { structuredContent: { ...shown } }),
    isError: !result.ok,
  };
}

interface File {
  content_type: string;
  base64: string;
}

const isFile = (value: unknown): value is File =>
  isRecord(value) &&
  typeof value.content_type === "string" &&
  typeof value.base64 === "string" &&
  Buffer.from(value.base64, "base64").toString("base64") === value.base64;

function blockOf({ content_type: mimeType, base64: data }: File, uri: string): ContentBlock {
  // Model providers refuse a whole request over an image of another kind.
  if (/^image\/(png|jpeg|gif|webp)$/.test(mimeType)) return { type: "image", mimeType, data };
  if (mimeType.startsWith("audio/")) return { type: "audio", mimeType, data };
  return { type: "resource", resource: { uri, mimeType, blob: data } };
}
