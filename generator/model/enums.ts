import { clip } from "../../runtime/util/text.js";
import { asSentence } from "./prose.js";

const MAX_MEANING_LENGTH = 160;
/** A list of countries or error codes explains itself, and would crowd out the other arguments. */
const MAX_EXPLAINED_VALUES = 16;

/** An enum's description, followed by what the spec says of each value. JSON Schema has no other place for that. */
export function describeChoices(description: string, values: readonly { name: string; text: string }[]): string {
  const explained = values.filter(({ text }) => text !== "");
  if (explained.length === 0 || explained.length > MAX_EXPLAINED_VALUES) return description;
  const lines = explained.map(({ name, text }) => `${name}: ${clip(text.replace(/\s+/g, " "), MAX_MEANING_LENGTH)}`);
  return [asSentence(description), ...lines].filter(Boolean).join("\n");
}
