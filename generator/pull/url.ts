import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { SPEC_FILE } from "../support/source/kinds.js";
import { digest } from "../support/util.js";
import { type Access, NotFound, shown } from "./access.js";
import { checkSize, commonFolder, Fetched, PullError } from "./fetched.js";
import { referencesIn, withReferences } from "./references.js";
import { withImports, XML_FILE, xmlExtension } from "./xml.js";

const AT_ONCE = 8;

interface Download {
  /** Its place below the origin. */
  path: string;
  content: Buffer;
  /** What each reference in it leads to. */
  links: Map<string, string>;
}

/** Spec formats are told apart by extension first, and many URLs have none. */
function withExtension(path: string, query: string, content: Buffer): string {
  const xml = xmlExtension(content);
  if (xml) {
    // `service?wsdl` and `service?xsd=1` are two files. Any other query may hold a key, so it is not spelled out.
    const part =
      /^\?(wsdl|xsd)=([\w.-]{1,60})$/i.exec(query)?.[2] ??
      (/^(\?(single)?wsdl)?$/i.test(query) ? "" : digest(query, 8));
    const stem = path.replace(/\/$/, "/service").replace(XML_FILE, "");
    return `${stem}${part && `-${part.replace(XML_FILE, "")}`}.${xml}`;
  }
  if (SPEC_FILE.test(path)) return path;
  return `${path.endsWith("/") ? `${path}openapi` : path}.${textExtension(content.toString())}`;
}

function textExtension(text: string): string {
  if (/^\s*[[{]/.test(text)) return "json";
  const isOpenApi = /^["']?(openapi|swagger)["']?\s*:/m.test(text);
  return !isOpenApi && /^(type|schema)\b[^:\n]*\{/m.test(text) ? "graphql" : "yaml";
}

/** A spec and the files that it refers to, which must be on its origin. */
export async function fetchUrl(source: URL, access: Access, tokenEnv?: string): Promise<Fetched> {
  const pass = await access.pass(source, tokenEnv);
  const downloads = new Map<string, Download>();
  const wanted = new Map([[source.pathname, { url: source, isNeeded: true }]]);
  const missing = new Map<string, NotFound>();
  let bytes = 0;

  const download = async (key: string, url: URL): Promise<void> => {
    const content = await access.fetch(url, pass).catch((error: unknown) => {
      if (!(error instanceof NotFound)) throw error;
      missing.set(key, error);
    });
    if (!content) return;
    // Reach does not look into hidden folders, such as `.well-known`.
    const path = withExtension(percentDecode(url.pathname).replaceAll("/.", "/_"), url.search, content);
    const links = new Map<string, string>();
    downloads.set(key, { path, content, links });
    for (const [address, isNeeded] of referencesIn(path, content)) {
      const target = URL.canParse(address, url.href) ? new URL(address, url) : undefined;
      if (target?.origin !== source.origin) {
        if (isNeeded) throw new PullError(`${shown(url)} refers to "${address}", which is not on ${source.origin}.`);
        continue;
      }
      const isApart = XML_FILE.test(path) && target.href !== source.href;
      const targetKey = isApart ? `${target.pathname}?${target.search}` : target.pathname;
      links.set(address, targetKey);
      const known = wanted.get(targetKey);
      wanted.set(targetKey, { url: known?.url ?? target, isNeeded: isNeeded || known?.isNeeded === true });
    }
    bytes += content.length;
    checkSize(wanted.size, bytes);
  };
  for (let done = 0; done < wanted.size; ) {
    const batch = [...wanted].slice(done, done + AT_ONCE);
    done += batch.length;
    await Promise.all(batch.map(([key, { url }]) => download(key, url)));
  }
  for (const [path, error] of missing) if (wanted.get(path)?.isNeeded) throw error;
  return layOut(downloads);
}

/** Keeps the files' places below their common folder, and makes every reference between them a relative path. */
function layOut(downloads: ReadonlyMap<string, Download>): Fetched {
  const skip = commonFolder([...downloads.values()].map(({ path }) => path));
  const fetched = new Fetched();
  for (const { path, content, links } of downloads.values()) {
    const moved = [...links].flatMap(([address, key]) => {
      const target = downloads.get(key)?.path;
      const local = target && posix.relative(posix.dirname(path), target);
      return local && local !== posix.normalize(percentDecode(address)) ? [[address, encodeURI(local)] as const] : [];
    });
    fetched.add(path.slice(skip), (XML_FILE.test(path) ? withImports : withReferences)(content, new Map(moved)));
  }
  return fetched;
}
