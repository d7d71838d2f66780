import type { Context as Exchange } from "hono";
import type { Context } from "../../contract/context.js";
import { type Actor, OPERATE } from "../../core/operator/actor.js";
import type { Services } from "../../core/services.js";
import type { Reach } from "../../reach.js";
import { readBody } from "../gateway/body.js";
import { HttpRefusal } from "../gateway/refusal.js";
import type { SignedCookies } from "../gateway/signin/cookies.js";
import { redirect } from "../gateway/signin/pages.js";

/** How people sign in: with a link on loopback, or through an issuer. */
export interface Sessions {
  /** The server's URL, as browsers know it. */
  base: string;
  cookies: SignedCookies;
  /** A browser cannot sign in by itself. */
  isByLink?: boolean;
  visitor(exchange: Exchange): Promise<Context | undefined>;
  /** The response that has the browser sign in. Throws an HttpRefusal where only a link can. */
  begin(exchange: Exchange): Promise<Response>;
  signOut(exchange: Exchange): Promise<void> | void;
  /** Called before the browser leaves for a provider, from which it is to come back to `url`. */
  beforeConnect?(exchange: Exchange, url: string): Promise<void>;
  /** Everybody whom this browser may sign in as, where that is more than one. */
  people?(exchange: Exchange): Promise<readonly Context[]>;
}

/** One request of a person who has signed in. */
export interface Visit {
  reach: Reach;
  services: Services;
  sessions: Sessions;
  /** The console's URL, with a final slash. Links are relative to it. */
  home: string;
  context: Context;
  actor: Actor;
}

export interface Env {
  Variables: { visit: Visit };
}

export type Request = Exchange<Env>;

/** What the last action came to, shown once on the next page. */
export interface Flash {
  tone: "good" | "bad";
  text: string;
}

export const FLASH_COOKIE = "reach_flash";
/** The header by which an open page asks for news. */
export const POLL_HEADER = "reach-poll";
const MAX_FORM_BYTES = 2 ** 20;

/** Unlike `reach.auditFor`, this makes no exception where there are no roles: no host has checked this visitor. */
export function operatorIn({ var: { visit } }: Request): Visit {
  if (visit.actor.mayOperate) return visit;
  throw new HttpRefusal(403, `This takes a role with the permission ${OPERATE}. Ask whoever runs Reach for one.`);
}

export async function formOf({ req }: Exchange): Promise<URLSearchParams> {
  return new URLSearchParams(new TextDecoder().decode(await readBody(req.raw, MAX_FORM_BYTES)));
}

/** The visitor's own tenant, unless they reach all and have named one. */
export function tenantIn(request: Request): string | null | undefined {
  const { tenant } = request.var.visit.actor;
  return tenant === undefined ? request.req.query("tenant")?.trim() || undefined : tenant;
}

/** How many items come before this page. */
export const skipIn = (request: Request): number => Number(/^\d{1,9}$/.exec(request.req.query("skip") ?? "") ?? 0);

/** Ends an action, so that a reload does not repeat it. */
export async function goTo(request: Request, path: string, flash: Flash): Promise<Response> {
  const { sessions, home } = request.var.visit;
  await sessions.cookies.set(request, FLASH_COOKIE, flash, 60);
  return redirect(request, home + path);
}

/** A relative link. Values that are missing or empty are left out. */
export function linkTo(path: string, query: Readonly<Record<string, string | number | undefined>>): string {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value ? [[name, `${value}`]] : [],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
