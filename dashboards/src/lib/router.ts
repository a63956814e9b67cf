// The address is the state of the view, so each view can be shared and Back undoes a step.
import { useEffect } from "preact/hooks";
import { address, BASE, type Params } from "./address";
import { rememberPlace, restorePlace } from "./scroll";
import { Store, useStore } from "./store";

const here = new Store(new URL(location.href));

/** Counts the times that the user went to the address they were at, which asks everything again. */
export const revisits = new Store(0);

function readAddress(): void {
  here.set(new URL(location.href));
}

export function navigate(href: string, replace = false): void {
  if (href === location.pathname + location.search) {
    if (!replace) revisits.set(revisits.value + 1);
    return;
  }
  const samePage = new URL(href, location.href).pathname === location.pathname;
  if (!replace) rememberPlace(location.href);
  if (!replace && !samePage) document.querySelector("main")?.scrollTo(0, 0);
  history[replace ? "replaceState" : "pushState"](null, "", href);
  readAddress();
}

function followLink(event: MouseEvent): void {
  if (event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const link = event.target instanceof Element ? event.target.closest("a:not([download])") : null;
  const href = link?.getAttribute("href");
  if (!href?.startsWith("/")) return;
  event.preventDefault();
  navigate(href);
}

export function startRouter(): void {
  readAddress();
  addEventListener("popstate", () => {
    rememberPlace(here.value.href);
    readAddress();
    restorePlace(location.href);
  });
  addEventListener("click", followLink);
}

export function useSegments(): string[] {
  const { pathname } = useStore(here);
  const path = `${pathname}/`.startsWith(`${BASE}/`) ? pathname.slice(BASE.length) : pathname;
  return path.split("/").filter(Boolean);
}

export interface Query {
  text(name: string): string;
  list(name: string): string[];
  /** A whole number from 0, or undefined for anything else. */
  number(name: string): number | undefined;
  /** This view's address, with some parameters changed. */
  href(changes: Params): string;
  set(changes: Params): void;
  /** As `set`, for steps too small to go Back over. */
  amend(changes: Params): void;
}

export function useQuery(): Query {
  const { pathname, searchParams } = useStore(here);
  const text = (name: string): string => searchParams.get(name) ?? "";
  const href = (changes: Params): string => address(pathname, changes, searchParams);
  return {
    text,
    href,
    list: (name) => searchParams.getAll(name),
    number: (name) => (/^\d{1,15}$/.test(text(name)) ? Number(text(name)) : undefined),
    set: (changes) => navigate(href(changes)),
    amend: (changes) => navigate(href(changes), true),
  };
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Tapline`;
  }, [title]);
}
