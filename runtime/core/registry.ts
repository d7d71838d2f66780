import type { Api, Catalog, ObjectSchema, Policy, Tool } from "../contract/index.js";
import { checkFormat, withSharedValues } from "../contract/lock.js";
import { checkFresh } from "../contract/sources.js";
import { isCodeTool } from "./code/define.js";

/** A tool with what it takes to call it. */
export interface Entry {
  tool: Tool;
  api: Api;
  /** The tool's input, closed to unknown arguments unless it says otherwise. */
  input: ObjectSchema;
  builtin: boolean;
  /** That of the catalog which the tool came with. */
  policy: Policy;
}

/** Every tool by name: the catalog's, the host's and the built-in ones. */
export class Registry {
  readonly policy: Policy;
  readonly apis: ReadonlyMap<string, Api>;
  readonly #entries = new Map<string, Entry>();

  constructor(given: Catalog | undefined, tools: readonly Tool[], builtins: readonly Tool[] = []) {
    // A host may pass a lock that it has parsed itself.
    const catalog = given && withSharedValues(given);
    if (catalog) checkFormat(catalog);
    if (catalog) checkFresh(catalog);
    this.policy = catalog?.policy ?? {};
    this.apis = new Map(catalog?.apis.map((api) => [api.name, api]));
    for (const tool of [...(catalog?.tools ?? []), ...tools]) this.#add(tool, false);
    // A spec may use the name of a built-in tool, and its operation must not be lost.
    for (const tool of builtins) if (!this.#entries.has(tool.name)) this.#add(tool, true);
  }

  #add(tool: Tool, builtin: boolean): void {
    if (this.#entries.has(tool.name)) throw new TypeError(`Two tools are named ${tool.name}. Rename one.`);
    const api = isCodeTool(tool) ? { name: tool.name, env_prefix: "", schemas: tool.schemas } : this.apis.get(tool.api);
    if (api === undefined) throw new TypeError(`${tool.name} belongs to the API ${tool.api}, which the catalog lacks.`);
    const input = "additionalProperties" in tool.input ? tool.input : { ...tool.input, additionalProperties: false };
    this.#entries.set(tool.name, { tool, api, input, builtin, policy: this.policy });
  }

  get(name: string): Entry | undefined {
    return this.#entries.get(name);
  }

  all(): Entry[] {
    return [...this.#entries.values()];
  }
}
