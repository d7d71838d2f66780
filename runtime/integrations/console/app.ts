import { hash } from "node:crypto";
import { type Context as Exchange, Hono } from "hono";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { CONSOLE_PATH } from "../../contract/console.js";
import { actorOf } from "../../core/operator/actor.js";
import { type Reach, servicesOf } from "../../reach.js";
import { StoreError } from "../../store/database.js";
import { HttpRefusal } from "../gateway/refusal.js";
import { redirect } from "../gateway/signin/pages.js";
import { ICON } from "./assets/icons.js";
import { SCRIPT } from "./assets/script.js";
import { STYLE } from "./assets/style.js";
import { callRoutes } from "./calls/routes.js";
import { connectionRoutes } from "./connections.js";
import { doubtRoutes } from "./doubts.js";
import { inboxRoutes } from "./inbox/routes.js";
import { overviewRoutes } from "./overview/routes.js";
import { toolRoutes } from "./tools/routes.js";
import { messagePage } from "./view/layout.js";
import { type Env, POLL_HEADER, type Sessions } from "./visit.js";

const ASSETS = [
  ["style.css", "text/css", STYLE],
  ["script.js", "text/javascript", SCRIPT],
  ["icon.svg", "image/svg+xml", ICON],
] as const;

const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    styleSrc: ["'self'"],
    scriptSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'self'"],
    frameAncestors: ["'none'"],
    // Browsers also apply this to the redirect that leads to a provider.
    formAction: [({ req }) => (req.path.endsWith("/connections") ? "*" : "'self'")],
  },
  xFrameOptions: "DENY",
  // With no-referrer, a browser would post its forms with the origin null.
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
});

const FORM_TYPE = /^application\/x-www-form-urlencoded\b/i;

const TITLES: Readonly<Record<number, string>> = {
  401: "You are not signed in",
  403: "You may not do this",
  404: "There is nothing here",
  500: "Something went wrong",
  503: "This is not available right now",
};

/** The console's pages under /console. `openRoutes` adds those that need no sign-in. */
export function consoleApp(reach: Reach, sessions: Sessions, openRoutes?: Hono): Hono<Env> {
  const services = servicesOf(reach);
  const home = `${sessions.base}${CONSOLE_PATH}/`;
  const signInAction = sessions.isByLink ? undefined : "Sign in";
  const app = new Hono<Env>({ strict: false }).basePath(CONSOLE_PATH);

  app.use(HEADERS, csrf({ origin: new URL(home).origin }), async (exchange, next) => {
    // The origin is checked only for the types that a form can send.
    if (exchange.req.method === "POST" && !FORM_TYPE.test(exchange.req.header("content-type") ?? ""))
      throw new HttpRefusal(400, "This was not sent by one of the console's forms. Go back, and try again.");
    await next();
    if (!exchange.res.headers.has("cache-control")) exchange.header("cache-control", "no-store");
  });
  for (const [name, type, text] of ASSETS) {
    const headers = {
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "no-cache",
      etag: `"${hash("sha1", text)}"`,
    };
    app.get(`/${name}`, (exchange) =>
      exchange.req.header("if-none-match") === headers.etag
        ? exchange.body(null, 304, headers)
        : exchange.body(text, 200, headers),
    );
  }
  if (openRoutes) app.route("/", openRoutes);
  app.post("/signout", async (exchange) => {
    await sessions.signOut(exchange);
    return messagePage(exchange, home, {
      status: 200,
      title: "Signed out",
      text: "You can close this page.",
      action: signInAction,
    });
  });

  app.use(async (exchange, next) => {
    const context = await sessions.visitor(exchange);
    if (context === undefined) return signIn(exchange);
    const actor = actorOf(services.registry.policy, context);
    if (actor.fault) throw new HttpRefusal(403, actor.fault);
    exchange.set("visit", { reach, services, sessions, home, context, actor });
    return next();
  });
  app.get("/", (exchange) => redirect(exchange, `${home}inbox`));
  for (const routes of [inboxRoutes, doubtRoutes, callRoutes, overviewRoutes(services), toolRoutes, connectionRoutes])
    app.route("/", routes);
  app.all("*", () => {
    throw new HttpRefusal(404, "The console has no such page. Check that the link is whole.");
  });

  function signIn(exchange: Exchange): Promise<Response> {
    if (exchange.req.method === "GET" && !exchange.req.header(POLL_HEADER)) return sessions.begin(exchange);
    throw new HttpRefusal(401, "Your sign-in has ended, so nothing was done. Sign in again, and repeat it.");
  }

  return app.onError((error, exchange) => {
    const { status, message } = refusalOf(error);
    if (!(error instanceof HttpRefusal || error instanceof HTTPException)) services.report(error);
    const action = status === 401 ? signInAction : "Go to the inbox";
    return messagePage(exchange, home, { status, title: TITLES[status] ?? "That did not work", text: message, action });
  });
}

function refusalOf(error: Error): HttpRefusal {
  if (error instanceof HttpRefusal) return error;
  if (error instanceof HTTPException)
    return new HttpRefusal(403, "This form came from another site, so nothing was done.");
  if (error instanceof StoreError)
    return new HttpRefusal(
      503,
      "Reach cannot use its store. Try again in a minute. If it lasts, the server's log says why.",
    );
  return new HttpRefusal(500, "This page failed inside Reach. The server's log says why.");
}
