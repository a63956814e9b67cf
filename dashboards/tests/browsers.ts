import { execFileSync } from "node:child_process";
import { chromium, firefox, type Browser } from "playwright-core";

const find = (name: string): string =>
  execFileSync("sh", ["-c", `command -v ${name}`])
    .toString()
    .trim();

/** The one that CHROMIUM names, or else the one on the PATH. It asks nothing of the network. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? find("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      // Or else each page that is opened starts a process or two.
      "--disable-site-isolation-trials",
      "--renderer-process-limit=1",
    ],
  });
}

/** The one that FIREFOX names, or else Debian's. This channel drives it by WebDriver BiDi, and so
 * needs no build with Playwright's patches. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX ?? find("firefox-esr"),
    firefoxUserPrefs: { "dom.ipc.processPrelaunch.enabled": false },
  });
}

export const LAPTOP = { width: 1366, height: 768 };
