import { attributeOf, type QName, qnameIn, type XmlElement } from "../../../runtime/transports/soap/xml.js";
import { plainText } from "../../model/prose.js";
import { SpecFault } from "../../support/faults.js";
import type { Location } from "../../support/problems.js";

/** An element of a WSDL or a schema, with what it takes from the file around it. */
export class Part {
  constructor(
    readonly element: XmlElement,
    /** The `schema` or `definitions` that it is in. */
    readonly home: { root: XmlElement; ns: string; locate(offset: number): Location },
  ) {}

  get kind(): string {
    return this.element.name;
  }

  get name(): string {
    return this.get("name") ?? "";
  }

  get documentation(): string {
    const notes = [this, ...this.children("annotation")].flatMap((part) => part.children("documentation"));
    return plainText(notes.map(({ element }) => element.text.replace(/^[ \t]+/gm, "")).join("\n"));
  }

  get(attribute: string): string | undefined {
    return attributeOf(this.element, attribute)?.trim();
  }

  children(...kinds: string[]): Part[] {
    return this.element.children.filter(({ name }) => kinds.includes(name)).map((child) => new Part(child, this.home));
  }

  reference(attribute: string): QName | undefined {
    const written = this.get(attribute);
    return written === undefined ? undefined : qnameIn(this.element, written);
  }

  locate(): Location {
    return this.home.locate(this.element.offset);
  }

  fault(message: string): SpecFault {
    return new SpecFault(message, () => this.locate());
  }
}
