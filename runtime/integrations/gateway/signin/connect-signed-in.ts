import type { Context as Exchange, Hono } from "hono";
import { CONNECT_PAGE } from "../../../auth/request.js";
import type { Reach } from "../../../reach.js";
import type { Principal } from "../caller.js";
import { HttpRefusal } from "../refusal.js";
import type { BrowserSignIn } from "./browser.js";
import { connectRoutes } from "./connect-routes.js";

// A caller is also an app. Where a claim names it, it is the MCP client, and the browser's sign-in would name Reach.
// So a link carries the app of the token that it was made for, with proof that this issuer vouched for it.

const APP_COOKIE = "reach_connect_app";
const RETURN_COOKIE = "reach_connect_return";
const APP_SECONDS = 900;

const proofOf = (reach: Reach, { base }: BrowserSignIn, app: string) => reach.sign(["connect app", base, app]);

/** Has the calls of a caller who can sign in here link to this server's pages. */
export function withConnectPage(reach: Reach, signIn: BrowserSignIn, principal: Principal): Principal {
  const { app_id, issuer, claims } = signIn.issuer.settings;
  const app = String(principal.context.app_id);
  // Another app's user ids are not the issuer's, so signing in would prove nothing of them.
  if (principal.kind === "key" && app !== (app_id ?? issuer)) return principal;
  const page = async (): Promise<string> => {
    const query = claims?.app_id && new URLSearchParams({ app, proof: await proofOf(reach, signIn, app) });
    return `${signIn.base}/connect${query ? `?${query}` : ""}`;
  };
  return { ...principal, context: { ...principal.context, [CONNECT_PAGE]: page } };
}

/** For a page that begins a connection itself: it is the visitor's own app's, and the browser comes back to `url`. */
export async function connectFromPage({ cookies }: BrowserSignIn, exchange: Exchange, url: string): Promise<void> {
  cookies.delete(exchange, APP_COOKIE);
  await cookies.set(exchange, RETURN_COOKIE, url, APP_SECONDS);
}

/** The pages for connecting an account, for people who prove who they are through the issuer. */
export function signedInConnectRoutes(reach: Reach, signIn: BrowserSignIn): Hono {
  const { base, cookies } = signIn;
  return connectRoutes(reach, {
    base,
    returnTo: (exchange) => cookies.get<string>(exchange, RETURN_COOKIE),
    async visitor(exchange, step) {
      const visitor = await signIn.visitor(exchange);
      if (step === "finish") {
        // Signing in now would carry the provider's code through the issuer's pages and a cookie.
        if (!visitor) throw new HttpRefusal(403, "You are not signed in here. Open your link again.");
        return { ...visitor, app_id: (await cookies.get<string>(exchange, APP_COOKIE)) ?? visitor.app_id };
      }
      if (!visitor) return signIn.begin(exchange);
      const { app = "", proof } = exchange.req.query();
      const app_id = proof === (await proofOf(reach, signIn, app)) ? app : visitor.app_id;
      cookies.delete(exchange, RETURN_COOKIE);
      await cookies.set(exchange, APP_COOKIE, app_id, APP_SECONDS);
      return { ...visitor, app_id };
    },
  });
}
