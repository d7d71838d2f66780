import { existsSync, readFileSync } from "node:fs";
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

/** What axe finds wrong with the page as it stands, each as its rule and its first element. */
export async function accessibilityFaults(page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window")))
    await page.evaluate(readFileSync(join(await installNpm("browser"), "axe-core/axe.min.js"), "utf8"));
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
