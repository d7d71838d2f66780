import type { CallToolResult } from "@modelcontextprotocol/client";
import { inDoubt } from "../../contract/failures.js";
import type { Reply, Secrets } from "../../contract/transport.js";
import { readJson, TOO_MANY_VALUES, TooManyValues, ValueBudget } from "../../net/values.js";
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
  try {
    return { ok: true, status: "OK", data: dataIn(texts) };
  } catch (error) {
    if (error instanceof TooManyValues) return { ok: false, ...TOO_MANY_VALUES, applied: "maybe" };
    throw error;
  }
}

/** Throws TooManyValues. */
function dataIn(texts: readonly string[]): unknown {
  const budget = new ValueBudget();
  // Servers send a list as one block for each member.
  const members = texts.length > 1 ? texts.map((text) => listOrObjectIn(text, budget)) : [];
  if (members.length > 0 && !members.includes(undefined)) return members;
  const text = texts.join("\n");
  return listOrObjectIn(text, new ValueBudget()) ?? (text || null);
}

const listOrObjectIn = (text: string, budget: ValueBudget): unknown =>
  /^\s*[[{]/.test(text) ? readJson(text, budget) : undefined;
