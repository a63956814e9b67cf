import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { browserTest, eventually } from "./harness";

const NAME = "WAREHOUSE_WORLDWIDE_MONTHLY_MOVEMENTS_".repeat(2);

/** What sticks out of the window, or is cut off by a card, and cannot be scrolled to on its own. */
function overflowing(page: Page): Promise<string[]> {
  return page.evaluate(() =>
    [...document.querySelectorAll("html, main, .card, .top-bar, nav")]
      .filter((box) => box.scrollWidth > box.clientWidth + 1)
      .map((box) => `${location.pathname}: ${box.tagName} ${box.className}`),
  );
}

browserTest("no page overflows a phone, and narrow columns can be read", async (d) => {
  d.home.write("in.csv", `id,n,${NAME}\n1,,x\n2,7,y\n`);
  const job = `tapline exec --name ${NAME} --tap '*' -- sh -c 'tapline probe ${NAME} <in.csv; exit $0'`;
  d.home.sh(`${job} 0`);
  d.home.sh(`${job} 1`, 1);
  await d.page.setViewportSize({ width: 390, height: 800 });
  const tabs =
    "why timeline parameters side-by-side compare trace path?show=columns path?show=taps";
  const pages = ["/", "/runs", `/packages?name=${NAME}`, "/search?q=exit", "/sql"];
  pages.push(...tabs.split(" ").map((tab) => `/runs/2/${tab}`));
  await d.open("/nowhere");
  await d.see("There is no such page");
  // Going there within the page is much quicker than loading it again.
  async function look(address: string): Promise<void> {
    await d.page.evaluate(async (href) => {
      history.pushState(null, "", href);
      dispatchEvent(new PopStateEvent("popstate"));
      await new Promise(requestAnimationFrame);
    }, address);
    await eventually(() => d.page.locator(".loading").count(), 0);
    assert.deepEqual(await overflowing(d.page), []);
  }
  for (const address of pages) await look(address);

  const width = (selector: string): Promise<number> =>
    d.page
      .locator(selector)
      .first()
      .evaluate((box) => box.getBoundingClientRect().width);
  await look("/runs/2/flow");
  const sticksOut = await d.page.locator(".flow-node").evaluateAll((nodes) =>
    nodes.map((node) => {
      const right = (part: string): number =>
        node.querySelector(part)?.getBoundingClientRect().right ?? NaN;
      return right(".flow-name") > right("rect");
    }),
  );
  assert.deepEqual(new Set(sticksOut), new Set([false]));

  await look(`/runs/2/path?sort=${NAME}`);
  await d.page.locator(".cell .token").first().waitFor();
  const cut = await d.page
    .locator(".cell:has(.token), .heading b")
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
  assert.equal(cut, 0);

  await look("/runs/2/log?row=1");
  for (const window of [390, 800]) {
    await d.page.setViewportSize({ width: window, height: 800 });
    await eventually(async () => (await width(".log .list-row > :last-child")) > 200, true);
  }
});
