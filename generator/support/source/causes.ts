export const EMPTY_FILE = "The file is empty. Did a download or an export fail?";

/** What commonly breaks a JSON or YAML file, where a parser would only say what it expected. */
export function likelyCause(text: string, offset: number): string | undefined {
  // The parser often reports the line after the mistake.
  const start = text.lastIndexOf("\n", text.lastIndexOf("\n", offset - 1) - 1) + 1;
  const end = text.indexOf("\n", offset);
  const near = text.slice(Math.max(start, offset - 500), Math.min(end === -1 ? text.length : end, offset + 500));
  const opening = text.slice(0, 200).trimStart();
  const next = text.slice(offset, offset + 2);

  if (text.trim() === "") return EMPTY_FILE;
  if (opening.startsWith("```")) return "The file begins with a Markdown code fence. Remove the ``` lines.";
  if (/^<(!doctype|html|head|body)/i.test(opening)) return "This is a web page. Did a download fail?";
  if (opening.startsWith("version https://git-lfs")) return 'This is a Git LFS pointer. Run "git lfs pull".';
  if (/^<{7} /m.test(text)) return "The file has merge conflict markers. Resolve the conflict.";
  if (/(^ *|:)\u00a0/m.test(near)) return "There is a no-break space here or on the line before. Use a plain space.";
  if (/^\/[/*]/.test(next)) return "JSON has no comments. Remove it, or use YAML.";
  if (/^[}\]]/.test(next) && text.slice(0, offset).trimEnd().endsWith(",")) return "Remove the comma before this.";
  return undefined;
}
