// The daemon's REST API. The token comes in the address's fragment, and stays only in this tab.

const TOKEN_KEY = "cohelm-token";
const NO_TOKEN = "Open the whole address that cohelm printed, with its token.";
const NO_ANSWER = "The daemon does not answer.";

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem(TOKEN_KEY, token);
    history.replaceState(null, "", location.pathname);
  }
}
takeToken();
addEventListener("hashchange", takeToken);

/** Its message is for the operator. The status is 0 when there was no answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function unanswered() {
  throw new Refusal(0, NO_ANSWER);
}

async function request(path, options = {}) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`, "content-type": "application/json" };
  const reply = await fetch(`api/${path}`, { ...options, headers }).catch(unanswered);
  if (reply.ok) return reply;
  if (reply.status === 401) throw new Refusal(401, NO_TOKEN);
  const { detail } = await reply.json().catch(() => ({ detail: "The daemon failed. Its terminal says why." }));
  throw new Refusal(reply.status, detail);
}

export async function get(path, options) {
  return (await request(path, options)).json().catch(unanswered);
}

export async function post(path, body = {}) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json().catch(unanswered);
}

/** Each journal entry as it happens, after one null when the stream is open. */
export async function* events(signal) {
  // EventSource cannot send a token.
  const reader = (await request("events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader.read().catch(unanswered);
  let unread = "";
  yield null;
  for (let part = await read(); !part.done; part = await read()) {
    const lines = (unread + part.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}
