// The REST interface. The token travels in a header and never in a cookie, so no other site can use it.

const tokenKey = "nightjar-token";

export const session = {
  get token() {
    return localStorage.getItem(tokenKey);
  },
  set token(value) {
    value ? localStorage.setItem(tokenKey, value) : localStorage.removeItem(tokenKey);
  },
  onEnd() {},
  mayActOn(owner) {
    return !this.read_only && (this.operator || this.user === owner);
  },
};

async function send(path, { method = "GET", query = {}, body, signal, token = session.token, headers = {} } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== "");
  const response = await fetch(`api/v1/${path}?${new URLSearchParams(given)}`, {
    method,
    signal,
    headers: { Authorization: `Bearer ${token}`, ...headers },
    body: body && JSON.stringify(body),
  });
  if (response.ok) return response;
  if (response.status === 401 && token === session.token) session.onEnd();
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}

export async function call(path, options) {
  const response = await send(path, options);
  return response.status === 204 ? null : response.json();
}

export async function download(path) {
  const response = await send(path);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = response.headers.get("Content-Disposition").split('"')[1];
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// EventSource cannot send a token. A heartbeat comes as null.
export async function follow(signal, onChange, onPulse) {
  while (!signal.aborted) {
    try {
      const reader = (await send("events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
      onPulse(true);
      for (let rest = "", piece; !(piece = await reader.read()).done;) {
        const events = (rest + piece.value).split("\n\n");
        rest = events.pop();
        for (const event of events) {
          const [, data] = event.split("event: change\ndata: ");
          if (data || event === ":") onChange(data ? JSON.parse(data) : null);
        }
      }
    } catch {
      if (signal.aborted) return;
    }
    onPulse(false);
    await pause(2000);
  }
}
