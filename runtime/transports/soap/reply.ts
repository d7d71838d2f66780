import type { SoapBinding, XmlTypes } from "../../contract/bindings/soap.js";
import { boundedDetails, excerptOf, inDoubt } from "../../contract/failures.js";
import type { Failure, Reply, Secrets } from "../../contract/transport.js";
import { decodeBody } from "../../net/decode.js";
import type { Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { headerOf } from "../../net/headers.js";
import { own } from "../../util/json.js";
import { scrubError } from "../../util/scrub.js";
import { clip, messageOf } from "../../util/text.js";
import { Reader } from "./decode.js";
import { ENVELOPES } from "./encode.js";
import { parseXml, qnameIn, type XmlElement } from "./xml.js";

/** The codes that blame the message, which the server therefore did not act on. */
const REFUSED = /^(Client|Sender|VersionMismatch|MustUnderstand|DataEncodingUnknown)(\.|$)/;

const childOf = (parent: XmlElement | undefined, ...names: string[]): XmlElement | undefined =>
  parent?.children.find(({ name }) => names.includes(name));

const isSoap = ({ ns }: XmlElement): boolean => Object.values<string>(ENVELOPES).includes(ns);

/** Where the header names no charset, XML names its own. */
function withCharset(received: Received): Received {
  if (/charset=/i.test(headerOf(received.headers, "content-type") ?? "")) return received;
  const start = received.body.toString("latin1", 0, 200);
  const marked = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" }[start.slice(0, 2)];
  // A declaration that can be read as ASCII is not UTF-16, whatever it says.
  const charset = marked ?? /^<\?xml[^>]*\sencoding\s*=\s*["'](?!utf-16)([\w.:-]+)/i.exec(start)?.[1];
  return charset ? { ...received, headers: { "content-type": `text/xml; charset=${charset}` } } : received;
}

/** The envelope's body, or why there is none. */
function bodyOf(received: Received): XmlElement | string {
  const { data } = decodeBody(withCharset(received), "file");
  if (typeof data !== "string") return "It is not XML text.";
  try {
    const root = parseXml(data);
    return (root.name === "Envelope" && isSoap(root) && childOf(root, "Body")) || "It is no SOAP envelope.";
  } catch (error) {
    return messageOf(error);
  }
}

export function replyOf(
  received: Received,
  { reply: parts = [] }: SoapBinding,
  isRead: boolean,
  types: XmlTypes,
  secrets: Secrets,
): Reply {
  if (received.flaw) return failureOf(received, secrets);
  const status = String(received.status);
  const body = bodyOf(received);
  const reader = new Reader(types);
  const isDeclared = ({ name }: XmlElement): boolean => parts.some((part) => (part.name ?? part.key) === name);
  const elements = typeof body === "string" ? [] : body.children;
  const fault = elements.find((one) => one.name === "Fault" && (isSoap(one) || !isDeclared(one)));
  if (fault) return faultOf(fault, reader, failureOf(received, secrets), secrets);
  if (received.status >= 300) return failureOf(received, secrets);
  const mayBeEmpty = parts.length === 0 || received.status === 202;
  if (received.body.length === 0 && mayBeEmpty) return { ok: true, status, data: null };
  if (typeof body === "string") return inDoubt(status, `The reply cannot be read. ${body}`);
  if (elements.length === 0 && mayBeEmpty) return { ok: true, status, data: null };

  const data = elements.length === 0 ? null : reader.children(elements, { fields: parts });
  const [only, ...others] = parts;
  if (elements.some(isDeclared))
    return { ok: true, status, data: only && others.length === 0 ? own(data ?? {}, only.key) : data };
  const lack = only ? `The reply lacks the element ${only.key}.` : "The operation declares no reply.";
  if (isRead) return { ok: true, status, data, errors: only && [data ? `${lack} This is what it has instead.` : lack] };
  return inDoubt(status, data ? `${lack} It has: ${excerptOf(JSON.stringify(scrubError(data, secrets)))}` : lack);
}

function faultOf(fault: XmlElement, reader: Reader, overHttp: Failure, secrets: Secrets): Failure {
  const codes: string[] = [];
  for (let code = childOf(fault, "faultcode", "Code"); code; code = childOf(code, "Subcode")) {
    const holder = childOf(code, "Value") ?? code;
    codes.push(qnameIn(holder, holder.text).name);
  }
  const status = clip(scrubError(codes.join("."), secrets), 100) || "Fault";
  const reason = childOf(fault, "faultstring") ?? childOf(childOf(fault, "Reason"), "Text");
  const said = excerptOf(scrubError(reason?.text ?? "", secrets));
  const detail = childOf(fault, "detail", "Detail");
  const details = scrubError(detail && reader.value(detail, "any"), secrets) || undefined;
  return {
    ...overHttp,
    status,
    message: `SOAP fault ${status}: ${said || "It gave no reason"}`,
    details: boundedDetails(details),
    applied: REFUSED.test(status) || /^(401|403|429)$/.test(overHttp.status) ? "no" : "maybe",
    // Every fault comes with a 500, even "no such order", so only another status says that the server is down.
    transient: overHttp.transient && overHttp.status !== "500",
  };
}
