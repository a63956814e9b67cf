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

/** Takes the token out of the address, so that no link or screenshot carries it. */
export function adoptToken(): void {
  const query = new URLSearchParams(location.search);
  const token = query.get("token");
  if (token === null) return;
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", address(location.pathname, { token: null }, query));
}

export async function requestText(url: string, init: RequestInit = {}): Promise<string> {
  const token = encodeURIComponent(localStorage.getItem(TOKEN_KEY) ?? "");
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
