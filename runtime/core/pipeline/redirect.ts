import { idOf } from "../../contract/context.js";
import { Stop } from "../../contract/result.js";
import { recentCalls } from "../../store/recent-calls.js";
import { UNSPACED } from "../../util/text.js";
import { accessFor } from "../listing.js";
import type { Entry } from "../registry.js";
import type { Arrival } from "./call.js";

const REMEMBERED_MS = 10 * 60_000;
const UNSPACED_SCRIPT = new RegExp(`[${UNSPACED}]`, "u");

function mentions(message: string, keyword: string): boolean {
  const [text, word] = [message, keyword].map((each) => each.normalize("NFKC").toLowerCase()) as [string, string];
  if (UNSPACED_SCRIPT.test(word)) return text.includes(word);
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const letter = "[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\d]";
  return new RegExp(`(?<!${letter})${literal}(?:e?s|e?d|ing)?(?!${letter})`, "u").test(text);
}

/** Points a model to the better tool, once for each thing that the user says. */
export async function redirectOnce(arrival: Arrival, { tool }: Entry): Promise<void> {
  const { services, registry, context, caller, trail } = arrival;
  const said = context.user_message;
  if (!tool.redirect || !arrival.fromModel || arrival.script || typeof said !== "string") return;
  const { keywords, to } = tool.redirect;
  const keyword = keywords.find((word) => mentions(said, word));
  const better = registry.get(to);
  if (keyword === undefined || !better || !accessFor(services, better, context).allowed) return;

  const occasion = await arrival.store.use(async ({ db, cipher }, signal) => {
    const digest = cipher.digest("redirect", caller, idOf(context.session_id), tool.name, said);
    const earlier = await db.read((sql) => recentCalls(sql, digest, "", Date.now() - REMEMBERED_MS, 1), { signal });
    return earlier.length > 0 ? undefined : digest;
  }, arrival.signal);
  if (occasion === undefined) return;
  trail.rememberAs = occasion;
  const message = `The user said "${keyword}", so ${to} is probably the right tool. If ${tool.name} is meant, call it again.`;
  throw new Stop("redirected", message, { to }).by("redirect");
}
