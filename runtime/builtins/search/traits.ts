import type { Tool } from "../../contract/index.js";
import { type Act, actOf, VERBS } from "./acts.js";
import { summaryOf } from "./profile.js";
import { type Terms, wordsOf } from "./terms.js";

/** What a tool does and to what, as far as its name and route tell. */
export interface Traits {
  act: Act;
  /** The terms of its name, without those that only say the act or whose things they are. */
  subject: readonly string[];
  /** It is about the caller's own account or things. */
  isPersonal: boolean;
  /** It gives several things. */
  isList: boolean;
  /** How many things its route names on the way. */
  depth: number;
}

/** `/user/keys` is the caller's, and `/user/{id}/keys` is anybody's. */
const PERSONAL_ROUTE =
  /[/.]@?(?:me|self|viewer|myself|whoami|current_?user)(?:$|\/)|^\w+ (?:\/api)?(?:\/v\d+)?\/user(?:$|\/(?!\{))/i;
/** The route of the caller's own account. */
export const OWN_ACCOUNT = /^(?:\w+ (?:\/api)?(?:\/v\d+)?(?:\/users?)?\/|Query\.)@?(?:me|viewer|myself|whoami)$/;
const PERSONAL_NAME = /(?:^|_)(?:my|me|self|viewer|whoami|current_user|authenticated)(?:_|$)/;
const PERSONAL_TEXT = /\b(?:current|currently \w+|authenticated|logged.in|signed.in|calling) user\b|当前用户/i;
const FILLER = /^(?:self|viewer|whoami|authenticated|v\d+)$/;

export function traitsOf(tool: Tool, terms: Terms): Traits {
  const words = wordsOf(tool.name);
  const isPersonal =
    PERSONAL_ROUTE.test(tool.operation) || PERSONAL_NAME.test(tool.name) || PERSONAL_TEXT.test(summaryOf(tool));
  const telling = words.filter(
    (word, at) =>
      !(at === 0 && (VERBS.get(word)?.isPlain || word === "post")) &&
      !(isPersonal && (FILLER.test(word) || word === "current" || word === "user")),
  );
  const subject = [...new Set(terms(telling.join(" ")))];
  return {
    act: actOf(tool, words),
    subject: OWN_ACCOUNT.test(tool.operation) || (isPersonal && subject.length === 0) ? terms("user") : subject,
    isPersonal,
    isList: tool.effect === "read" && (/^(?:list|search)$/.test(words[0] ?? "") || /[^su]s$/.test(tool.operation)),
    depth: tool.operation.split("/").filter((part, at) => at > 0 && !/^\{|^(?:api|v\d+)$/.test(part)).length,
  };
}
