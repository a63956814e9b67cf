import assert from "node:assert/strict";
import { browserTest, eventually } from "./harness";
import { runOrders } from "./orders";

browserTest(
  "the grid sorts, filters, picks columns and copies, all from its address",
  async (d) => {
    runOrders(d.home);
    const ids = (...wanted: string[]): Promise<void> =>
      eventually(async () => (await d.rowsInView()).map(([id]) => id), wanted);
    await d.open("/runs/1/path?path=Price");
    await ids("1", "2", "3");
    await d.button(/^Quantity/).click();
    await ids("3", "1", "2");
    await d.button(/^Quantity/).click();
    await ids("2", "1", "3");

    await d.enter("Filter rows", "Nonesuch > 1");
    await d.page.getByRole("alert").getByText("Nonesuch").waitFor();
    await d.enter("Filter rows", "Total >= 30");
    await d.see("3 passed · 3 kept · 2 shown");
    await d.button("All columns").click();
    await d.page.getByRole("checkbox", { name: "Customer" }).uncheck();
    await d.button("Show").click();
    await eventually(() => d.address.includes("column="), true);
    await d.page.reload();
    await eventually(
      () => d.rowsInView(),
      [
        ["2", "10", "100"],
        ["1", "3", "30"],
      ],
    );

    assert.equal((await d.download()).toString(), "Id,Quantity,Total\n2,10,100\n1,3,30\n");
    await d.button("Copy Data").click();
    await d.see("Copied 2 rows");
    const copied = await d.page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied, "Id\tQuantity\tTotal\n2\t10\t100\n1\t3\t30\n");

    await d.link("Columns").click();
    await eventually(() => d.column("Columns", 7), ["3", "CY", "10", "100"]);
  },
);

browserTest("several charts are open at once, under the grid's filter", async (d) => {
  runOrders(d.home);
  await d.open("/runs/1/path?path=Price");
  for (const kind of ["Histogram", "Scatter plot", "Column chart"]) {
    await d.button(kind).click();
    await d.card(kind).getByText("3 of 3 rows drawn").waitFor();
  }
  const bars = d.card("Column chart");
  await bars.getByRole("combobox", { name: "X" }).selectOption("Customer");
  await bars.getByRole("combobox", { name: "Y" }).selectOption("Total");
  await bars.getByRole("img", { name: "Column chart of Customer and Total" }).waitFor();
  await bars.locator(".u-over").hover({ position: { x: 20, y: 40 } });
  await d.see("BOB: 1 row, sum 100");
  await d.enter("Filter rows", "Total < 100");
  await eventually(() => d.page.getByText(/^2 of \d rows drawn/).count(), 3);
  await d.button("Close the histogram").click();
  await eventually(() => d.page.locator("canvas").count(), 2);
});

browserTest("a tap for the next run is listed, and can be removed", async (d) => {
  runOrders(d.home);
  d.home.sh("tapline tap add --next orders Price");
  await d.open("/runs/1/path?path=Price&show=taps");
  await d.card("Taps waiting for the next run").getByRole("button", { name: "Remove" }).click();
  await d.card("Taps waiting for the next run").waitFor({ state: "detached" });
  assert.equal(d.home.sh("tapline tap list --format json").toString(), "");
});

browserTest("a tap for the next run is checked, added once, and then shown", async (d) => {
  d.home.sh("printf 'id,amount\\n1,2\\n' | tapline probe orders");
  await d.open("/runs/1/path");
  await d.button("Tap the next run").click();
  await d.page.getByLabel("Only rows where").fill("amuont > 1");
  await d.button("Add the tap").click();
  await d.page
    .getByRole("alert")
    .getByText(/amuont/)
    .waitFor();
  await d.page.getByLabel("Only rows where").fill("amount > 1");
  await d.button("Add the tap").evaluate((button: HTMLElement) => [button.click(), button.click()]);
  await d.see("The next run will keep its rows");
  await d.link("Taps").click();
  await eventually(() => d.column("Taps waiting for the next run", 3), ["where amount > 1"]);
});
