import { type HttpBinding, RESULT_HEADERS } from "../../contract/bindings/http.js";
import type { Answer, Secrets } from "../../contract/transport.js";
import type { Received } from "../../net/exchange.js";
import { own } from "../../util/json.js";
import { scrub } from "../../util/scrub.js";
import { clip } from "../../util/text.js";

const MAX_HEADER_LENGTH = 8192;

const UNFINISHED =
  "The upstream accepted the request (202) and has not finished it. Do not send it again or report it as done: check on it first.";

/** What a reply says outside its body, or undefined if that is nothing. */
export function besideData({ status, headers }: Received, binding: HttpBinding, secrets: Secrets): Answer["beside"] {
  const found = (binding.result_headers ?? RESULT_HEADERS).flatMap((name) => {
    const value = own(headers, name);
    return value === undefined ? [] : [[name, clip(scrub([value].flat().join(", "), secrets), MAX_HEADER_LENGTH)]];
  });
  const beside = {
    ...(found.length > 0 && { headers: Object.fromEntries(found) }),
    ...(binding.accept_status?.includes(status) && { status: String(status) }),
    ...(status === 202 && { unfinished: UNFINISHED }),
  };
  return Object.keys(beside).length > 0 ? beside : undefined;
}
