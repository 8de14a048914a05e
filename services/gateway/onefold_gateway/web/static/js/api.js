// Calls to the public API, which is the only way a page changes anything.

export class Refusal extends Error {
  constructor(status, { cause, remedy }) {
    super([cause, remedy].filter(Boolean).join(" "));
    this.status = status;
  }

  /** True when the same request may succeed later. */
  get passing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export const csrfToken = () => document.querySelector("meta[name=csrf-token]").content;

/** Sends `body` as JSON, or as it is if it is a file. `route` is "METHOD /path". */
export async function call(route, body, headers = {}) {
  const [method, path] = route.split(" ");
  const isFile = body instanceof File;
  let response;
  try {
    response = await fetch(path, {
      method,
      headers: {
        "Content-Type": isFile ? "application/octet-stream" : "application/json",
        "X-CSRF-Token": csrfToken(),
        ...headers,
      },
      body: isFile || body === undefined ? body : JSON.stringify(body),
    });
  } catch {
    throw new Refusal(0, { cause: "onefold cannot be reached.", remedy: "Check your connection." });
  }
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  throw new Refusal(response.status, reply?.cause ? reply : { cause: "The server gave no usable answer.", remedy: "Try again." });
}
