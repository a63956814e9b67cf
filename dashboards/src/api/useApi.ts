import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { revisits } from "../lib/router";
import { useStore } from "../lib/store";
import { ApiError, request, UNREACHABLE } from "./client";
import { reconnections, refreshes, type Refresh } from "./connection";

export interface Answer<T> {
  data?: T;
  error?: ApiError;
  /** Asks again. What is shown stays until the answer comes. */
  reload: () => void;
}

interface Options<T> {
  refresh?: Refresh;
  /** While this stays the same, the last answer stands in for the next. By default, the URL. */
  subject?: string | null;
  /** Makes it a POST. */
  body?: string;
  /** Fetches an answer that takes more than one request. */
  load?: (url: string, init: RequestInit) => Promise<T>;
}

interface Outcome<T> {
  subject: string | null;
  data?: T;
  error?: ApiError;
}

/** One request is out at a time, so a slow answer delays the next and they never pile up. */
export function useApi<T>(url: string | null, options: Options<T> = {}): Answer<T> {
  const { refresh = "never", subject = url, body, load = request<T> } = options;
  const [outcome, setOutcome] = useState<Outcome<T>>({ subject });
  const [reloads, setReloads] = useState(0);
  const [finished, setFinished] = useState(0);
  const counters = [
    useStore(refreshes[refresh]),
    useStore(reconnections),
    useStore(revisits),
    reloads,
  ];
  const question = [url, subject, refresh, ...counters].join("\n");
  const flight = useRef<{ question?: string; controller?: AbortController }>({});

  useLayoutEffect(
    () => () => {
      flight.current.controller?.abort();
      flight.current = {};
    },
    [subject],
  );

  useLayoutEffect(() => {
    if (url === null || flight.current.controller || flight.current.question === question) return;
    const controller = new AbortController();
    flight.current = { question, controller };
    const finish = (update: (last: Outcome<T>) => Outcome<T>): void => {
      if (controller.signal.aborted) return;
      flight.current = { question };
      setOutcome(update);
      setFinished((times) => times + 1);
    };
    load(url, { method: body ? "POST" : "GET", body, signal: controller.signal }).then(
      (data) => finish(() => ({ subject, data })),
      (error: ApiError) =>
        finish((last) =>
          error.status === UNREACHABLE && last.subject === subject && last.data
            ? last
            : { subject, error },
        ),
    );
  }, [url, body, subject, question, finished, load]);

  const { data, error } = outcome.subject === subject ? outcome : ({} as Outcome<T>);
  return { data, error, reload: () => setReloads(reloads + 1) };
}
