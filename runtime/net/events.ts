import { createParser, type ParserCallbacks } from "eventsource-parser";

export interface EventReader {
  write(bytes: Uint8Array): void;
  /** For a stream that ended well: its last event counts even without the blank line after it. */
  end(): void;
}

/** The parser's search for line ends slows down in a long text that mixes them. */
const PART_BYTES = 16_384;

/** Reads server-sent events as their bytes arrive. What a callback throws passes through. */
export function eventReader(callbacks: Pick<ParserCallbacks, "onEvent" | "onRetry">): EventReader {
  const parser = createParser(callbacks);
  const decoder = new TextDecoder();
  return {
    write(bytes) {
      for (let start = 0; start < bytes.length; start += PART_BYTES) {
        parser.feed(decoder.decode(bytes.subarray(start, start + PART_BYTES), { stream: true }));
      }
    },
    end: () => parser.feed(`${decoder.decode()}\n\n`),
  };
}
