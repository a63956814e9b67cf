import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test, type TestContext } from "node:test";
import { isDeepStrictEqual } from "node:util";
import type { Locator, Page } from "playwright-core";
import { LAPTOP, launchChromium, launchFirefox } from "./browsers";
import { Home, type Process } from "./Home";

const PATIENCE = 30_000;

const inFirefox = process.env.TAPLINE_BROWSER === "firefox";
const browser = await (inFirefox ? launchFirefox() : launchChromium());
// The tests share one tab, as a new one is costly. Each has its own port, and so its own storage.
const context = await browser.newContext({
  viewport: LAPTOP,
  reducedMotion: "reduce",
  permissions: inFirefox ? [] : ["clipboard-read", "clipboard-write"],
});
context.setDefaultTimeout(PATIENCE);
const page = await context.newPage();
after(() => browser.close());

let origin = "";
const faults: string[] = [];
page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
page.on("console", (said) => /Security Policy/.test(said.text()) && faults.push(said.text()));
page.on("request", (sent) => sent.url().startsWith(origin) || faults.push(sent.url()));

/** A dashboard on a home, and a tab to look at it in. */
export class Dashboard {
  constructor(
    readonly home: Home,
    readonly server: Process,
    readonly printed: URL,
    readonly page: Page,
  ) {}

  /** Waits until all that has been published is stored, and then opens a page. */
  async open(address: string): Promise<void> {
    this.home.sh("tapline ls");
    const url = new URL(address, this.printed);
    url.searchParams.set("token", this.printed.searchParams.get("token") ?? "");
    await this.page.goto(url.href);
  }

  get address(): string {
    return this.page.url().slice(this.printed.origin.length);
  }

  card(name: string | RegExp): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  link(name: string | RegExp): Locator {
    return this.page.getByRole("link", { name, exact: true });
  }

  async see(text: string | RegExp): Promise<void> {
    await this.page.getByText(text).first().waitFor();
  }

  async enter(label: string, text: string): Promise<void> {
    const field = this.page.getByRole("searchbox", { name: label });
    await field.fill(text);
    await field.press("Enter");
  }

  async choose(label: string, choice: string): Promise<void> {
    await this.page
      .getByRole("combobox", { name: label, exact: true })
      .selectOption({ label: choice });
  }

  /** The text of one column of a table, counted from 1. */
  column(card: string | RegExp, number: number): Promise<string[]> {
    return this.card(card).locator(`td:nth-child(${number})`).allTextContents();
  }

  /** The cells of the rows of a grid or log that are wholly on the screen. */
  rowsInView(): Promise<string[][]> {
    return this.page.getByRole("grid").evaluate((grid) => {
      const top = grid.firstElementChild?.getBoundingClientRect().bottom ?? 0;
      const bottom = grid.getBoundingClientRect().top + grid.clientHeight;
      return [...grid.querySelectorAll("[aria-rowindex]")]
        .filter(
          (row) =>
            row.getBoundingClientRect().top > top - 2 &&
            row.getBoundingClientRect().bottom < bottom + 2,
        )
        .map((row) => [...row.querySelectorAll("[role=gridcell]")].map((cell) => cell.textContent));
    });
  }

  async download(button = "Download CSV"): Promise<Buffer> {
    const [file] = await Promise.all([
      this.page.waitForEvent("download"),
      this.button(button).click(),
    ]);
    return readFile(await file.path());
  }
}

/** Reads until it finds what is wanted, as a page fills in by stages. */
export async function eventually<T>(read: () => T | Promise<T>, wanted: T): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    const found = await read();
    if (isDeepStrictEqual(found, wanted) || Date.now() > deadline)
      return assert.deepEqual(found, wanted);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}

/** It also fails on an exception, a breach of the security policy, or a request to elsewhere. */
export function everyBrowserTest(
  name: string,
  body: (dashboard: Dashboard, context: TestContext) => Promise<void>,
): void {
  test(name, async (context) => {
    const home = new Home();
    try {
      const server = home.start("tapline dashboard --port 0 --no-open");
      const printed = new URL(await server.line());
      faults.length = 0;
      origin = printed.origin;
      await body(new Dashboard(home, server, printed, page), context);
      assert.deepEqual(faults, []);
    } finally {
      await page.goto("about:blank");
      await page.setViewportSize(LAPTOP);
      await home.close();
    }
  });
}

/** Most tests run in Chromium alone, to save time. */
export const browserTest: typeof everyBrowserTest = inFirefox ? () => undefined : everyBrowserTest;
