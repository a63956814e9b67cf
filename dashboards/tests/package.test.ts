import assert from "node:assert/strict";
import { browserTest, eventually } from "./harness";
import { Home } from "./Home";

browserTest("health puts trouble first, and an imported failure is none", async (d) => {
  const elsewhere = new Home();
  elsewhere.sh(
    `tapline exec --name backup -- false; tapline bundle 1 -o ${d.home.folder}/old.tapline`,
  );
  await elsewhere.close();
  d.home.sh("tapline exec --name backup -- true; tapline import old.tapline");
  await d.open("/");
  await d.see("Everything is all right");
  await d.link(/^Run 1, succeeded/).waitFor();
  assert.equal(await d.page.locator(".health .bad").count(), 0);

  d.home.sh("tapline exec --name load -- false", 1);
  await d.see("1 of 2 packages is in trouble");
  assert.deepEqual(await d.page.locator(".health h3").allTextContents(), ["load", "backup"]);

  await d.link("backup").click();
  await d.button("Set").click();
  await d.page.getByLabel("Runs every").fill("soon");
  await d.button("Save").click();
  await d.see("takes a duration");
  await d.page.getByLabel("Runs every").fill("90m");
  await d.button("Save").click();
  await d.card("What is expected").getByText("1h30m").waitFor();
  await d.button("Add a check").click();
  await d.page.getByLabel("Path", { exact: true }).fill("*");
  await d.page.getByLabel("Only rows where").fill("n < 0");
  await d.button("Add the check").click();
  await d.see("Checks every run: where n < 0");
  await d.card("Standing taps and checks").getByRole("button", { name: "Remove" }).click();
  await d.see("There are none");
});

browserTest("an unusual run opens on its findings, which lead to the history", async (d) => {
  const line = "tapline probe raw < in.csv | awk -v n=$1 'NR <= n' | tapline probe kept > out.csv";
  for (const day of [1, 2, 3, 4, 5, 6, 7]) {
    d.home.write("job.sh", `${line}\n${day > 3 ? "true" : ""}`);
    d.home.sh(`(echo id,shop; seq -f %g,a ${day}000 ${day + 1}03${day}) > in.csv
               tapline exec --name job sh job.sh ${day < 7 ? 9999 : 52}`);
  }
  await d.open("/runs?trouble=1");
  await d.card("Runs").getByText("unusual: 51 rows came").waitFor();
  assert.deepEqual(await d.column("Runs", 1), ["#7"]);
  await d.link("#7").click();
  await eventually(() => d.address, "/runs/7/why");
  const finding = d.card("raw to kept: lost rows");
  await finding
    .getByRole("link", { name: /^Run 7, .*51 rows came from the 1,038 of raw/ })
    .waitFor();
  await finding.getByText("Usual range").waitFor();
  await d.link("kept, 51 rows, first went wrong here").waitFor();
  await d.card(/rows on kept/).waitFor();
  await d.button("Mark good").click();
  await d.button("Remove the mark").waitFor();

  await finding.getByRole("link", { name: "History" }).click();
  await d.choose("Figure", "rows");
  await d
    .card("kept: rows")
    .getByRole("link", { name: /^Run 7, .*: 51$/ })
    .waitFor();
  await d
    .card("kept: rows")
    .getByRole("link", { name: /^Run 4, .*the code changed$/ })
    .waitFor();
  await d.choose("Column", "id");
  await d
    .card("kept: id, median")
    .getByRole("link", { name: /^Run 1, .*: 1,5\d0$/ })
    .waitFor();

  await d.open("/runs/3/path");
  await d.card("Columns").getByText("1,034 rows").waitFor();
});

browserTest("why leads with a traceback's exception, and calls it likely", async (d) => {
  d.home.write("job.py", "def load():\n    return {}['region']\n\nload()\n");
  d.home.sh("tapline exec python3 job.py", 1);
  await d.open("/runs/1");
  await d.see("Likely cause, from its output");
  assert.equal(await d.card("Why").locator("pre").first().textContent(), "KeyError: 'region'");
});
