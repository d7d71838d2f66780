import type { Problem } from "../../support/problems.js";
import { literally, locateIn } from "./outline.js";

/** The parser's complaint, with a position and advice. */
export function syntaxProblem(file: string, text: string, said: string): Problem {
  const [, cause = said, lineText] = /^(.*) \(line (\d+)\)$/s.exec(said) ?? [];
  const token = /'(.*?)'/s.exec(cause)?.[1];
  if (lineText !== undefined) {
    const line = Number(lineText);
    const column = Math.max(0, text.split("\n")[line - 1]?.indexOf(token ?? "") ?? 0) + 1;
    const message =
      token === "null"
        ? "Invalid proto: the file ends too early. Check the braces."
        : `Invalid proto: ${cause}. Check the semicolons and braces here and on the line before.`;
    return { at: { file, line, column }, message };
  }
  // For a repeated name or number the parser gives no line, only the name of the enclosing message type.
  const [, parent] = / in \w+ \.?(?:\w+\.)*(\w+)$/.exec(cause) ?? [];
  const [, number] = /\bid (\d+)/.exec(cause) ?? [];
  const culprit = number ? `=\\s*${number}\\b` : token && `\\b${literally(token)}\\b`;
  const patterns = [
    parent && `\\b(?:message|enum|service)\\s+${parent}\\b`,
    culprit,
    /duplicate/.test(cause) && culprit,
  ];
  const at = locateIn(
    file,
    text,
    patterns.flatMap((pattern) => (pattern ? new RegExp(pattern) : [])),
  );
  return { at, message: `Invalid proto: ${cause}.` };
}
