import type { Context as Exchange, Hono } from "hono";
import * as oauth from "oauth4webapi";
import { authorizationUrl } from "../../../auth/oauth2/authorization.js";
import { clientAuthOf } from "../../../auth/oauth2/token-endpoint.js";
import type { Context } from "../../../contract/context.js";
import type { Variables } from "../../../contract/transport.js";
import type { Reach } from "../../../reach.js";
import { clip } from "../../../util/text.js";
import { type SignInOptions, variableIn } from "../auth-options.js";
import { HttpRefusal } from "../refusal.js";
import { type Claims, contextOfClaims, scopesOf } from "./claims.js";
import { SignedCookies } from "./cookies.js";
import type { Issuer } from "./issuer.js";
import { browserRoutes, notice, redirect } from "./pages.js";
import type { Resource } from "./resource.js";

const SESSION = "reach_session";
/** A role that is taken away at the issuer lasts no longer than this. */
const SESSION_SECONDS = 3600;
const ATTEMPT_SECONDS = 600;

/** A sign-in that has begun. It lives in a cookie, so only the browser that began it can finish it. */
interface Attempt {
  nonce: string;
  verifier: string;
  returnTo: string;
}

/** Each tab has its own. */
const attemptCookie = (state: string): string => `reach_signin_${state.replace(/[^\w-]/g, "")}`;

/** The sign-in that `jwt.sign_in` asks for, if it does. */
export function browserSignIn(reach: Reach, issuer: Issuer, resource: Resource | undefined, env: Variables) {
  const settings = issuer.settings.sign_in;
  if (!settings) return undefined;
  if (!resource)
    throw new TypeError("jwt.sign_in needs the server's public URL, for browsers to come back to: --public-url.");
  return new BrowserSignIn(reach, issuer, settings, resource.base, env);
}

/** Signs people in through the issuer's pages (OpenID Connect), and remembers them in a cookie. */
export class BrowserSignIn {
  readonly cookies: SignedCookies;
  /** `GET /signin/callback` and `POST /signin/out`. */
  readonly routes: Hono;
  readonly #client: oauth.Client;
  readonly #clientAuth: oauth.ClientAuth;
  readonly #redirectUri: string;

  /** `base` is the server's public URL. */
  constructor(
    reach: Reach,
    readonly issuer: Issuer,
    private readonly settings: SignInOptions,
    readonly base: string,
    env: Variables,
  ) {
    const { client_id, client_secret_env, client_auth } = settings;
    this.cookies = new SignedCookies(reach, base);
    this.#client = { client_id };
    this.#clientAuth = clientAuthOf(
      { client_auth },
      { client_id, client_secret: client_secret_env && variableIn(env, client_secret_env) },
    );
    this.#redirectUri = `${base}/signin/callback`;
    this.routes = browserRoutes("You are not signed in")
      .get("/signin/callback", (exchange) => this.#finish(exchange))
      .post("/signin/out", (exchange) => {
        this.signOut(exchange);
        return notice(exchange, 200, "Signed out", "You can close this page.");
      });
  }

  /** Who this browser is signed in as, if anybody. */
  visitor(exchange: Exchange): Promise<Context | undefined> {
    return this.cookies.get<Context>(exchange, SESSION);
  }

  signOut(exchange: Exchange): void {
    this.cookies.delete(exchange, SESSION);
  }

  /** Sends the browser to the issuer. It comes back, signed in, to the page that it asked for. */
  async begin(exchange: Exchange): Promise<Response> {
    const { authorization_endpoint } = await this.issuer.metadata();
    if (authorization_endpoint === undefined) throw new HttpRefusal(503, "The token issuer has no page to sign in on.");
    const { pathname, search } = new URL(exchange.req.url);
    const [state, nonce, verifier] = [
      oauth.generateRandomState(),
      oauth.generateRandomNonce(),
      oauth.generateRandomCodeVerifier(),
    ];
    const attempt: Attempt = { nonce, verifier, returnTo: pathname + search };
    await this.cookies.set(exchange, attemptCookie(state), attempt, ATTEMPT_SECONDS);
    const { client_id, scopes, authorization_params } = this.settings;
    const asked = [...new Set(["openid", ...this.issuer.settings.scopes, ...scopes])];
    const request = { client_id, redirect_uri: this.#redirectUri, scopes: asked, state, verifier };
    return redirect(
      exchange,
      await authorizationUrl(new URL(authorization_endpoint), request, { ...authorization_params, nonce }),
    );
  }

  async #finish(exchange: Exchange): Promise<Response> {
    const parameters = new URL(exchange.req.url).searchParams;
    const state = parameters.get("state") ?? "";
    const attempt = await this.cookies.get<Attempt>(exchange, attemptCookie(state));
    if (!attempt)
      throw new HttpRefusal(400, "This sign-in has expired, or began in another browser. Open your link again.");
    this.cookies.delete(exchange, attemptCookie(state));
    const claims = await this.#claimsFor(parameters, state, attempt);
    // The console can call tools, so it is closed to whoever could get no token for that.
    const lacking = this.issuer.settings.scopes.find((scope) => !scopesOf(claims).includes(scope));
    if (lacking !== undefined)
      throw new HttpRefusal(403, `The issuer did not give you the scope ${lacking}. Ask whoever runs Reach for it.`);
    const context = contextOfClaims(claims, this.issuer.settings);
    await this.cookies.set(exchange, SESSION, context, SESSION_SECONDS);
    return redirect(exchange, this.base + attempt.returnTo);
  }

  async #claimsFor(parameters: URLSearchParams, state: string, { nonce, verifier }: Attempt): Promise<Claims> {
    const provider = await this.issuer.metadata();
    const { resource } = this.settings.authorization_params;
    let tokens: oauth.TokenEndpointResponse;
    try {
      const callback = oauth.validateAuthResponse(provider, this.#client, parameters, state);
      const response = await oauth.authorizationCodeGrantRequest(
        provider,
        this.#client,
        this.#clientAuth,
        callback,
        this.#redirectUri,
        verifier,
        {
          additionalParameters: resource === undefined ? {} : { resource },
          [oauth.customFetch]: this.issuer.fetch,
          [oauth.allowInsecureRequests]: true,
        },
      );
      tokens = await oauth.processAuthorizationCodeResponse(provider, this.#client, response, {
        expectedNonce: nonce,
        requireIdToken: true,
      });
    } catch (error) {
      const reason = String(Reflect.get(Object(error), "error") ?? Reflect.get(Object(error), "code") ?? "no answer");
      throw new HttpRefusal(403, `The issuer did not sign you in (${clip(reason, 60)}). Open your link again.`);
    }
    // Many issuers put roles and the tenant only in the access token.
    const access = await this.issuer.verify(tokens.access_token).catch(() => undefined);
    return { ...oauth.getValidatedIdTokenClaims(tokens), scope: tokens.scope, ...access };
  }
}
