import { resolve } from "node:path";
import { Project, ts } from "ts-morph";
import { packageFile } from "../../runtime/util/package.js";
import type { Problem } from "../support/problems.js";
import type { OutputFiles } from "./modules.js";

/** Type-checks the output under `strict`, before it is written. */
export function verifyOutput(out: string, files: OutputFiles): Problem[] {
  const project = new Project({
    compilerOptions: {
      strict: true,
      noUnusedLocals: true,
      verbatimModuleSyntax: true,
      skipLibCheck: true,
      noEmit: true,
      allowImportingTsExtensions: true,
      target: ts.ScriptTarget.ES2022,
      lib: ["lib.es2022.d.ts"],
      types: [],
      module: ts.ModuleKind.ESNext,
      moduleResolution: ts.ModuleResolutionKind.Bundler,
      // The output uses only the contract's types, which need none of Node's.
      paths: { "reach-gen/runtime": [packageFile("dist", "runtime", "contract", "index.d.ts")] },
    },
  });
  for (const [path, content] of files) {
    if (path.endsWith(".ts")) project.createSourceFile(resolve(out, path), content.toString(), { overwrite: true });
  }
  return project.getPreEmitDiagnostics().map(({ compilerObject: { file, start = 0, messageText } }) => {
    const position = file?.getLineAndCharacterOfPosition(start);
    const at = {
      file: file?.fileName ?? resolve(out),
      line: position && position.line + 1,
      column: position && position.character + 1,
    };
    return { at, message: ts.flattenDiagnosticMessageText(messageText, " ") };
  });
}
