import { pathToFileURL } from "node:url";

/**
 * Gives the variables under which a project's commands fail if they load these libraries, or source files with such a
 * path. The commands are bundled, and a comment in each chunk names its sources.
 */
export function forbidLoading({ cwd, write }, libraries, sources) {
  const library = new RegExp(`node_modules/(${libraries.join("|")})/`);
  const source = new RegExp(`^// (${sources.join("|")})`, "m");
  write({
    "hooks.mjs": `export async function load(url, context, next) {
      const loaded = await next(url, context);
      if (${library}.test(url) || ${source}.test(String(loaded.source))) throw new Error("Loaded " + url);
      return loaded;
    }`,
    // A hook does not see `require`, so the CommonJS cache is searched too.
    "guard.mjs": `import { createRequire, register } from "node:module";
      register("./hooks.mjs", import.meta.url);
      process.on("exit", () => {
        if (Object.keys(createRequire(import.meta.url).cache).some((path) => ${library}.test(path))) process.exitCode = 9;
      });`,
  });
  return { NODE_OPTIONS: `--import ${pathToFileURL(cwd)}/guard.mjs` };
}
