import { BlockList, isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import type { Variables } from "../contract/transport.js";
import { hostOf, isLoopback, portOf } from "./addresses.js";

/** As in curl, the lower-case spelling wins. */
const HTTPS_PROXY = ["https_proxy", "HTTPS_PROXY"];
const HTTP_PROXY = ["http_proxy", "HTTP_PROXY"];
const NO_PROXY = ["no_proxy", "NO_PROXY"];
const PROXY_VARIABLES = [...HTTPS_PROXY, ...HTTP_PROXY, ...NO_PROXY];

export interface HttpProxy {
  /** The variable that names it. */
  variable: string;
  /** Without the user name and password, so it may be shown. */
  url: URL;
  /** The value of `Proxy-Authorization`. */
  authorization?: string;
  /** The password, in each form in which it could be quoted. */
  secrets: { values: string[] };
}

/** A proxy could not be used, so nothing reached the upstream. The message holds no password. */
export class ProxyError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly transient = false,
  ) {
    super(message);
  }
}

/** The proxy settings of the environment that Reach was given or, if that has none, of the process. */
export function proxyVariables(env: Variables = process.env): Record<string, string> {
  const source = PROXY_VARIABLES.some((name) => env[name] !== undefined) ? env : process.env;
  return Object.fromEntries(PROXY_VARIABLES.flatMap((name) => (source[name]?.trim() ? [[name, source[name]]] : [])));
}

/** Gives the proxy for an origin, or undefined for a direct connection. It throws a ProxyError. */
export type ChooseProxy = (origin: string) => HttpProxy | undefined;

export function proxyChooser(env?: Variables): ChooseProxy {
  const variables = proxyVariables(env);
  const [https, http, exceptions] = [HTTPS_PROXY, HTTP_PROXY, NO_PROXY].map((names) =>
    names.find((name) => name in variables),
  );
  const exempt = (exceptions && variables[exceptions]?.toLowerCase().match(/[^\s,]+/g)) || [];
  return (origin) => {
    const variable = origin.startsWith("https:") ? https : http;
    if (variable === undefined) return undefined;
    const [host, port] = [hostOf(origin).replace(/\.$/, ""), portOf(origin)];
    if (isLoopback(host) || exempt.some((entry) => covers(entry, host, port))) return undefined;
    return parseProxy(variable, variables[variable] ?? "");
  };
}

/** The passwords in these variables, for keeping them out of what another program prints. */
export function proxySecrets(variables: Variables): string[] {
  return [...HTTPS_PROXY, ...HTTP_PROXY].flatMap((name) => loginOf(variables[name] ?? "")?.secrets ?? []);
}

/** Split by hand, since a password that was not percent-encoded would make a URL parser take part of it for the host. */
function loginOf(address: string): { basic: string; secrets: string[] } | undefined {
  const [, login, user = "", password = ""] = /^\s*(?:\w+:\/\/)?(([^:]*):?(.*))@/.exec(address) ?? [];
  if (!login) return undefined;
  const basic = Buffer.from(`${percentDecode(user)}:${percentDecode(password)}`).toString("base64");
  return { basic, secrets: [...new Set([login, password, percentDecode(password), basic])].filter(Boolean) };
}

function parseProxy(variable: string, address: string): HttpProxy {
  const [, scheme = "http://", rest = ""] = /^(\w+:\/\/)?(?:.*@)?(.*)$/.exec(address.trim()) ?? [];
  if (!/^https?:/i.test(scheme) || !URL.canParse(scheme + rest)) {
    throw new ProxyError("BAD_PROXY", `${variable} must be an http:// or https:// URL, such as http://proxy:3128.`);
  }
  const login = loginOf(address);
  const authorization = login && `Basic ${login.basic}`;
  return { variable, url: new URL(scheme + rest), authorization, secrets: { values: login?.secrets ?? [] } };
}

/** One entry of `NO_PROXY`: `*`, a domain with those below it, an address or a CIDR range. A port may follow. */
function covers(entry: string, host: string, port: number): boolean {
  if (entry === "*") return true;
  const [, name = entry, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== undefined && Number(onlyPort) !== port) return false;
  if (!isIP(host)) return `.${host}`.endsWith(`.${name.replace(/^\*?\.|\.$/g, "")}`);

  const [network = "", bits] = name.split("/");
  const family = isIP(network);
  const width = family === 4 ? 32 : 128;
  if (family !== isIP(host) || (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width))) return false;
  const type = family === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(network, Number(bits ?? width), type);
  return range.check(host, type);
}
