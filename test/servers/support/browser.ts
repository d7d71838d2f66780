import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { installDebian, installNpm } from "./install.js";

const findChromium = (): string | undefined =>
  [process.env.CHROMIUM, ...(process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"))].find(
    (file) => file && existsSync(file),
  );

/** A Playwright page in headless Chromium, which closes with the test. It can reach only loopback. */
export async function openPage(options = {}) {
  const executablePath = installDebian("chromium", findChromium);
  const { chromium } = createRequire(import.meta.url)(join(await installNpm("browser"), "playwright-core"));
  const browser = await chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });
  onTestFinished(() => browser.close());
  return (await browser.newContext(options)).newPage();
}
