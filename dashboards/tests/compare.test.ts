import assert from "node:assert/strict";
import { browserTest, eventually } from "./harness";
import { runOrders } from "./orders";

browserTest("two runs are compared, down to the cells", async (d) => {
  runOrders(d.home);
  runOrders(d.home, ["1,ada,3", "2,BOB,11"]);
  await d.open("/runs/1/compare");
  await d.see("No earlier run of this package succeeded");
  await d.open("/runs/2/compare");
  await d.card("Findings").getByText("3 → 2").first().waitFor();
  await d.enter("Key columns", "Id");
  await d.page.getByRole("row", { name: /^Id ?2 Changed Quantity ?10 ?→ ?11$/ }).waitFor();
  await d.page.getByRole("row", { name: /^Id ?3 Removed Customer ?cy ?Quantity ?2$/ }).waitFor();
});

browserTest("two paths stand side by side, and a key is traced", async (d) => {
  runOrders(d.home);
  await d.open("/runs/1/side-by-side");
  const changed = (): Promise<string[]> => d.page.locator(".cell.changed").allTextContents();
  await eventually(changed, ["ada", "ADA", "cy", "CY"]);
  await d.enter("Key columns", "Id");
  await eventually(async () => (await d.rowsInView()).map(([id]) => id), ["1", "3"]);

  await d.link("Trace").click();
  await d.enter("Value to trace", "3");
  await d.link("Price, 3 rows, tapped, changed").waitFor();
  assert.deepEqual(await d.column("Path by path", 4), [
    "Id3CustomercyQuantity2",
    "Customercy→CY+ Total20",
  ]);
});

browserTest("the SQL console runs, refuses and downloads", async (d) => {
  runOrders(d.home);
  await d.open("/sql");
  for (const [i, example] of ["failed", "longest", "each component"].entries()) {
    if (i) await d.page.goBack();
    await d.link(new RegExp(example)).click();
    await d
      .card("Result")
      .getByText(/^\d rows?$/)
      .waitFor();
  }
  const editor = d.page.getByRole("textbox", { name: "Query" });
  await editor.fill("SELECT nonesuch");
  await d.button("Run").click();
  const place = await d.page.getByRole("alert").locator("pre").textContent();
  assert.match(place ?? "", /SELECT nonesuch\n +\^/);
  const query = 'SELECT Customer, Total FROM "orders/Price" ORDER BY Total DESC LIMIT 2';
  await editor.fill(query);
  await editor.press("Control+Enter");
  await eventually(
    () => d.rowsInView(),
    [
      ["BOB", "100"],
      ["ADA", "30"],
    ],
  );
  assert.deepEqual(await d.download(), d.home.sh(`tapline sql --format csv '${query}'`));
  await editor.fill('SELECT DISTINCT typeof(Total) FROM "orders/Price" WHERE Total NOT NULL');
  await editor.press("Control+Enter");
  await d.enter("Read columns as", "Total=text");
  await eventually(() => d.rowsInView(), [["text"]]);
});
