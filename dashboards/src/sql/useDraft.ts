import { useLayoutEffect, useState } from "preact/hooks";
import { BASE } from "../lib/address";

const keyOf = (query: string): string => `tapline.draft${BASE} ${query}`;

/** The editor's text. What has not been run is kept for this tab, under the query that it began
 * as, and also for the empty console that the top bar leads to. */
export function useDraft(query: string): [string, (text: string) => void, forget: () => void] {
  const [draft, setDraft] = useState(query);
  useLayoutEffect(() => setDraft(sessionStorage.getItem(keyOf(query)) ?? query), [query]);
  const keys = [keyOf(query), keyOf("")];
  return [
    draft,
    (text) => {
      setDraft(text);
      for (const key of keys) sessionStorage.setItem(key, text);
    },
    () => {
      for (const key of keys)
        if (sessionStorage.getItem(key) === draft) sessionStorage.removeItem(key);
    },
  ];
}
