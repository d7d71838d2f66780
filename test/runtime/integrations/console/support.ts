import { expect, onTestFinished } from "vitest";
import { BYTES_SCHEMA } from "../../../../runtime/contract/schema/bytes.js";
import { serveConsole } from "../../../../runtime/integrations/console/index.js";
import { integer, object, read, setUp, status, string, write } from "../../support.js";

const permissions = ["shop"];

export const TOOLS = [
  read(
    "look",
    { id: string },
    { permissions, output: object({ total: integer }), retry: { attempts: 2, delay_ms: 1 } },
  ),
  write(
    "refund",
    {
      amount: { ...integer, description: "In cents." },
      note: string,
      receipt: BYTES_SCHEMA,
      card: string,
    },
    { permissions, approval: "confirm", description: "Give money back.", arguments: { card: { sensitive: true } } },
  ),
  write("erase", { id: string }, { permissions, approval: "dual", effect: "destructive" }),
  write("pay", { amount: integer, card: string }, { permissions, arguments: { card: { sensitive: true } } }),
];

export const ROLES = {
  clerk: { permissions },
  lead: { permissions: ["reach:approve"] },
  on_call: { permissions: ["reach:operate"] },
};

const person = (user_id, role, tenant_id = "acme") => ({ user_id, roles: [role], tenant_id });
export const ann = person("ann", "clerk");
export const bob = person("bob", "clerk");
export const [lea, leo] = [person("lea", "lead"), person("leo", "lead")];
export const ops = person("ops", "on_call");
/** Of another tenant, with every role and a name that the first has too. */
export const stranger = { user_id: "ann", roles: Object.keys(ROLES), tenant_id: "other" };

/** A payment of 13 gets no reply. What `look` gives depends on its id. */
export function shop({ url, body }, response) {
  if (`${body}`.includes('"amount":13')) return response.destroy();
  if (url.includes("id=busy")) return status(response, 503);
  if (url.includes("id=odd")) return { total: "7" };
  return url.includes("id=new") ? { total: 7, fee: 1 } : { total: 7 };
}

const ENTITIES = { lt: "<", gt: ">", quot: '"', amp: "&", "#39": "'" };

/** What a page says, on one line. */
const textOf = (html) =>
  html
    .replace(/<\/?(b|a|q|code|time)\b[^>]*>/g, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/&(\w+|#39);/g, (_, name) => ENTITIES[name])
    .replace(/\s+/g, " ");

/** A browser without scripts, which keeps its cookies and follows redirects. */
export function browserAt(home, send = fetch) {
  const jar = new Map();
  async function open(path, { headers, ...init } = {}) {
    const url = new URL(path, `${home}/`);
    const cookie = [...jar.values()].join("; ");
    const response = await send(new Request(url, { ...init, redirect: "manual", headers: { cookie, ...headers } }));
    for (const line of response.headers.getSetCookie()) jar.set(line.split("=")[0], line.split(";")[0]);
    const [html, next] = [await response.text(), response.headers.get("location")];
    if (next) return open(next);
    const links = Array.from(html.matchAll(/<a [^>]*?href="([^"]*)"[^>]*>(.*?)<\/a>/g), ([, href, text]) => ({
      href: href.replaceAll("&amp;", "&"),
      text: textOf(text),
    }));
    const link = (text) => links.find((each) => each.text === text)?.href;
    return { status: response.status, headers: response.headers, url: url.href, html, text: textOf(html), links, link };
  }
  const post = (path, form = {}, headers = { origin: new URL(home).origin }) =>
    open(path, { method: "POST", body: new URLSearchParams(form), headers });
  return { jar, open, post, text: async (path) => (await open(path)).text };
}

/** The tools above with a console, which starts when the first person signs in. */
export async function consoleWorld(options = {}, start = setUp) {
  const world = await start(TOOLS, { policy: { roles: ROLES }, handler: shop, ...options });
  let serving: ReturnType<typeof serveConsole> | undefined;
  const server = () => (serving ??= serveConsole(world.reach, { port: 0 }));
  onTestFinished(async () => (await serving)?.close());
  async function as(...people) {
    const { url, link } = await server();
    const browser = browserAt(url);
    await browser.open(link(...people));
    return browser;
  }
  async function ask(...call) {
    const { error } = await world.invoke(...call);
    expect(error.code).toBe("approval_required");
    return error.approval_id;
  }
  return { ...world, server, as, ask };
}
