export type Dialect = "postgres" | "sqlite";

export interface Scanned {
  /** With the dialect's numbered parameters, and no final semicolon. */
  text: string;
  /** The name of each parameter, by its number less one. */
  names: string[];
  /** The parameters that are a whole member of an `IN (…)`, where a list would count as one value. */
  members?: string[];
  /** Why it is not one statement with named parameters. */
  fault?: string;
}

const WORD = String.raw`[\w\u0080-\uffff][\w$\u0080-\uffff]*`;
const COMMON = String.raw`--[^\n\r]*|/\*|::|:[A-Za-z_]\w*|['"]`;
/** A word is one token, so that the `$` or `e'` inside one begins nothing. */
const TOKENS: Readonly<Record<Dialect, string>> = {
  postgres: String.raw`${COMMON}|[eE]'|\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$|\$\d+|${WORD}|\S`,
  sqlite: String.raw`--[^\n]*|${COMMON}|[\`[]|\?\d*|[@$]\w+|${WORD}|\S`,
};

/** The position after the string, quoted name or comment that `opening` begins, or -1. Undefined for other tokens. */
function endOf(opening: string, sql: string, from: number, dialect: Dialect): number | undefined {
  const after = (closing: string): number => {
    const found = sql.indexOf(closing, from);
    return found === -1 ? -1 : found + closing.length;
  };
  // A doubled quote reads as one string that ends and another that begins.
  if (/^(['"`]|\$(.*)\$)$/.test(opening)) return after(opening);
  if (dialect === "sqlite") return opening === "[" ? after("]") : opening === "/*" ? after("*/") : undefined;
  if (opening !== "/*" && !/^e'$/i.test(opening)) return undefined;
  const marks = opening === "/*" ? /\/\*|\*\//g : /\\.|''|'/gs;
  marks.lastIndex = from;
  let depth = 1;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    if (mark[0] === "/*") depth++;
    else if ((mark[0] === "*/" || mark[0] === "'") && --depth === 0) return marks.lastIndex;
  }
  return -1;
}

/** Finds the `:name` parameters that lie outside strings, quoted names, comments, casts and array slices. */
export function scanSql(sql: string, dialect: Dialect): Scanned {
  const tokens = new RegExp(TOKENS[dialect], "g");
  const numbers = new Map<string, number>();
  const seen: string[] = [];
  let text = "";
  let [copied, end, brackets] = [0, 0, 0];
  let isOver = false;
  const failed = (fault: string): Scanned => ({ text, names: [], fault });

  for (let match = tokens.exec(sql); match; match = tokens.exec(sql)) {
    const [token] = match;
    const closed = endOf(token, sql, tokens.lastIndex, dialect);
    if (closed === -1) return failed(`The query has a ${token} that is never closed.`);
    if (closed !== undefined) tokens.lastIndex = closed;
    if (token === "/*" || token.startsWith("--")) continue;
    if (token === ";") {
      isOver = true;
      continue;
    }
    if (isOver) return failed("The query has more than one statement. Make each a tool, or join them with WITH.");
    if (end === 0 && /^(begin|start|commit|end|rollback|abort|savepoint|release|prepare)$/i.test(token))
      return failed("Reach runs the query in a transaction of its own, so it cannot begin or end one.");
    end = tokens.lastIndex;
    seen.push(token);
    if (closed !== undefined) continue;
    if (token === "[" || token === "]") brackets += token === "[" ? 1 : -1;
    if (dialect === "postgres" ? /^\$\d/.test(token) : /^(\?|[@$]\w)/.test(token))
      return failed(`The query has the parameter ${token}. Write each as :name.`);
    const isSlice = brackets > 0 && /[\w)\]]/.test(sql.charAt(match.index - 1));
    if (!/^:\w/.test(token) || isSlice) continue;
    const number = numbers.get(token.slice(1)) ?? numbers.size + 1;
    numbers.set(token.slice(1), number);
    text += `${sql.slice(copied, match.index)} ${dialect === "postgres" ? "$" : "?"}${number}`;
    copied = end;
  }
  if (end === 0) return failed("The query is empty.");
  return { text: text + sql.slice(copied, end), names: [...numbers.keys()], members: membersOfIn(seen) };
}

function membersOfIn(tokens: readonly string[]): string[] | undefined {
  const opensList: boolean[] = [];
  const members: string[] = [];
  for (const [index, token] of tokens.entries()) {
    const before = tokens[index - 1]?.toLowerCase() ?? "";
    const beginsMember = before === "in" || (opensList.at(-1) === true && /^([(,]|values|select)$/.test(before));
    if (token === "(" || token === "[") opensList.push(token === "(" && beginsMember);
    else if (token === ")" || token === "]") opensList.pop();
    else if (beginsMember && /^:\w/.test(token) && (before === "in" || /^([),]|::)$/.test(tokens[index + 1] ?? "")))
      members.push(token.slice(1));
  }
  return members.length > 0 ? members : undefined;
}
