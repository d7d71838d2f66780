import { own } from "../../../runtime/util/json.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import type { RawOperation, RawPathItem, RawServer } from "../../model/http/document.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { list, record, text } from "../../support/source/raw.js";
import { originOf } from "../origins.js";
import type { NamedUrl, ReadContext } from "../reader.js";
import { upgradeServers } from "./swagger2.js";

/** Where a spec sends its requests: the first server of each list, with its variables filled in. */
export class Servers {
  readonly baseUrl?: NamedUrl;
  readonly basePath?: string;
  readonly #variables = new Set<string>();

  constructor(
    private readonly spec: Spec,
    private readonly context: ReadContext,
  ) {
    const { root } = spec;
    const servers = spec.version === "2.0" ? upgradeServers(root) : list(root.servers);
    const url = this.#firstUrl(servers) ?? "";
    if (URL.canParse(url))
      this.baseUrl = { url, locate: () => spec.locate(root, spec.version === "2.0" ? "host" : "servers") };
    else this.basePath = url || undefined;
  }

  /** The server of an operation or its path item, where it is not the API's. */
  own(...owners: (RawOperation | RawPathItem)[]): NamedUrl | undefined {
    const owner = owners.find((candidate) => list(candidate.servers).length > 0);
    const url = owner && this.#firstUrl(list(owner.servers));
    if (!url || url === (this.baseUrl?.url ?? this.basePath)) return undefined;

    // Whoever points an API at a test system does not want some of its calls to reach the real one.
    const { base_url, origins = [] } = this.context.overrides;
    const isMoved = base_url !== undefined && originOf(base_url) !== originOf(this.baseUrl?.url);
    const isTrusted = [base_url, ...origins].some((trusted) => originOf(trusted) === originOf(url));
    if (isMoved && URL.canParse(url) && !isTrusted) return undefined;
    return { url, locate: () => this.spec.locate(owner, "servers") };
  }

  /** Call once every operation has been read. */
  checkVariables(): void {
    for (const name of Object.keys(this.context.overrides.variables ?? {})) {
      if (this.#variables.has(name)) continue;
      this.context.stale(
        ["variables", name],
        `No server has a variable "${name}".${didYouMean(name, this.#variables)}`,
      );
    }
  }

  #firstUrl(servers: readonly unknown[]): string | undefined {
    const urls = servers.slice(0, 10).map((server) => this.#urlOf(record(server)));
    const secure = urls[0]?.replace(/^http:/, "https:");
    return urls.includes(secure) ? secure : urls[0];
  }

  /** An absolute URL, or a path where the spec does not give the whole address. */
  #urlOf(server: RawServer): string | undefined {
    const filled = text(server.url)?.replace(/\{([^{}]+)\}/g, (placeholder, name: string) => {
      this.#variables.add(name);
      const variable = record(own(record(server.variables), name));
      return text(own(this.context.overrides.variables, name) ?? variable.default) ?? placeholder;
    });
    if (filled === undefined) return undefined;
    const address = filled
      .replace(/\p{Cc}/gu, "")
      .trim()
      .replace(/^\/\/|^(?=[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?(\/|$))/i, "https://");
    if (/^https?:\/\/[^{}]+$/i.test(address) && URL.canParse(address)) {
      const { origin, pathname, search } = new URL(address);
      return origin + pathname.replace(/\/+$/, "") + search;
    }
    const path = address.replace(/^[^/]*:\/\/[^/]*|^\{[^{}]*\}|^\.(?=\/|$)/, "").replace(/\/+$/, "");
    return path === "" || path.includes("{") ? "" : `/${path}`.replace(/^[/\\]+/, "/");
  }
}
