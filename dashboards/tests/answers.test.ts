// Answers that are easy to get wrong. They share one home, since each new one is costly.
import assert from "node:assert/strict";
import { LAPTOP } from "./browsers";
import { browserTest, eventually, type Dashboard } from "./harness";

const cases: [name: string, body: (d: Dashboard) => Promise<void>][] = [];
const answer = (...each: (typeof cases)[number]): void => void cases.push(each);

/** Runs a pipeline on a CSV file. */
function record(d: Dashboard, name: string, lines: string[], line: string, taps = ""): void {
  d.home.write("in.csv", [...lines, ""].join("\n"));
  d.home.sh(
    `tapline exec --name ${name} --tap '*' ${taps} -c '< in.csv ${line.replaceAll("@", "tapline probe --input csv ")} > /dev/null'`,
  );
}

const numbered = (rows: number, rest = ""): string[] =>
  Array.from({ length: rows }, (_, i) => `${i + 1}${rest}`);

const facts = (d: Dashboard): Promise<string[]> =>
  d.page.locator(".facts", { hasText: "The same" }).locator("dd").allTextContents();

async function runQuery(d: Dashboard, query: string): Promise<void> {
  await d.page.getByRole("textbox", { name: "Query" }).fill(query);
  await d.button("Run").click();
}

answer("two samples side by side have the warning that diff gives", async (d) => {
  record(d, "samples", ["id,v", ...numbered(4000, ",x")], "@a | @b", "--sample 5%");
  await d.open("/runs/samples/side-by-side");
  await d.see("rows that stand side by side may be unrelated");
  await d.enter("Key columns", "id");
  await d.see("so those added and removed may be their doing");
  const printed = d.home.sh("tapline diff samples --from a --to b --key id --format json");
  const { notes } = JSON.parse(printed.toString()) as { notes: { message: string }[] };
  const shown = await d.page.locator(".notes li").allTextContents();
  assert.deepEqual(
    shown.map((text) => text.toLowerCase()),
    notes.map(({ message }) => message.toLowerCase()),
  );
});

answer("Compare, Trace and Side by side give the final answer once a run ends", async (d) => {
  d.home.write(
    "live.py",
    `import sys, tapline
for rows in range(3), range(3, 8):
    for path in "a", "b":
        tapline.tap(path, [{"id": i} for i in rows])
    print(flush=True)
    sys.stdin.readline()
`,
  );
  const line = "tapline exec --name live --tap '*' -- python3 live.py";
  d.home.sh(`${line} < /dev/null`);
  const verdicts = (): Promise<string[]> => d.column("Path by path", 2);
  const views: [string, () => Promise<unknown>, unknown, unknown][] = [
    ["compare?key=id", () => facts(d), ["5", "0", "0", "3"], ["0", "0", "0", "8"]],
    ["side-by-side?key=id", () => facts(d), ["0", "0", "0", "3"], ["0", "0", "0", "8"]],
    ["trace?column=id&value=7", async () => (await verdicts()).includes("Seen"), false, true],
  ];
  for (const [view, read, during, after] of views) {
    const job = d.home.start(line);
    await job.line();
    await d.open(`/runs/live/${view}`);
    await d.see("has not ended");
    await eventually(read, during);
    await job.finish();
    await eventually(read, after);
    await eventually(() => d.page.getByText("has not ended").count(), 0);
  }
});

answer("a key shows the path where runs first differ, and all its rows can be had", async (d) => {
  const lines = ["id,name,city", ...numbered(70, ",ada,Oslo")];
  record(d, "keyed", lines, "@a | cat | @b | @c");
  record(d, "keyed", lines, '@a | sed "2,41d; s/^50,ada/50,bo/" | @b | @c');
  await d.open("/runs/keyed/compare");
  await d.see("The runs first differ at b");
  await d.enter("Key columns", "id");
  await eventually(() => facts(d), ["40", "0", "1", "29"]);
  const keys = (): Promise<string[]> => d.column("Rows by key", 1);
  const all = [...numbered(40), "50"].map((id) => `id${id}`);
  await eventually(keys, all.slice(0, 25));
  await d.button("Next rows").click();
  await eventually(keys, all.slice(25));
  const listed = d.home.sh("tapline diff keyed --path b --key id --rows --format csv", 1);
  assert.deepEqual(await d.download(), listed);
  await d.choose("Show", "changed");
  await eventually(() => d.column("Rows by key", 3), ["nameada→bo"]);
});

answer("errors name the page's fields, and none of the command line's options", async (d) => {
  await d.open("/runs/keyed/compare?key=nonesuch");
  await d.page
    .getByRole("alert")
    .getByText(/^“Key columns”: .*nonesuch/)
    .waitFor();
  await d.enter("Read columns as", "id=nonsense");
  await d.page.getByRole("alert").getByText("nonsense").waitFor();
  assert.doesNotMatch(await d.page.locator("main").innerText(), /--\w/);
  await d.open("/runs/samples/compare?other=samples");
  await d.page
    .getByRole("alert")
    .getByText(/^Both are run \d+$/)
    .waitFor();
  await d.open(`/sql?q=SELECT * FROM "no --such"`);
  await d.page.getByRole("alert").getByText("No such table: no --such").waitFor();
});

answer("a key is traced with its space", async (d) => {
  record(d, "spaced", ["id,v", "a,x", "8 ,y"], "@a | grep -v y | @b");
  await d.open("/runs/spaced/trace");
  await d.enter("Value to trace", "8 ");
  await eventually(async () => (await d.column("Path by path", 2)).at(-1), "Dropped");
});

answer("a large join is downloaded whole, and a late failure gives its reason", async (d) => {
  record(d, "large", ["id,v", ...numbered(200_000, ",some text of some length")], "@a | @b");
  const join = 'SELECT a.id, a.v, b.v FROM "large/a" a JOIN "large/b" b USING (id)';
  await d.open("/sql");
  await runQuery(d, join);
  await d.see("The download has them all");
  assert.equal((await d.download()).toString().split("\n").length, 200_002);
  await d.see("Downloaded.");
  await runQuery(d, 'SELECT id, abs(iif(id = 199999, -9223372036854775807 - 1, 0)) FROM "large/a"');
  await d.button("Download CSV").click();
  await d.see(/The download failed: .*integer overflow/);
});

answer("an edited query is kept and downloaded, and a search is made again", async (d) => {
  await d.open("/sql?q=SELECT 1 AS n");
  const editor = d.page.getByRole("textbox", { name: "Query" });
  await editor.fill("SELECT 2 AS n");
  assert.equal((await d.download()).toString(), "n\n2\n");
  await d.page.reload();
  await eventually(() => editor.inputValue(), "SELECT 2 AS n");

  await d.link("Search").click();
  await d.enter("Search every run", "quokka");
  await d.see("No message or parameter holds that text");
  d.home.sh("tapline exec --name zoo -- sh -c 'echo quo\"\"kka'; tapline ls");
  await d.enter("Search every run", "quokka");
  await d.page.getByRole("row", { name: /zoo.*quokka/ }).waitFor();
  await d.link("SQL").click();
  await eventually(() => editor.inputValue(), "SELECT 2 AS n");
});

answer("a guarded cell is told of, and can be had exactly", async (d) => {
  record(d, "handles", ["id,who", "1,@handle", "2,ada"], "@a");
  const notice = "1 cell that a spreadsheet would run as a formula got a leading apostrophe";
  await d.open("/runs/handles/path");
  await d.button("Copy Data").click();
  await d.see(notice);
  await d.button("Copy exactly").click();
  const copied = (): Promise<string> => d.page.evaluate(() => navigator.clipboard.readText());
  await eventually(copied, "id\twho\n1\t@handle\n2\tada\n");
  for (const page of ["/runs/handles/path?sort=id", '/sql?q=SELECT id, who FROM "handles/a"']) {
    await d.open(page);
    assert.equal((await d.download()).toString(), "id,who\n1,'@handle\n2,ada\n");
    await d.see(notice);
    assert.equal((await d.download("Download exactly")).toString(), "id,who\n1,@handle\n2,ada\n");
  }
});

answer("today is the browser's day", async (d) => {
  const HOUR = 3600;
  const now = Math.floor(Date.now() / 1000);
  const east = 12 - new Date().getUTCHours() || 1; // It is about noon there, and not in UTC.
  const sinceMidnight = (now + east * HOUR) % (24 * HOUR);
  for (const [name, after] of [
    ["night-before", -600],
    ["night-after", 600],
  ] as const)
    d.home.sh(`actor skew=${after - sinceMidnight} run=${name} end`);
  const browser = await d.page.context().newCDPSession(d.page);
  const timezoneId = `Etc/GMT${east > 0 ? "-" : "+"}${Math.abs(east)}`;
  await browser.send("Emulation.setTimezoneOverride", { timezoneId });
  await d.open("/runs?since=today&q=night");
  await eventually(() => d.column("Runs", 2), ["night-after"]);
  await browser.detach();
});

answer("a stage that fails is red in the graph, between the probes round it", async (d) => {
  const fail = (status: number): string =>
    `nice --adjustment=1 awk "{ print } END { exit ${status} }"`;
  const line = `seq 5 | tapline probe a | ${fail(2)} | tapline probe b | ${fail(3)}`;
  d.home.sh(`tapline exec --name broken -c '${line}'`, 3);
  await d.open("/runs/broken/flow");
  await d.see(`2 tasks failed: nice --adjustment=1`);
  const nodes = (): Promise<unknown[]> =>
    d.page
      .locator(".flow-node")
      .evaluateAll((all) =>
        all
          .sort((one, other) => one.getBoundingClientRect().x - other.getBoundingClientRect().x)
          .map((node) => [node.ariaLabel, node.classList.contains("bad")]),
      );
  await eventually(nodes, [
    ["a: succeeded", false],
    [`${fail(2)}: failed`, true],
    ["b: succeeded", false],
    [`${fail(3)}: failed`, true],
  ]);
});

answer("an axis names its zone, and a sum keeps every digit", async (d) => {
  const rows = ["01:00:00+05:30,9007199254740993,1234567891.01", "09:00:00+05:30,2,1234567891.03"];
  record(d, "figures", ["at,n,amount", ...rows.map((row) => `2026-03-01T${row}`)], "@a");
  await d.open("/runs/figures/path?chart=histogram%26x=at");
  await d.card("Histogram").getByText("The axis of at is in UTC").waitFor();
  await d.link("Columns").click();
  await eventually(() => d.column("Columns", 8), ["–", "9007199254740995", "2469135782.04"]);
  assert.deepEqual(await d.column("Columns", 9), ["–", "~4.5035996273705e+15", "1234567891.02"]);
});

answer("rows of 300 KB fill the screen, at the top and at the end", async (d) => {
  record(d, "wide", ["id,text", ...numbered(90, `,${"x".repeat(300_000)}`)], "@a");
  await d.page.setViewportSize({ ...LAPTOP, height: 1000 });
  await d.open("/runs/wide/path");
  const ends = async (): Promise<unknown[]> => {
    const ids = (await d.rowsInView()).map(([id]) => id);
    return [ids.length > 15 && ids.every(Boolean), ids.includes("1"), ids.includes("90")];
  };
  await eventually(ends, [true, true, false]);
  await d.page.getByRole("grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  await eventually(ends, [true, false, true]);
  await d.page.setViewportSize(LAPTOP);
});

browserTest("answers", async (d, context) => {
  for (const [name, body] of cases) await context.test(name, () => body(d));
});
