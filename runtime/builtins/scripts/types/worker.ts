// The thread in which scripts are checked and stripped of their types. The compiler is large, and a type can take it for ever.
import { parentPort } from "node:worker_threads";
import { Project, type SourceFile, ts } from "ts-morph";
import type { Checked, Source } from "./messages.js";
import { problemsIn } from "./problems.js";

const MAX_KEPT_MODULES = 40;

const GLOBALS = `
declare function pages<Args, Data>(tool: (args: Args) => Promise<Data>, args?: NoInfer<Args>): AsyncGenerator<Data>;
declare const console: Record<"log" | "info" | "warn" | "error" | "debug", (...values: unknown[]) => void>;
declare function atob(base64: string): string;
declare function btoa(text: string): string;
declare function structuredClone<Value>(value: Value): Value;
declare const TextEncoder: any, TextDecoder: any;`;

/** Markdown's fence around the whole code, which would otherwise parse as templates. Its lines stay, empty. */
const withoutFence = (code: string): string =>
  /^\s*```/.test(code)
    ? code
        .replace(/```\w*/, "")
        .trimEnd()
        .replace(/```$/, "")
    : code;

const target = ts.ScriptTarget.ES2023;
const project = new Project({
  useInMemoryFileSystem: true,
  compilerOptions: {
    target,
    lib: ["lib.esnext.d.ts"],
    types: [],
    strict: false,
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  },
});
project.createSourceFile("/globals.d.ts", GLOBALS);

/** Tools' modules by their text, the latest used last, so that each is parsed once. */
const modules = new Map<string, SourceFile>();
let created = 0;

function pathOf(text: string): string {
  const file = modules.get(text) ?? project.createSourceFile(`/tools/${created++}.ts`, text);
  modules.delete(text);
  modules.set(text, file);
  return file.getFilePath().slice(0, -".ts".length);
}

function check({ code, tools }: Source): Checked {
  for (const [text, file] of [...modules].slice(0, -MAX_KEPT_MODULES)) {
    modules.delete(text);
    file.forget();
  }
  const members = Object.entries(tools).map(
    ([name, text]) => `${JSON.stringify(name)}: ${text === null ? "any" : `import("${pathOf(text)}").Tool`}`,
  );
  const main = `async function main() {\n${withoutFence(code)}\n}`;
  project.createSourceFile("/script.ts", `declare const tools: { ${members.join("; ")} }; ${main}`, {
    overwrite: true,
  });
  const program = project.getProgram().compilerObject;
  const problems = problemsIn(program, program.getSourceFile("/script.ts") as ts.SourceFile, Object.keys(tools));
  if (problems.length > 0) return { problems };

  const compilerOptions = { target, sourceMap: true, removeComments: true, alwaysStrict: true };
  const { outputText, sourceMapText = "{}" } = ts.transpileModule(main, { compilerOptions });
  return { js: outputText, mappings: (JSON.parse(sourceMapText) as { mappings: string }).mappings };
}

check({ code: "return [1].map(String);", tools: {} });
parentPort?.on("message", (source: Source) => parentPort?.postMessage(check(source)));
parentPort?.postMessage("ready");
