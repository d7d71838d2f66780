import { type Context as Exchange, Hono } from "hono";
import { CONSOLE_PATH, CONSOLE_PORT } from "../../contract/console.js";
import type { Context } from "../../contract/context.js";
import { type Reach, servicesOf } from "../../reach.js";
import { newSecret } from "../../store/local-files.js";
import { type Listening, listen } from "../gateway/listen.js";
import { HttpRefusal } from "../gateway/refusal.js";
import { connectRoutes } from "../gateway/signin/connect-routes.js";
import { SignedCookies } from "../gateway/signin/cookies.js";
import { redirect } from "../gateway/signin/pages.js";
import { consoleApp } from "./app.js";
import { formOf, type Sessions } from "./visit.js";

export interface LocalConsole extends Listening {
  /** A link that signs one browser in, once, as this person. With more people, that browser can switch between them. */
  link(person: Context, ...others: Context[]): string;
}

interface Session {
  people: readonly Context[];
  current: Context;
}

const SESSION_SECONDS = 12 * 3600;
const NEEDS_LINK =
  "Open the link that was printed where the console was started. It works once; press Enter there for another.";

/** Serves the console on this machine alone. Nobody gets in without a link from `link`. */
export async function serveConsole(reach: Reach, { port = CONSOLE_PORT } = {}): Promise<LocalConsole> {
  const app = new Hono();
  const server = await listen(app.fetch, { port, graceMs: 5000 });
  const [base, home] = [server.url, server.url + CONSOLE_PATH];
  servicesOf(reach).consoleUrl = home;

  // Both are in memory, so a link or a cookie is worth nothing once this process has ended.
  const [links, signedIn] = [new Map<string, Session>(), new Map<string, Session>()];
  // Browsers share cookies between the ports of a host.
  const [cookies, cookie] = [new SignedCookies(reach, base), `reach_console_${new URL(base).port}`];
  const idOf = async (exchange: Exchange) => (await cookies.get<string>(exchange, cookie)) ?? "";
  const sessionOf = async (exchange: Exchange) => signedIn.get(await idOf(exchange));
  const refuse = (): never => {
    throw new HttpRefusal(401, NEEDS_LINK);
  };
  const sessions: Sessions = {
    base,
    cookies,
    isByLink: true,
    visitor: async (exchange) => (await sessionOf(exchange))?.current,
    people: async (exchange) => (await sessionOf(exchange))?.people ?? [],
    begin: refuse,
    async signOut(exchange) {
      signedIn.delete(await idOf(exchange));
      cookies.delete(exchange, cookie);
    },
  };

  const open = new Hono()
    .get("/signin", async (exchange) => {
      const token = exchange.req.query("token") ?? "";
      const session = links.get(token);
      // A browser that has used the link may open it again.
      if (session === undefined) return (await sessionOf(exchange)) ? redirect(exchange, `${home}/inbox`) : refuse();
      links.delete(token);
      const id = newSecret();
      signedIn.set(id, session);
      await cookies.set(exchange, cookie, id, SESSION_SECONDS);
      return redirect(exchange, `${home}/inbox`);
    })
    .post("/switch", async (exchange) => {
      const session = (await sessionOf(exchange)) ?? refuse();
      session.current = session.people[Number((await formOf(exchange)).get("person"))] ?? session.current;
      return redirect(exchange, `${home}/inbox`);
    });

  const pages = consoleApp(reach, sessions, open);
  app
    // A web page can point a name of its own at this server.
    .use(async (exchange, next) =>
      exchange.req.header("host") === new URL(base).host ? next() : exchange.text(`Open this page at ${home}`, 403),
    )
    .get("/", (exchange) => redirect(exchange, home))
    .all(`${CONSOLE_PATH}/*`, (exchange) => pages.fetch(exchange.req.raw))
    .route(
      "/",
      connectRoutes(reach, {
        base,
        visitor: async (exchange) => (await sessions.visitor(exchange)) ?? refuse(),
        returnTo: async () => `${home}/connections`,
      }),
    );

  return {
    url: home,
    close: server.close,
    link(person, ...others) {
      const token = newSecret();
      links.set(token, { people: [person, ...others], current: person });
      return `${home}/signin?token=${token}`;
    },
  };
}
