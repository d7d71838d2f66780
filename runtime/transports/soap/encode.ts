import type { SoapBinding, XmlTypes } from "../../contract/bindings/soap.js";
import type { Request } from "../../contract/transport.js";
import { XML_DECLARATION, XmlWriter } from "../../net/encoding/xml.js";
import { own } from "../../util/json.js";

export const ENVELOPES = {
  "1.1": "http://schemas.xmlsoap.org/soap/envelope/",
  "1.2": "http://www.w3.org/2003/05/soap-envelope",
} as const;

/** Throws a Refusal. */
export function encodeEnvelope(binding: SoapBinding, types: XmlTypes, args: Request["args"]): string {
  const { headers = [], body, renamed } = binding;
  const writer = new XmlWriter(types);
  const given = Object.entries(args);
  const isHeader = ([name]: [string, unknown]): boolean => headers.some(({ key }) => key === name);
  const fields = Object.fromEntries(
    given.filter((entry) => !isHeader(entry)).map(([name, value]) => [own(renamed, name) ?? name, value]),
  );
  const [wrapper] = binding.wrapped ? body : [];
  const payload = wrapper ? writer.element(wrapper, fields, []) : writer.content({ fields: body }, fields, []).inner;
  const header = writer.content({ fields: headers }, Object.fromEntries(given.filter(isHeader)), []).inner;
  return (
    `${XML_DECLARATION}<soap:Envelope xmlns:soap="${ENVELOPES[binding.version]}"${writer.namespaces}>` +
    `${header && `<soap:Header>${header}</soap:Header>`}<soap:Body>${payload}</soap:Body></soap:Envelope>`
  );
}
