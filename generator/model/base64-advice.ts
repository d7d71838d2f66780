const BASE64 = `(?:standard |url[ -]?safe )?base[ -]?64(?:url)?`;
const ENCODED = `(?:${BASE64}[ -]encoded|encoded (?:in|as|with|using) ${BASE64}(?: format| encoding)?|in ${BASE64}(?: format| encoding)?)`;
const MUST = `(?:(?:must|should|needs? to|has to) be|is|are) (?:${ENCODED}|${BASE64})(?: strings?)?`;

const ADVICE = new RegExp(
  [
    // A sentence that says nothing else, a clause, a bracket, an adjective, and an afterthought.
    String.raw`(?<=^|\. )(?:(?:\w+ ){0,3}${MUST}|${ENCODED})(?:\.(?: |$)|$)`,
    `(?:,|,? (?:which|that|and)) ${MUST}(?=[.,;]|$)`,
    String.raw` ?\((?:${ENCODED}|${BASE64})\)`,
    String.raw`\b${BASE64}[ -]encoded (?=\w)`,
    String.raw`(?<!\b(?:be|is|are)),? ${ENCODED}(?=[.,;]|$)`,
  ].join("|"),
  "gi",
);

/** Says to use base64. A schema's own `{"base64": …}` does not. */
export const mentionsBase64 = (text: string | undefined): boolean => /base[ -]?64(?!")/i.test(text ?? "");

const CORRECTION = "The base64 step is done for you.";

/** For a value that Reach encodes: a model that followed this advice would have it encoded twice. */
export function withoutBase64Advice(description: string): string {
  if (!mentionsBase64(description) || description.endsWith(CORRECTION)) return description;
  const rest = description.replace(ADVICE, "").trim();
  // A sentence that says more than the advice stays, since it may hold a limit or a format.
  return mentionsBase64(rest) ? `${rest.replace(/[^.]$/, "$&.")} ${CORRECTION}` : rest;
}
