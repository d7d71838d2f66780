import { plainText } from "../../model/prose.js";

/** A proto comment as plain text, without what it says to linters and document generators. */
export function commentText(comment: string | null | undefined): string {
  if (!comment) return "";
  const text = comment
    .replace(/\(--(?:(?!\(--)[\s\S])*?--\)/g, "")
    .replace(/^[ \t]*(?:(?:buf:lint|protolint|nolint|api-linter):|TODO\b|@gotags:|@inject_tag:).*$/gm, "")
    .replace(/\[([^[\]]{1,200})\]\[[\w.]{0,200}\]/g, "$1")
    .replace(/^[ \t]+|(?<![ \t])[ \t]+$/gm, "")
    // Comments are wrapped by hand, so only a blank line or a list item starts a new line.
    .replace(/(?<!\n)\n(?![\n*+-]|\d+[.)] )/g, " ");
  return plainText(text);
}
