import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import soap from "soap";
import { expect, onTestFinished, test } from "vitest";
import { compareCatalogs } from "../../../generator/drift/catalogs.js";
import { drift } from "../../generator/drift/support.js";
import { built, connected, project, repository, typeErrors } from "../../helpers/project.js";
import { HOSTILE, live } from "./support.js";

const [WSDL, XSD] = ["orders.wsdl", "common.xsd"].map((file) =>
  readFileSync(repository(`test/fixtures/soap/${file}`), "utf8"),
);
const specs = (wsdl = WSDL, xsd = XSD) => ({ "orders.wsdl": wsdl, "common.xsd": xsd });
const envelope = (body) =>
  `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>${body}</s:Body></s:Envelope>`;
const xml = (response, text, status = 200) => response.writeHead(status, { "content-type": "text/xml" }).end(text);
const echo = ({ body }, response) => xml(response, String(body).replace(/:PlaceOrder\b/g, ":PlaceOrderResponse"));

test.each(["1.1", "1.2"])("SOAP %s against the soap package's server", async (version) => {
  const wsdl = version === "1.1" ? WSDL : WSDL.replace("wsdl/soap/", "wsdl/soap12/");
  const received = [];
  const fault = (who) =>
    version === "1.1"
      ? { faultcode: `soap:${who[0]}`, faultstring: "No luck", detail: { why: "stock" }, statusCode: 500 }
      : { Code: { Value: `soap:${who[1]}` }, Reason: { Text: "No luck" }, Detail: { why: "stock" }, statusCode: 500 };
  const PlaceOrder = (order, _, headers) => {
    received.push({ ...order, ...headers });
    if (order.note === "refuse") throw { Fault: fault(["Client", "Sender"]) };
    if (order.note === "break") throw { Fault: fault(["Server", "Receiver"]) };
    return { attributes: { urgent: true }, id: "9007199254740993", note: order.note, line: [{ sku: "007" }] };
  };
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const uri = join(repository("test/fixtures/soap"), "orders.wsdl");
  const services = { OrderService: { OrdersPort: { PlaceOrder } } };
  await new Promise((callback) =>
    soap.listen(server, { path: "/soap", services, xml: wsdl, uri, forceSoap12Headers: version === "1.2", callback }),
  );
  const urls = { orders: `http://127.0.0.1:${server.address().port}/soap` };
  const { data, error } = await live(specs(wsdl), { urls });

  for (const note of HOSTILE) {
    const order = await data("place_order", { line: [{ sku: note }], note, id: 1, Session: "s1" });
    expect(order).toEqual({ urgent: true, id: "9007199254740993", note, line: [{ sku: "007" }] });
    expect(received.at(-1)).toMatchObject({ note, line: [{ sku: note }], Session: "s1" });
  }
  expect(await error("place_order", { id: 1, note: "refuse" })).toMatchObject({
    code: "upstream_error",
    message: `SOAP fault ${version === "1.1" ? "Client" : "Sender"}: No luck.`,
    details: { why: "stock" },
  });
  expect((await error("place_order", { id: 1, note: "break" })).code).toBe("outcome_unknown");
  expect(received).toHaveLength(HOSTILE.length + 2);
});

test("a request has its schema's order, namespaces, attributes, nil and types, and reads back the same", async () => {
  const { sent, invoke, tool } = await connected(specs(), { handler: echo });
  const line = [{ photo: { base64: "AP8=" }, price: { currency: 'a"\n', value: 1e-7 }, sku: " <a>\r\n" }];
  const payment = { last4: "0042", day: "2030-01-31", xsi_type: "Card" };
  const request = await sent("place_order", { payment, line, urgent: false, note: null, id: "9007199254740993" });
  expect(request.headers).toMatchObject({
    soapaction: '"urn:orders/PlaceOrder"',
    "content-type": "text/xml; charset=utf-8",
  });
  expect(request.text).toBe(
    '<?xml version="1.0" encoding="utf-8"?><soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/" ' +
      'xmlns:n1="urn:orders" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:n3="urn:common"><soap:Body>' +
      '<n1:PlaceOrder urgent="false"><n1:id>9007199254740993</n1:id><n1:note xsi:nil="true"/>' +
      '<n1:line><sku> &lt;a&gt;&#13;\n</sku><price currency="a&quot;&#10;">0.0000001</price><photo>AP8=</photo></n1:line>' +
      '<n1:payment xsi:type="n3:Card"><day>2030-01-31</day><last4>0042</last4></n1:payment>' +
      "</n1:PlaceOrder></soap:Body></soap:Envelope>",
  );
  const items = [{ share: 0.5 }, { share: 0.25, memo: "m" }, { share: 0.25 }];
  const order = {
    id: 2,
    note: "",
    line: [{ ...line[0], price: { currency: "EUR", value: "0.1" } }],
    payment: { xsi_type: "Instalments", day: "2030-01-31", items },
    parent: { id: 1, note: null, line: [], payment },
  };
  expect((await invoke("place_order", order)).data).toEqual(order);
  expect([tool("place_order").effect, tool("get_order").effect]).toEqual(["write", "read"]);
  expect((await sent("get_order", { order_id: 5 })).text).toContain("<n1:order-id>5</n1:order-id>");
  for (const [name, args, message] of [
    ["get_order", { order_id: 1, code: "AB1" }, "The request takes only one of order-id and code."],
    ["get_order", { code: "xAB1" }, "code"],
    ["place_order", { id: 1, note: "\u0001" }, "note holds a control character, which XML cannot carry."],
    ["place_order", { id: 1, note: "", payment: { day: "2030-01-31" } }, "xsi_type"],
  ])
    expect((await invoke(name, args)).error).toMatchObject({
      code: "invalid_arguments",
      message: expect.stringContaining(message),
    });
});

const ENTITY = '<!DOCTYPE x [<!ENTITY e SYSTEM "common.xsd"><!ENTITY a "&e;&e;">]>';

test.each([
  [`${ENTITY}${envelope("<x>&a;</x>")}`, "This XML has a DOCTYPE"],
  ["<html>Sign in</html>", "It is no SOAP envelope."],
  [envelope("<a>".repeat(300)), "nested more than 200 levels"],
  [envelope("<a/>").slice(0, -5), "Invalid XML"],
  [
    envelope("<Fault><faultcode>Server</faultcode><faultstring>No funds</faultstring></Fault>"),
    "fault Server: No funds",
  ],
  [envelope("<Error>db down</Error>"), 'lacks the element PlaceOrderResponse. It has: {"Error":"db down"}'],
  [envelope(""), "lacks the element PlaceOrderResponse."],
])("a reply that is no sound envelope leaves a write in doubt (%#)", async (text, message) => {
  const { invoke } = await connected(specs(), { handler: (_, response) => xml(response, text) });
  const { error } = await invoke("place_order", { id: 1, note: "" });
  expect(error).toMatchObject({ code: "outcome_unknown", message: expect.stringContaining(message) });
});

test("what a reply has beyond its schema is kept", async () => {
  const body = "<GetOrderResponse new='1'><id> x </id><note><![CDATA[<b>]]></note><t>1</t><t>2</t></GetOrderResponse>";
  const { invoke } = await connected(specs(), { handler: (_, response) => xml(response, envelope(body)) });
  expect((await invoke("get_order", { order_id: 1 })).data).toEqual({
    id: "x",
    note: "<b>",
    line: [],
    t: ["1", "2"],
    new: "1",
  });
});

test("an import is never fetched, but is found here by its namespace", async () => {
  const remote = WSDL.replace("common.xsd", "http://127.0.0.1:1/soap?xsd=1");
  expect((await built({ "orders.wsdl": remote, "saved.xsd": XSD })).names).toEqual(["get_order", "place_order"]);
  expect((await built({ "orders.wsdl": remote })).errors[0]).toBe(
    'orders.wsdl:11:11: The type "c:Line" is not defined. Reach fetches nothing: save "http://127.0.0.1:1/soap?xsd=1" beside this file.',
  );
  const outside = await built({ "orders.wsdl": WSDL.replace("common.xsd", "../common.xsd"), "../common.xsd": XSD });
  expect(outside.names).toEqual([]);
});

test("a faulty or explosive WSDL is a located error, and one faulty operation spares the rest", async () => {
  expect((await built(specs(WSDL.replace("<definitions", `${ENTITY}\n<definitions`)))).errors).toEqual([
    expect.stringMatching(/^orders.wsdl:2:\d+: This XML has a DOCTYPE/),
  ]);
  const group = (n) =>
    `<group name="g${n}"><sequence>${`<group ref="c:g${n + 1}"/>`.repeat(n < 40 ? 2 : 0)}</sequence></group>`;
  const groups = Array.from({ length: 41 }, (_, n) => group(n)).join("");
  const bomb = XSD.replace('<element name="sku"', '<group ref="c:g0"/>$&').replace("</schema>", `${groups}$&`);
  expect((await built(specs(WSDL, bomb))).errors[0]).toContain("more than 10,000 parts");
  for (const [from, to, reason] of [
    ['name="order-id"', 'name="a&gt;&lt;b"', "is not a valid XML name"],
    ['soapAction="urn:orders/GetOrder"', 'style="rpc"', "Only document/literal"],
  ]) {
    const { names, skipped } = await built(specs(WSDL.replace(from, to)));
    expect([names, skipped]).toEqual([["place_order"], [expect.stringContaining(reason)]]);
  }
});

test("a new namespace, order or action is drift, and a renamed type is not", async () => {
  const { catalog } = await built(specs());
  const changes = async (...files) =>
    compareCatalogs(catalog, (await built(specs(...files))).catalog).map(({ text }) => text);
  expect(await changes(WSDL.replace(/(["|:])Order"/g, '$1Sale"'))).toEqual([]);
  expect(await changes(WSDL.replace("orders/GetOrder", "v2"))).toEqual([expect.stringContaining("urn:v2")]);
  expect(await changes(WSDL, XSD.replace('name="sku"', '$& form="qualified"'))).toEqual([
    'In Line, "sku" changed from element sku to element {urn:common}sku.',
  ]);
  expect(await changes(WSDL, XSD.replace(/(<element name="sku".*)(\s+)(<element name="price".*)/, "$3$2$1"))).toEqual([
    "The order in Line changed from sku, price, photo to price, sku, photo.",
  ]);
});

test.each([
  ["https://orders.example/soap2", ["wire-changed"]],
  ["https://orders.example/soap?v=2", ["wire-changed"]],
  ["https://sales.example/soap", ["origin-added", "wire-adjusted"]],
])("an endpoint that moves to %s is %s", async (url, rules) => {
  expect((await drift(specs(), specs(WSDL.replace("https://orders.example/soap", url)))).rules).toEqual(rules);
});

test("the generated code type-checks", async () => {
  const user = project({ "specs/orders.wsdl": WSDL, "specs/common.xsd": XSD });
  expect(await user.reachGen("specs")).toMatchObject({ status: 0 });
  expect(await typeErrors(user)).toEqual([]);
});

test("a bound on a decimal also holds for digits in a string", async () => {
  const overrides =
    "apis: { orders: { tools: { PlaceOrder: { params: { 'line[].price.value': { maximum: 100 } } } } } }";
  const { invoke } = await connected({ ...specs(), "reach.overrides.yaml": overrides }, { handler: echo });
  const pay = (value) =>
    invoke("place_order", { id: 1, note: "", line: [{ sku: "a", price: { currency: "EUR", value } }] });
  expect((await pay("99.50")).data.line[0].price.value).toBe("99.50");
  for (const value of ["1000", "0.12345678901234567890123"])
    expect((await pay(value)).error.code).toBe("invalid_arguments");
});

test("a .NET DataSet and an enumeration of large integers cost no operation and no value", async () => {
  const values = ["1", "9007199254740993"].map((value) => `<enumeration value="${value}"/>`).join("");
  const xsd = XSD.replace('<element name="sku"', '<element ref="schema"/><any/>$&').replace(
    /<restriction base="string">.*?<\/restriction>/,
    `<restriction base="long">${values}</restriction>`,
  );
  const { sent, skipped } = await connected(specs(WSDL, xsd), { handler: echo });
  expect(skipped).toEqual([]);
  expect((await sent("get_order", { code: "9007199254740993" })).text).toContain(">9007199254740993<");
});

test.each([
  ['<?xml version="1.0" encoding="ISO-8859-1"?>', "latin1"],
  ["\ufeff", "utf16le"],
])("a reply may name its encoding itself (%#)", async (start, encoding) => {
  const bytes = Buffer.from(start + envelope("<GetOrderResponse><note>é</note></GetOrderResponse>"), encoding);
  const { invoke } = await connected(specs(), { handler: (_, response) => xml(response, bytes) });
  expect((await invoke("get_order", { order_id: 1 })).data.note).toBe("é");
});

test("a pin does not send an abstract type without its xsi:type", async () => {
  const overrides = "apis: { orders: { tools: { PlaceOrder: { params: { payment.day: { value: '2030-01-31' } } } } } }";
  const { invoke, sent } = await connected({ ...specs(), "reach.overrides.yaml": overrides }, { handler: echo });
  const order = { id: 1, note: "" };
  expect((await invoke("place_order", order)).error.message).toContain("payment is required.");
  expect((await sent("place_order", { ...order, payment: { xsi_type: "Card", last4: "1" } })).text).toContain(
    'Card"><day>2030-01-31</day>',
  );
});

test("a time that becomes a date is breaking drift", async () => {
  const user = project({
    "old/orders.wsdl": WSDL,
    "old/common.xsd": XSD.replace('"date"', '"dateTime"'),
    "new/orders.wsdl": WSDL,
    "new/common.xsd": XSD,
  });
  const { changes } = JSON.parse((await user.reachGen("diff", "old", "new", "--format", "json")).stdout);
  expect(changes).toContainEqual(expect.objectContaining({ rule: "input-type-changed", level: "breaking" }));
});

test("a reply with too many elements is refused", async () => {
  const handler = (_, response) => xml(response, envelope('<a b="1"/>'.repeat(250_000)));
  const { invoke } = await connected(specs(), { handler });
  expect((await invoke("place_order", { id: 1, note: "" })).error.message).toContain(
    "The reply has more than the limit of 500000 XML elements and attributes.",
  );
});

test("a long reply keeps every character, and a tag without end is refused", async () => {
  const text = "a\r\n😀]".repeat(100_000);
  const handler = ({ body }, response) => {
    const note = body.includes("tag")
      ? `<note a="${"a".repeat(2 ** 21)}"/>`
      : `<note><![CDATA[${text}]]>${text}&lt;</note>`;
    return xml(response, envelope(`<PlaceOrderResponse>${note}</PlaceOrderResponse>`));
  };
  const { reach, invoke } = await connected(specs(), { handler });
  const { data } = await reach.call({ name: "place_order" }, { id: 1, note: "" });
  expect(data.note === `${text}${text}<`.replaceAll("\r", "")).toBe(true);
  expect((await invoke("place_order", { id: 1, note: "tag" })).error.message).toContain(
    "a tag or comment of more than",
  );
});
