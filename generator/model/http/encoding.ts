import type { Encoding, ParameterStyle } from "../../../runtime/contract/bindings/http.js";
import { flag, type Raw } from "../../support/source/raw.js";
import { defined } from "../../support/util.js";

const STYLES: readonly ParameterStyle[] = [
  "simple",
  "label",
  "matrix",
  "form",
  "cookie",
  "spaceDelimited",
  "pipeDelimited",
  "tabDelimited",
  "deepObject",
];

/** The `style`, `explode` and `allowReserved` of a parameter or a form field, as far as they are given. */
export function readEncoding(raw: Raw): Encoding {
  return defined({
    style: STYLES.find((style) => style === raw.style),
    explode: flag(raw.explode),
    allow_reserved: flag(raw.allowReserved) || undefined,
  });
}
