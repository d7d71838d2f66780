import { createInterface } from "node:readline";
import type { ApprovalRequest } from "../core/operator/approvals.js";
import type { Review } from "../integrations/providers/dispatcher.js";
import { formatRevealed, plain } from "../util/display.js";

/** Standard input, which carries both messages and answers. Ctrl-C cancels, so that a write still gets its record. */
export class Terminal {
  /** False from a question that got no answer until the next message. */
  #isAttended = true;
  readonly #interruption = new AbortController();
  readonly signal: AbortSignal = this.#interruption.signal;
  readonly #reader = createInterface({
    input: process.stdin,
    output: process.stdin.isTTY ? process.stderr : undefined,
  });
  readonly #lines = this.#reader[Symbol.asyncIterator]();
  #isOver = false;
  #unread?: string;

  readonly #interrupt = (): void => {
    this.#interruption.abort();
    this.#reader.close();
  };

  constructor() {
    this.#reader.once("SIGINT", this.#interrupt).once("close", () => {
      this.#isOver = true;
    });
    process.once("SIGINT", this.#interrupt).once("SIGTERM", this.#interrupt);
  }

  async next(): Promise<string | undefined> {
    let line = this.#unread;
    this.#unread = undefined;
    this.#isAttended = true;
    while (line === undefined || line === "") {
      line = await this.#read("> ");
      if (line === undefined) return undefined;
    }
    return line;
  }

  /** A line that is neither yes nor no is the next message, and leaves the question open. */
  async ask(question: string): Promise<boolean | undefined> {
    const answer = await this.#answer(question, false);
    return answer && true;
  }

  /** Shows all that an approval lets through. */
  review({ reason, writes, grantable, ...approval }: ApprovalRequest): Promise<Review> {
    const calls = (writes ?? [approval]).map(({ tool, arguments: args }) => `${tool} ${formatRevealed(args)}`);
    const grant = grantable ? ' With "y 20", 20 further calls of the same tool go through too.' : "";
    const question = `Run ${calls.length > 1 ? "them" : "it"}?${grant}`;
    return this.#answer([plain(reason), ...calls, question].join("\n"), grantable);
  }

  async #answer(question: string, mayGrant: boolean): Promise<Review> {
    if (!this.#isAttended) return undefined;
    console.error(question);
    const line = await this.#read("[y/N] ");
    const times = mayGrant && /^y(?:es)? +(\d{1,3})$/i.exec(line ?? "")?.[1];
    if (times) return { times: Number(times) };
    if (line !== undefined && /^(y|yes|n|no|)$/i.test(line)) return /^y/i.test(line);
    this.#unread = line;
    this.#isAttended = false;
    return undefined;
  }

  async #read(prompt: string): Promise<string | undefined> {
    if (process.stdin.isTTY && !this.#isOver) {
      this.#reader.setPrompt(prompt);
      this.#reader.prompt();
    }
    const { done, value } = await this.#lines.next();
    return done ? undefined : value.trim();
  }

  close(): void {
    process.off("SIGINT", this.#interrupt).off("SIGTERM", this.#interrupt);
    this.#reader.close();
  }
}
