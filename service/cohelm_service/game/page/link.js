// The WebSocket to the game. It reconnects for ever, and any frame is enough to rejoin a mission.

const RETRY_MS = 500;
const GONE = "The game is not running. This page rejoins it as soon as it answers.";
const REFUSED = "Open the whole address that cohelm printed, with its token.";

let socket = null;

export function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** `listener` has onSetup(setup), onFrame(frame) and onLost(reason). */
export function connect(listener) {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  const retry = (reason) => {
    listener.onLost(reason);
    setTimeout(connect, RETRY_MS, listener);
  };
  if (!/^[\w-]+$/.test(token)) return retry(REFUSED);

  let admitted = false;
  socket = new WebSocket(`ws://${location.host}/play`, ["cohelm-game", token]);
  socket.onmessage = ({ data }) => {
    admitted = true;
    const { setup, frame } = JSON.parse(data);
    if (setup) listener.onSetup(setup);
    else listener.onFrame(frame);
  };
  socket.onclose = async () => {
    if (admitted) return retry("Reconnecting to the game…");
    // A browser does not say why a handshake failed. If pages are served, it was the token.
    retry(await fetch("icon.svg").then(() => REFUSED, () => GONE));
  };
}
