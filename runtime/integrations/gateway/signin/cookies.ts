import { timingSafeEqual } from "node:crypto";
import type { Context as Exchange } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Reach } from "../../../reach.js";
import { HttpRefusal } from "../refusal.js";

/** Browsers drop a longer cookie without a word. */
const MAX_LENGTH = 3900;

/** Cookies that hold JSON, signed with the store's key, so that every replica can read them and nobody can make one. */
export class SignedCookies {
  readonly #options;

  /** `base` is the server's public URL. A cookie is good for that server alone. */
  constructor(
    private readonly reach: Reach,
    private readonly base: string,
  ) {
    // With the prefix __Host-, a neighbouring domain cannot plant a session of its own.
    const secure = base.startsWith("https:") ? ({ secure: true, prefix: "host" } as const) : undefined;
    this.#options = { path: "/", httpOnly: true, sameSite: "Lax", ...secure } as const;
  }

  async set(exchange: Exchange, name: string, value: unknown, seconds: number): Promise<void> {
    const text = Buffer.from(JSON.stringify({ value, until: Date.now() + seconds * 1000 })).toString("base64url");
    if (text.length > MAX_LENGTH)
      throw new HttpRefusal(400, "There is too much to keep in a cookie: too many roles, or too long a link.");
    setCookie(exchange, name, await this.#signed(name, text), { ...this.#options, maxAge: seconds });
  }

  async get<T>(exchange: Exchange, name: string): Promise<T | undefined> {
    const cookie = getCookie(exchange, name, this.#options.prefix);
    if (cookie === undefined) return undefined;
    const [text = ""] = cookie.split(".");
    const [given, expected] = [Buffer.from(cookie), Buffer.from(await this.#signed(name, text))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    const { value, until } = JSON.parse(Buffer.from(text, "base64url").toString()) as { value: T; until: number };
    return Date.now() < until ? value : undefined;
  }

  delete(exchange: Exchange, name: string): void {
    deleteCookie(exchange, name, this.#options);
  }

  async #signed(name: string, text: string): Promise<string> {
    return `${text}.${await this.reach.sign(["cookie", this.base, name, text])}`;
  }
}
