// For tests/bench/jobs/browser.py: times the screens of runs, and prints a line of JSON for each.
// Its arguments are the address that `tapline dashboard` printed, the rounds, and the runs.
import type { Page } from "playwright-core";
import { LAPTOP, launchChromium } from "./browsers";

const [printed = "", rounds = "1", ...runs] = process.argv.slice(2);

/** The page's own clock, in the first frame that has a match. */
async function timeOf(page: Page, selector: string): Promise<number> {
  const time = await page.waitForFunction(
    (wanted) => document.querySelector(wanted) && performance.now(),
    selector,
  );
  return Number(await time.jsonValue());
}

async function open(page: Page, path: string, selector: string): Promise<number> {
  await page.goto(Object.assign(new URL(printed), { pathname: path }).href, {
    waitUntil: "commit",
  });
  return timeOf(page, selector);
}

/** Also says which row was reached, so that it can be checked. */
async function jump(page: Page): Promise<{ milliseconds: number; row: number }> {
  await page.getByRole("grid").focus();
  await page.evaluate(() => addEventListener("keydown", () => performance.mark("key"), true));
  await page.keyboard.press("End");
  const selected = "[aria-selected=true]:not(.pending)";
  const drawn = await timeOf(page, selected);
  const pressed = await page.evaluate(
    () => performance.getEntriesByName("key")[0]?.startTime ?? NaN,
  );
  const row = Number(await page.locator(selected).getAttribute("aria-rowindex")) - 1;
  return { milliseconds: drawn - pressed, row };
}

const browser = await launchChromium();
const page = await browser.newPage({ viewport: LAPTOP });
await open(page, "/runs", "td");
for (let round = 0; round < Number(rounds); round++)
  for (const run of runs) {
    const flow = await open(page, `/runs/${run}`, ".flow-edge");
    const log = await open(page, `/runs/${run}/log`, "[role=gridcell]");
    const lastEvent = await jump(page);
    const rows = await open(page, `/runs/${run}/path`, "[role=gridcell]");
    const lastRow = await jump(page);
    const times = {
      "First screen": flow,
      "First screen of the log": log,
      "Jump to the last message": lastEvent.milliseconds,
      "First screen of rows": rows,
      "Jump to the last row": lastRow.milliseconds,
    };
    console.log(JSON.stringify({ run, times, last_row: lastRow.row }));
  }
await browser.close();
