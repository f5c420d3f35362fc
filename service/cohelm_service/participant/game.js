// The game, which is another program with a page of its own, in a frame that fills this one.

const frame = document.getElementById("game");
let address = null;

export const hasGame = () => address !== null;

/** The frame loads at once, so that it is ready when a mission starts. */
export function loadGame(url, language) {
  const wanted = url && `${url}${url.includes("#") ? "&" : "#"}language=${encodeURIComponent(language)}`;
  if (wanted === address) return;
  address = wanted;
  // A change in the fragment alone would load nothing.
  frame.src = "about:blank";
  if (wanted) frame.addEventListener("load", () => address === wanted && (frame.src = wanted), { once: true });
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
