import { expect, test } from "vitest";
import { BEARER, basicSecrets, tokenSecrets } from "../../../runtime/auth/secrets.js";
import { scrub, scrubError } from "../../../runtime/util/scrub.js";

const bearer = (token) => tokenSecrets(token, BEARER, "TOKEN");

test("a secret goes from strings and keys, however it is spelled", () => {
  const echo = { "a/b+c d123": ["xa%2Fb%2Bc%20d123x", "a%2Fb%2Bc+d123", "a\\/b+c d123", "Bearer a/b+c d123", 1, null] };
  expect(scrub(echo, bearer("a/b+c d123"))).toEqual({
    "[redacted]": ["x[redacted]x", "[redacted]", "[redacted]", "[redacted]", 1, null],
  });
});

test("a short secret leaves honest data alone, but not errors", () => {
  const secrets = basicSecrets("octocat-the-user", "admin");
  const data = { login: "octocat-the-user", role: "admin", echo: secrets.headers.authorization };
  expect(scrub(data, secrets)).toEqual({ ...data, echo: "[redacted]" });
  expect(scrubError("administrator: admin is wrong", secrets)).toBe("administrator: [redacted] is wrong");
  expect(scrub(["t", "Bearer t", "Bearer tokens"], bearer("t"))).toEqual(["t", "[redacted]", "Bearer tokens"]);
  expect(scrub(["abc123", "fabc123e"], bearer("abc123"))).toEqual(["[redacted]", "fabc123e"]);
});

test("a key that is sent as the user name is a secret", () => {
  expect(scrub("sk_test_123456", basicSecrets("sk_test_123456", ""))).toBe("[redacted]");
});
