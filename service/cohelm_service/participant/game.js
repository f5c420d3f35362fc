// The game, which is another program with a page of its own, in a frame that fills this one.

let frame = document.getElementById("game");
let address = null;

export const hasGame = () => address !== null;

/** The frame loads at once, so that it is ready when a mission starts. */
export function loadGame(url, language) {
  const wanted = url && `${url}${url.includes("#") ? "&" : "#"}language=${encodeURIComponent(language)}`;
  if (wanted === address) return;
  address = wanted;
  if (!wanted) return;
  // In the old frame, a change in the fragment alone would load nothing.
  const fresh = Object.assign(frame.cloneNode(), { src: wanted, sandbox: "allow-scripts allow-same-origin" });
  frame.replaceWith(fresh);
  frame = fresh;
}

/** The game has the keyboard while it is `playing`, and never otherwise. */
export function showGame(shown, playing) {
  frame.classList.toggle("shown", shown);
  frame.inert = !playing;
  if (playing && document.activeElement !== frame) frame.focus();
  if (!playing && document.activeElement === frame) {
    frame.blur();
    window.focus();
  }
}

export const isFullScreen = () => Boolean(document.fullscreenElement) || matchMedia("(display-mode: fullscreen)").matches;

/** Gaze areas are fractions of the screen. Browsers allow this only just after a key or a click. */
export function fillScreen() {
  if (!isFullScreen() && navigator.userActivation.isActive) {
    document.documentElement.requestFullscreen().catch(() => {});
  }
}
