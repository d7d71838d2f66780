import type { ASTNode } from "graphql";
import type { Location } from "../../support/problems.js";

export function locate(node: ASTNode | undefined, file = ""): Location {
  const { source, startToken } = node?.loc ?? {};
  return { file: source?.name ?? file, line: startToken?.line, column: startToken?.column };
}
