import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { connection } from "../api/connection";
import { useSegments } from "../lib/router";
import { useStore } from "../lib/store";
import { PackagePage } from "../package/PackagePage";
import { RunPage } from "../run/RunPage";
import { RunsPage } from "../runs/RunsPage";
import { SearchPage } from "../runs/SearchPage";
import { SqlPage } from "../sql/SqlPage";
import { ConnectionBanner } from "./ConnectionBanner";
import { Locked } from "./Locked";
import { NoSuchPage } from "./NoSuchPage";
import { Toast } from "./Toast";
import { TopBar } from "./TopBar";

function page([section = "packages", run, tab]: string[]): JSX.Element {
  if (section === "runs") return run ? <RunPage key={run} name={run} tab={tab} /> : <RunsPage />;
  if (section === "packages") return <PackagePage />;
  if (section === "search") return <SearchPage />;
  if (section === "sql") return <SqlPage />;
  return <NoSuchPage />;
}

export function Shell(): JSX.Element {
  const segments = useSegments();
  const locked = useStore(connection) === "locked";
  const main = useRef<HTMLElement>(null);

  // If the link that led to a new page has gone, the keyboard starts at its top.
  const place = segments.join("/");
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [place]);

  return (
    <div class="shell">
      <TopBar section={segments[0] ?? "packages"} />
      <ConnectionBanner />
      <main ref={main} tabIndex={-1}>
        {locked ? <Locked /> : page(segments)}
      </main>
      <Toast />
    </div>
  );
}
