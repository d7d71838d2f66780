import type { SoapBinding } from "../../contract/bindings/soap.js";
import { Refusal, type Transport, type TransportOptions } from "../../contract/transport.js";
import { baseUrlOf } from "../../net/base-url.js";
import { createHttpClient } from "../../net/client.js";
import { postTo } from "../../net/post.js";
import { encodeEnvelope } from "./encode.js";
import { replyOf } from "./reply.js";

function headersOf({ version, action }: SoapBinding): [string, string][] {
  if (version === "1.2")
    return [["content-type", `application/soap+xml; charset=utf-8${action && `; action="${action}"`}`]];
  return [
    ["content-type", "text/xml; charset=utf-8"],
    ["soapaction", `"${action}"`],
  ];
}

export function createSoapTransport(options: TransportOptions): Transport {
  const client = createHttpClient(options);
  return {
    keepsSpelling: true,
    prepare({ tool, api, args, url }) {
      const { binding } = tool;
      if (binding.protocol !== "soap") throw new Refusal("misconfigured", `${tool.name} is not a SOAP tool.`);
      const types = api.protocols?.soap?.xml_types ?? {};
      const endpoint = baseUrlOf(api, url, binding.server);
      const outgoing = postTo(
        endpoint,
        { api, tool },
        client,
        headersOf(binding),
        encodeEnvelope(binding, types, args),
      );

      return async (attempt) => {
        const received = await client.send(outgoing, attempt);
        return "ok" in received ? received : replyOf(received, binding, tool.effect === "read", types, attempt.secrets);
      };
    },
    close: client.close,
  };
}
