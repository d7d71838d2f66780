import type { SoapBinding, XmlTypes } from "../../contract/bindings/soap.js";
import { boundedDetails, excerptOf, inDoubt } from "../../contract/failures.js";
import type { Failure, Reply, Secrets } from "../../contract/transport.js";
import { textOf } from "../../net/decode.js";
import type { Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { headerOf } from "../../net/headers.js";
import { MAX_REPLY_VALUES, TOO_MANY_VALUES } from "../../net/values.js";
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

/** An element or an attribute takes about twice the time and memory of a JSON value. */
const MAX_XML_NODES = MAX_REPLY_VALUES / 2;

const TOO_MANY_NODES = {
  ...TOO_MANY_VALUES,
  message: `The reply has more than the limit of ${MAX_XML_NODES} XML elements and attributes.`,
};

/** Counted in the bytes, before any is built. Zero bytes are passed over for the sake of UTF-16. */
function hasTooManyNodes(body: Buffer): boolean {
  if (body.length < MAX_XML_NODES) return false;
  const text = body.toString("latin1");
  const start = /<(?!\0?\/)|=[\s\0]*["']/g;
  let count = 0;
  while (count <= MAX_XML_NODES && start.test(text)) count++;
  return count > MAX_XML_NODES;
}

/** The envelope's body, or why there is none. */
function bodyOf(received: Received): XmlElement | string {
  const text = textOf(received.body, headerOf(received.headers, "content-type") ?? "");
  if (text === undefined) return "It is not XML text.";
  try {
    const root = parseXml(text);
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
  const flaw = received.flaw ?? (hasTooManyNodes(received.body) ? TOO_MANY_NODES : undefined);
  if (flaw) return failureOf({ ...received, flaw }, secrets);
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
