import type { Evidence } from "./tool.js";

/** What an effect rests on, for a person to read: `GET, name "list"`. */
export function describeEvidence({ protocol, override, ...words }: Evidence = {}): string {
  const parts = [
    override && "set by you",
    protocol,
    ...Object.entries(words).map(([source, text]) => `${source} "${text}"`),
  ];
  return parts.filter(Boolean).join(", ") || "none";
}
