// The daemon's REST API. The token comes in the address's fragment, and stays only in this tab.

const TOKEN_KEY = "cohelm-token";

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem(TOKEN_KEY, token);
    history.replaceState(null, "", location.pathname);
  }
}
takeToken();
addEventListener("hashchange", takeToken);

export class Refusal extends Error {
  constructor(status, detail) {
    super(status === 401 ? "Open the whole address that cohelm printed, with its token." : detail);
  }
}

async function request(path, options = {}) {
  const reply = await fetch(`api/${path}`, {
    ...options,
    headers: {
      authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`,
      "content-type": "application/json",
    },
  });
  if (!reply.ok) throw new Refusal(reply.status, (await reply.json()).detail);
  return reply;
}

export async function get(path) {
  return (await request(path)).json();
}

export async function post(path, body = {}) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** Each journal entry as it happens, after one null when the stream is open. */
export async function* events() {
  // EventSource cannot send a token.
  const reader = (await request("events")).body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  yield null;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unread + part.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}
