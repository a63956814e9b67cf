import { address, BASE, type Params } from "../lib/address";
import { withoutOptions } from "../lib/options";
import { announce, attempt } from "../lib/toast";
import { post, request, requestText } from "./client";

const POLL_INTERVAL = 250;
/** After this a ticket is of no use. */
const TICKET_LIFE = 30_000;

interface Outcome {
  state: "unknown" | "running" | "done" | "canceled" | "failed";
  error: string | null;
  notes: string[];
}

/** A browser tells the page nothing of a download, so the server is asked how it went. */
async function outcomeOf(ticket: string): Promise<Outcome> {
  const deadline = Date.now() + TICKET_LIFE;
  for (;;) {
    const outcome = await request<Outcome>(`/downloads/${ticket}`);
    if (outcome.error !== null)
      throw new Error(`the download failed: ${withoutOptions(outcome.error)}`);
    if (outcome.state === "done" || outcome.state === "canceled") return outcome;
    if (outcome.state === "unknown" && Date.now() > deadline)
      throw new Error("the browser did not start the download");
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
  }
}

/** `take` fetches a CSV file with the parameters that it is given, and says what it has done. */
function deliver(verb: string, params: Params, take: (params: Params) => Promise<string>): void {
  attempt(async () => {
    const { ticket } = await post<{ ticket: string }>("/tickets");
    const done = await take({ ...params, ticket });
    const { state, notes } = await outcomeOf(ticket);
    if (state === "canceled") return announce("The download was canceled.");
    const exactly = {
      text: `${verb} exactly`,
      run: () => deliver(verb, { ...params, exact: true }, take),
    };
    const guarded = notes.some((note) => note.includes("; --exact "));
    announce(done, false, notes, guarded ? exactly : undefined);
  });
}

/** The browser writes it straight to disk. */
export function download(path: string, params: Params): void {
  deliver("Download", params, (params) => {
    announce("Downloading…");
    const link = document.createElement("a");
    link.href = address(`${BASE}/api${path}`, params);
    link.download = "";
    link.click();
    return Promise.resolve("Downloaded.");
  });
}

export function copy(path: string, params: Params, write: (csv: string) => Promise<string>): void {
  deliver("Copy", params, (params) => requestText(address(path, params)).then(write));
}
