import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, post, request, UNREACHABLE } from "../api/client";
import type { PathName, Viewing } from "../api/types";
import { pathParams } from "../lib/address";

/** Each poll renews the lease of 4 s. */
const POLL_INTERVAL = 400;

export interface Viewer {
  state: Viewing | undefined;
  attached: boolean;
  /** It will hold the job after the next batch. */
  pausing: boolean;
  /** The breakpoint, or "". */
  condition: string;
  /** It has been changed during this hold, and so applies from the next batch. */
  edited: boolean;
  /** The tap of the latest viewer that has had rows. */
  tap: number | undefined;
  attach: (pause: boolean) => Promise<void>;
  /** While the job is held, it takes effect when the job goes on. */
  breakWhen: (condition: string) => Promise<void>;
  steer: (order: "pause" | "step" | "continue" | "detach") => Promise<void>;
}

const isAttached = (state?: Viewing): boolean =>
  state !== undefined && ["waiting", "flowing", "held"].includes(state.state);

/** A tap that can hold the job. It lets go when the page is left. */
export function useViewer(run: number, path: PathName): Viewer {
  const [state, setState] = useState<Viewing>();
  const [condition, setCondition] = useState("");
  const [edited, setEdited] = useState<string>();
  const [pauseAsked, setPauseAsked] = useState(false);
  // Counts orders, so that a poll which an order has overtaken is not believed.
  const orders = useRef(0);
  const attached = isAttached(state);
  const withRows = useRef<number>();
  if (state?.rows_shown) withRows.current = state.data_tap_id;
  const url = attached ? `/viewers/${state?.data_tap_id}` : undefined;

  useEffect(() => {
    if (!url) return;
    let left = false;
    const timer = setInterval(() => {
      const asked = orders.current;
      const current = (): boolean => !left && asked === orders.current;
      request<Viewing>(url).then(
        (now) => current() && setState(now),
        (error: ApiError) => current() && error.status !== UNREACHABLE && setState(undefined),
      );
    }, POLL_INTERVAL);
    // If this request is lost, the lease runs out and has the same effect.
    const detach = (): void =>
      void request(`${url}/detach`, { method: "POST", keepalive: true }).catch(() => undefined);
    addEventListener("pagehide", detach);
    return () => {
      left = true;
      clearInterval(timer);
      removeEventListener("pagehide", detach);
      detach();
    };
  }, [url]);

  function adopt(now: Viewing): void {
    orders.current++;
    setState(now);
  }

  /** A tap's breakpoint is fixed, so a new one takes its place. Only then does the old let go. */
  async function attach(pause: boolean, break_when = ""): Promise<void> {
    adopt(await post<Viewing>(`/runs/${run}/viewers`, { ...pathParams(path), pause, break_when }));
    setCondition(break_when);
    setEdited(undefined);
    setPauseAsked(pause);
  }

  const pausing = pauseAsked && attached && !state?.hold;
  return {
    state,
    attached,
    pausing,
    condition: attached ? (edited ?? condition) : "",
    edited: attached && edited !== undefined,
    tap: withRows.current,
    attach,
    async breakWhen(wanted) {
      if (state?.hold) setEdited(wanted === condition ? undefined : wanted);
      else await attach(pausing, wanted);
    },
    async steer(order) {
      const endsHold = order === "step" || order === "continue";
      if (endsHold && edited !== undefined) return attach(order === "step", edited);
      adopt(await post<Viewing>(`${url}/${order}`, { hold: endsHold && state?.hold?.number }));
      setPauseAsked(order === "pause" || order === "step");
    },
  };
}
