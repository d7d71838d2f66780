const ENCODED = "(?:url|uri|percent)[ -]?encoded";
const MUST = `(?:must|should|needs? to) be (?:${ENCODED}|replaced with .?%2F.?)`;
const BARE_SUBJECT = String.raw`it|this|(?:the|this|any) (?:\w+ )?(?:name|value|parameter|path|id|slashes)(?: in the \w+)?`;

const ADVICE = new RegExp(
  [
    // A sentence that says nothing else, a clause, and an adjective.
    String.raw`(?<=^|\. )(?:for example, )?(?:(?:${BARE_SUBJECT}) )?${MUST}\.(?: |$)`,
    String.raw`(?:,|,? (?:which|that|and)) ${MUST}(?=\.|$)`,
    String.raw`(?<=\b(?:or|the) )${ENCODED} (?=path|name)`,
  ].join("|"),
  "gi",
);

/** Reach encodes each value, so a model that followed this advice would have it encoded twice. */
export function withoutEncodingAdvice(description: string): string {
  if (!/encoded/i.test(description) || /double|twice/i.test(description)) return description;
  return description.replace(ADVICE, "").trim();
}
