import { createInterface } from "node:readline";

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
    if (!this.#isAttended) return undefined;
    console.error(question);
    const line = await this.#read("[y/N] ");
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
