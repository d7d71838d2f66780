import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { proxyChooser } from "../../../runtime/net/proxy.js";
import { builtSoundly, opened } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { kinds } from "../transports/grpc/harness.js";

const PROXY = "http://proxy.test:3128";
const chosen = (origin, env = {}) => proxyChooser({ HTTPS_PROXY: PROXY, HTTP_PROXY: PROXY, ...env })(origin);

describe("the choice of a proxy", () => {
  test.each([
    ["*", "https://api.shop.test", true],
    ["shop.test", "https://shop.test", true],
    ["other.test, .SHOP.test", "https://api.shop.test.", true],
    ["*.shop.test", "https://api.shop.test", true],
    ["shop.test", "https://myshop.test", false],
    ["shop.test:443", "https://shop.test", true],
    ["shop.test:443", "https://shop.test:8443", false],
    ["a.test 192.0.2.0/25", "http://192.0.2.127:8080", true],
    ["192.0.2.0/25", "http://192.0.2.128", false],
    ["192.0.2.1:80", "http://192.0.2.1", true],
    ["2.1", "http://192.0.2.1", false],
    ["192.0.2.0/33,192.0.2.0/,2001:db8::/32", "http://192.0.2.1", false],
    ["2001:db8::/32", "https://[2001:db8::1]", true],
    ["2001:db8:0::1", "https://[2001:db8::1]", true],
    ["[2001:db8::1]:8443", "https://[2001:db8::1]", false],
    ...["localhost", "app.localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]"].map((host) => [
      "",
      `http://${host}`,
      true,
    ]),
    ["", "http://127.0.0.1.shop.test", false],
  ])("NO_PROXY=%s exempts %s: %s", (NO_PROXY, origin, isDirect) => {
    expect(chosen(origin, { NO_PROXY })?.url.origin).toBe(isDirect ? undefined : PROXY);
  });

  test("each scheme has its variable, and lower case wins", () => {
    expect(chosen("http://shop.test", { HTTP_PROXY: "" })).toBeUndefined();
    expect(chosen("https://shop.test", { https_proxy: " other.test:8080 " }).url.origin).toBe("http://other.test:8080");
  });

  test("the process's settings hold unless the given environment has its own", () => {
    vi.stubEnv("HTTPS_PROXY", PROXY);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(proxyChooser({ OTHER: "1" })("https://shop.test").url.origin).toBe(PROXY);
    expect(proxyChooser({ HTTPS_PROXY: "" })("https://shop.test")).toBeUndefined();
  });

  test.each(["p%40ss%2F%231", "p@ss/#1"])("the password %s is understood", (password) => {
    const { url, authorization } = chosen("https://shop.test", {
      HTTPS_PROXY: `http://ann:${password}@proxy.test:3128/`,
    });
    expect([url.href, authorization]).toEqual([`${PROXY}/`, `Basic ${btoa("ann:p@ss/#1")}`]);
  });
});

const SHOP = {
  "shop.json": { openapi: "3.1.0", paths: { "/orders": { post: { operationId: "placeOrder" } } } },
  "reach.overrides.yaml": { apis: { shop: { defaults: { retry: false } } } },
};
const LOGIN = `Basic ${btoa("ann:pr0xy-password")}`;
const withLogin = (url) => url.replace("//", "//ann:pr0xy-password@");

async function placeOrder(url, env) {
  return opened((await builtSoundly(SHOP)).catalog, { url, env }).invoke("place_order");
}

/** Answers each CONNECT with `status`, and on a 200 leads it to a port of this machine. */
async function tunnelling(status, port?) {
  const asked = [];
  const server = createServer().on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers["proxy-authorization"]]);
    onTestFinished(() => void socket.destroy());
    socket.on("error", () => {}).write(`HTTP/1.1 ${status} X\r\n\r\n`);
    if (status === 200) socket.pipe(connect(port(), "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}

test("plain HTTP is handed to the proxy with its whole URL", async () => {
  const proxy = await serve();
  expect((await placeOrder("http://shop.test:8080/v1", { HTTP_PROXY: withLogin(proxy.url) })).ok).toBe(true);
  expect(proxy.requests).toMatchObject([
    { url: "http://shop.test:8080/v1/orders", headers: { host: "shop.test:8080", "proxy-authorization": LOGIN } },
  ]);
});

test("a proxy's error page does not bring its password back", async () => {
  const proxy = await serve(({ headers }, response) => response.writeHead(503).end(headers["proxy-authorization"]));
  const { error } = await placeOrder("http://shop.test", { HTTP_PROXY: withLogin(proxy.url) });
  expect(error.message).toContain("Basic [redacted]");
});

test("a 407 is not applied, and names the variable but not the password", async () => {
  const plain = await serve((_, response) => response.writeHead(407).end("pr0xy-password"));
  const tunnel = await tunnelling(407);
  const env = { HTTP_PROXY: withLogin(plain.url), HTTPS_PROXY: withLogin(tunnel.url) };
  const grpc = await kinds({ urls: { kinds: "https://shop.test" }, env });
  for (const [result, proxy, variable, scheme] of [
    [await placeOrder("http://shop.test", env), plain, "HTTP_PROXY", "http"],
    [await placeOrder("https://shop.test", env), tunnel, "HTTPS_PROXY", "https"],
    [await grpc.invoke("save_thing"), tunnel, "HTTPS_PROXY", "https"],
  ]) {
    expect(result.error).toEqual({
      code: "upstream_error",
      status: "407",
      retryable: false,
      message: `The proxy ${proxy.url} (${variable}) did not connect to ${scheme}://shop.test: HTTP 407 Proxy Authentication Required. The operator must check the user name and password in ${variable}.`,
    });
  }
  expect(tunnel.asked).toEqual(Array(2).fill(["shop.test:443", LOGIN]));
});

test("a proxy that is down or cannot be used leaves no doubt", async () => {
  const down = await serve();
  await down.close();
  expect((await placeOrder("https://shop.test", { HTTPS_PROXY: withLogin(down.url) })).error).toMatchObject({
    code: "upstream_error",
    retryable: true,
    message: expect.stringContaining(`The proxy ${down.url} (HTTPS_PROXY) could not be reached (ECONNREFUSED).`),
  });
  expect((await placeOrder("https://shop.test", { HTTPS_PROXY: "socks5://ann:pw@proxy.test" })).error).toMatchObject({
    code: "upstream_error",
    message: "HTTPS_PROXY must be an http:// or https:// URL, such as http://proxy:3128.",
  });
});

test("gRPC goes through a tunnel", async () => {
  const proxy = await tunnelling(200, () => grpc.port);
  const grpc = await kinds({ urls: { kinds: "http://shop.test:50051" }, env: { HTTP_PROXY: withLogin(proxy.url) } });
  expect((await grpc.invoke("get_thing", { displayName: "a" })).data).toMatchObject({ displayName: "a" });
  expect(proxy.asked).toEqual([["shop.test:50051", LOGIN]]);
});
