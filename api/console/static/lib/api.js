// The public calls.

import { session } from "./session.js";

const GETS = new Set(["list-archives", "list-destinations", "whoami"]);
const HOLD_LINES = new Set(["describe-archive", "preview", "job-logs"]);
const PATIENCE_MS = 60_000;

class ApiError extends Error {
  // The status is 0 when no answer came.
  constructor(status, message, retrySeconds = 3) {
    super(message);
    this.status = status;
    this.retrySeconds = retrySeconds;
  }

  get passing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export function urlOf(name) {
  return new URL(`query/${name}`, location.href).href;
}

export async function call(name, body = {}, { token = session.token, headers = {} } = {}) {
  let response, text;
  try {
    response = await fetch(urlOf(name), {
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...headers },
      signal: AbortSignal.timeout(PATIENCE_MS),
      ...(GETS.has(name) ? {} : { method: "POST", body: JSON.stringify(body) }),
    });
    text = await response.text();
  } catch {
    throw new ApiError(0, "The API does not answer");
  }
  if (response.ok) return JSON.parse(text, HOLD_LINES.has(name) ? keepDigits : undefined);
  // Anything but plain text is a proxy's own page, and says nothing of the token.
  const ours = response.headers.get("Content-Type")?.startsWith("text/plain");
  if (ours && token === session.token && response.status === 401) {
    session.end("The token is no longer accepted: it may have been revoked, or have expired.");
  }
  const message = ours ? text.trim() : `The API cannot be reached: status ${response.status}`;
  throw new ApiError(response.status, message, Number(response.headers.get("Retry-After")) || undefined);
}

// Returns a function that submits a job. The same body sent through it twice makes one job,
// also when the first answer was lost.
export function submitter() {
  const keys = new Map();
  return async (body) => {
    const text = JSON.stringify(body);
    // crypto.randomUUID is absent on plain http.
    if (!keys.has(text)) keys.set(text, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    return (await call("hydrate", body, { headers: { "Idempotency-Key": keys.get(text) } })).jobId;
  };
}

// A number that JavaScript would round or respell, such as a 64-bit id, keeps its text.
function keepDigits(_key, value, { source }) {
  return typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value;
}
