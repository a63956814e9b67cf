import { execFileSync } from "node:child_process";
import { chromium, type Browser } from "playwright-core";

/** The one that CHROMIUM names, or else the one on the PATH. It asks nothing of the network. */
export function launchChromium(): Promise<Browser> {
  const find = (): string => execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? find(),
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

export const LAPTOP = { width: 1366, height: 768 };
