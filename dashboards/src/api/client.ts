import { address, BASE, type Params } from "../lib/address";
import { withoutOptions } from "../lib/options";

const TOKEN_KEY = `tapline.token${BASE}`;

/** The status of a request that got no answer. */
export const UNREACHABLE = 0;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const TOKENS_KEPT = 4;

/** All tabs share these, newest first. An old bookmark brings a stale one, so the earlier ones are
 * kept to fall back on. */
function tokens(): string[] {
  return localStorage.getItem(TOKEN_KEY)?.split(" ") ?? [];
}

function keepTokens(list: string[]): void {
  localStorage.setItem(TOKEN_KEY, [...new Set(list)].slice(0, TOKENS_KEPT).join(" "));
}

/** Takes the token out of the address, so that no link or screenshot carries it. */
export function adoptToken(): void {
  const query = new URLSearchParams(location.search);
  const token = query.get("token");
  if (token === null) return;
  keepTokens([encodeURIComponent(token), ...tokens()]);
  history.replaceState(null, "", address(location.pathname, { token: null }, query));
}

export async function requestText(url: string, init: RequestInit = {}): Promise<string> {
  const [token = ""] = tokens();
  let response: Response, text: string;
  try {
    response = await fetch(`${BASE}/api${url}`, {
      ...init,
      headers: { Authorization: `Bearer ${token}` },
    });
    text = await response.text();
  } catch {
    throw new ApiError(UNREACHABLE, "the dashboard's server does not answer");
  }
  if (response.ok) return text;
  const others = tokens().filter((each) => each !== token);
  if (response.status === 401 && others.length > 0) {
    keepTokens(others);
    return requestText(url, init);
  }
  // A request that is too long is refused before it reaches the API, and so not in JSON.
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const reason = isJson ? (JSON.parse(text) as { error: string }).error : response.statusText;
  throw new ApiError(response.status, withoutOptions(reason));
}

export async function request<T>(url: string, init?: RequestInit): Promise<T> {
  return JSON.parse(await requestText(url, init)) as T;
}

export function post<T>(path: string, params?: Params): Promise<T> {
  return request<T>(address(path, params), { method: "POST" });
}
