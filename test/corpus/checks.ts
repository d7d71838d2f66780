import { existsSync, readdirSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";
import { NAME_PATTERN } from "../../runtime/contract/names.js";
import { standaloneSchema } from "../../runtime/index.js";
import { project, repository, typeErrors } from "../helpers/project.js";

/** A path in the corpus of real specs, which lies beside the checkout. */
export function corpus(path) {
  const found = repository(`../shared/corpus/${path}`);
  if (!existsSync(found)) throw new Error(`The corpus has no ${found}.`);
  return found;
}

export const corpusFolders = (path) =>
  readdirSync(corpus(path), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name);

/** Generates with no overrides, and checks what must hold for any spec. Gives the lock and what was printed. */
export async function generateAndCheck(specs, warnings = []) {
  const user = project();
  const { status, stdout, stderr } = await user.reachGen(specs);
  expect({ status, errors: stderr.split("\n").filter((line) => line && !line.endsWith("…")) }).toEqual({
    status: 0,
    errors: warnings.map((warning) => expect.stringContaining(warning)),
  });
  const lock = user.lock();
  expect(new Set(lock.tools.map((tool) => tool.name)).size).toBe(lock.tools.length);

  const ajv = new Ajv2020({ strict: false, validateFormats: false, inlineRefs: false, code: { optimize: false } });
  const checked = new Set();
  for (const tool of lock.tools) {
    const input = standaloneSchema(tool.input, lock.apis.find((api) => api.name === tool.api).schemas);
    expect(input.type, tool.name).toBe("object");
    expect(input.anyOf ?? input.oneOf ?? input.allOf, tool.name).toBeUndefined();
    for (const name of [tool.name, ...Object.keys(input.properties)]) expect(name).toMatch(NAME_PATTERN);
    expect(tool.description, tool.name).not.toBe("");
    const text = JSON.stringify(input);
    if (!checked.has(text)) expect(() => ajv.compile(input), tool.name).not.toThrow();
    checked.add(text);
  }
  expect(await typeErrors(user)).toEqual([]);
  return { user, lock, stdout };
}
