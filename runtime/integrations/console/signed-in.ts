import { CONSOLE_PATH } from "../../contract/console.js";
import { type Reach, servicesOf } from "../../reach.js";
import type { BrowserSignIn } from "../gateway/signin/browser.js";
import { connectFromPage } from "../gateway/signin/connect-signed-in.js";
import { consoleApp } from "./app.js";

/** The console of a gateway, for people who sign in through its issuer. */
export function signedInConsole(reach: Reach, signIn: BrowserSignIn) {
  const { base, cookies } = signIn;
  servicesOf(reach).consoleUrl = base + CONSOLE_PATH;
  return consoleApp(reach, {
    base,
    cookies,
    visitor: (exchange) => signIn.visitor(exchange),
    begin: (exchange) => signIn.begin(exchange),
    signOut: (exchange) => signIn.signOut(exchange),
    beforeConnect: (exchange, url) => connectFromPage(signIn, exchange, url),
  });
}
