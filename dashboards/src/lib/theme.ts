import { Store } from "./store";

type Theme = "light" | "dark";

const KEY = "tapline.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const system = (): Theme => (systemIsDark.matches ? "dark" : "light");

export const theme = new Store<Theme>("light");

function apply(): void {
  const chosen = localStorage.getItem(KEY);
  const now = chosen === "light" || chosen === "dark" ? chosen : system();
  document.documentElement.dataset.theme = now;
  theme.set(now);
}

export function startTheme(): void {
  apply();
  systemIsDark.addEventListener("change", apply);
}

/** Going back to the system's theme means following it again. */
export function toggleTheme(): void {
  const other = theme.value === "dark" ? "light" : "dark";
  if (other === system()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, other);
  apply();
}
