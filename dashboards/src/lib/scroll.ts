// The pages scroll inside <main> and arrive late, so the browser cannot restore their places.
const places = new Map<string, number>();
let restoring: AbortController | undefined;

export function rememberPlace(href: string): void {
  restoring?.abort();
  places.set(href, document.querySelector("main")?.scrollTop ?? 0);
}

/** Keeps to the place while the page fills in, until the user does something. */
export function restorePlace(href: string): void {
  const [main, top] = [document.querySelector("main"), places.get(href)];
  if (!main || top === undefined) return;
  const observer = new MutationObserver(() => main.scrollTo(0, top));
  observer.observe(main, { childList: true, subtree: true });
  const controller = (restoring = new AbortController());
  const { signal } = controller;
  signal.addEventListener("abort", () => observer.disconnect());
  for (const input of ["wheel", "pointerdown", "keydown"])
    addEventListener(input, () => controller.abort(), { signal });
  main.scrollTo(0, top);
}
