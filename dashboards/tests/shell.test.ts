import assert from "node:assert/strict";
import { browserTest, eventually, everyBrowserTest } from "./harness";
import { runOrders } from "./orders";

browserTest(
  "the token leaves the address, and a lost server is told of and found again",
  async (d) => {
    await d.page.goto(`${d.printed.origin}/packages`);
    await d.see("This dashboard needs its token");
    await d.page.goto(d.printed.href);
    await d.see("No runs yet");
    assert.equal(d.address, "/");

    d.home.sh("tapline exec --name first -- true");
    await d.link("first").waitFor();
    await d.server.stop();
    await d.see("Disconnected");
    assert.ok(await d.link("first").isVisible());

    const again = d.home.start(`tapline dashboard --port ${d.printed.port} --no-open`);
    const printed = await again.line();
    await d.see("This dashboard needs its token");
    const other = await d.page.context().newPage();
    await other.goto(printed);
    await other.close();
    await d.link("first").waitFor();
  },
);

browserTest("runs are filtered and searched, and Back undoes each step", async (d) => {
  runOrders(d.home);
  runOrders(d.home, ["1,ada,many"], { status: 1, input: "march.csv" });
  d.home.sh("tapline exec --name backup -- echo all is well");
  const listed = (...runs: string[]): Promise<void> => eventually(() => d.column("Runs", 1), runs);
  await d.open("/runs");
  await listed("#3", "#2", "#1");
  await d.choose("Package", "orders");
  await listed("#2", "#1");
  await d.choose("Status", "succeeded");
  await listed("#1");
  assert.equal(d.address, "/runs?package=orders&status=succeeded");
  await d.enter("Search runs", "march");
  await d.see("No run matches");
  await d.page.goBack();
  await d.page.goBack();
  await listed("#2", "#1");
  assert.equal(await d.page.getByRole("searchbox").inputValue(), "");

  await d.link("Health").click();
  await d.link("orders").click();
  await d
    .card(/^Read.*: rows$/)
    .getByRole("link", { name: /^Run 1, .*: 3$/ })
    .waitFor();

  await d.link("Search").click();
  await d.enter("Search every run", "IS WELL");
  await d.link("#3").last().click();
  await d.page.getByRole("heading", { name: "backup #3" }).waitFor();
});

browserTest(
  "the keyboard gets about, the theme is kept, and wrong addresses are explained",
  async (d) => {
    await d.open("/runs/99");
    await d.page.getByRole("alert").getByText("Not found").waitFor();
    await d.page.keyboard.type("gs");
    await d.see("Find a message or a parameter");
    await d.page.keyboard.type("/gr");
    assert.equal(await d.page.getByRole("searchbox").inputValue(), "gr");
    await d.page.getByRole("searchbox").blur();
    await d.page.keyboard.press("?");
    await d.page.getByRole("dialog").waitFor();
    await d.page.keyboard.press("Escape");
    await d.page.getByRole("dialog").waitFor({ state: "detached" });

    const background = (): Promise<string> =>
      d.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await d.button("Use the dark theme").click();
    await d.open("/nowhere");
    await d.see("There is no such page");
    assert.notEqual(await background(), light);
  },
);

browserTest("under a path, a colleague's link opens a run and offers no change", async (d) => {
  runOrders(d.home);
  await d.server.stop();
  const site = `${d.printed.origin}/tools/tapline/`;
  const server = d.home.start(`tapline dashboard --port ${d.printed.port} --url ${site}`);
  const [full, readOnly] = [await server.line(), await server.line()];
  await d.page.goto(readOnly);
  await d.link("Run 1 succeeded").click();
  await eventually(() => d.address, "/tools/tapline/runs/1/flow");
  const links = await d.page.locator("a[href^='/']:not([href^='/tools/tapline/'])").count();
  assert.equal(links, 0);

  await d.page.goto(`${site}runs/1/path`);
  await d.link("Taps").waitFor();
  await eventually(() => d.button("Tap the next run").count(), 0);
  await d.page.goto(full);
  await d.page.goto(`${site}runs/1/path`);
  await d.button("Tap the next run").waitFor();
});

browserTest("a search shows a match far into a message, and finds a run by #ID", async (d) => {
  d.home.sh(`tapline exec --name long -- printf '%0900d near\\n%030000d far\\n'`);
  await d.open("/search?q=near");
  await d.page.locator("mark", { hasText: "near" }).waitFor();
  await d.enter("Search every run", "FAR");
  await d.page.locator("mark", { hasText: "far" }).waitFor();
  await d.enter("Search every run", "#1");
  await d.link("Run #1 of long").waitFor();
  await d.open("/runs?q=%231");
  await eventually(() => d.column("Runs", 1), ["#1"]);
});

everyBrowserTest("the token, the place in a list and the focus are all kept", async (d) => {
  d.home.sh("for n in $(seq 30); do tapline exec --name job -- true; done");
  await d.open("/runs");
  await d.page.goto(`${d.printed.origin}/runs?token=stale`);
  const run = d.page.locator(".row-link", { hasText: /^#2$/ });
  await run.focus();
  assert.equal(d.address, "/runs");
  d.home.sh("tapline exec --name newer -- true");
  await d.see("newer");
  assert.equal(await d.page.evaluate(() => document.activeElement?.textContent), "#2");

  const place = (): Promise<number> => d.page.locator("main").evaluate((main) => main.scrollTop);
  const left = await place();
  assert.ok(left > 0);
  await d.page.keyboard.press("Enter");
  await d.page.getByRole("heading", { name: "job #2" }).waitFor();
  await d.page.evaluate(() => history.back());
  await eventually(place, left);
});
