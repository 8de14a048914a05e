// Calls to the public API, which is the only way a page changes anything.

class Refusal extends Error {
  constructor(status, { code, cause, remedy }) {
    super([cause, remedy].filter(Boolean).join(" "));
    this.status = status;
    this.code = code;
  }

  /** True when the same request may succeed later. */
  get passing() {
    return [0, 202, 429, 502, 503, 504].includes(this.status) && this.code !== "failed";
  }

  /** True when the request is known to have had no effect. */
  get definite() {
    return this.code === "failed" || (this.status >= 400 && this.status < 500 && !this.passing);
  }
}

export const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function headers(type = "application/json") {
  return { "Content-Type": type, "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
}

/** `route` is "METHOD /path". A file is sent as it is, anything else as JSON. */
export async function call(route, body, moreHeaders = {}) {
  const [method, path] = route.split(" ");
  const address = new URL(path, location.href);
  // Naming the datasource keeps a forgotten tab from changing the one that came after it.
  const { datasource } = document.getElementById("page").dataset;
  if (datasource && method !== "GET") address.searchParams.set("datasource", datasource);
  const content = body instanceof File
    ? { body, headers: headers("application/octet-stream") }
    : { body: JSON.stringify(body), headers: { ...headers(), ...moreHeaders } };
  const response = await fetch(address, { method, ...content }).catch(() => {
    throw new Refusal(0, { cause: "onefold cannot be reached.", remedy: "Check your connection." });
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply?.code !== "pending") return reply;
  throw new Refusal(response.status, reply?.cause ? reply : { cause: "The server gave no usable answer.", remedy: "Try again." });
}
