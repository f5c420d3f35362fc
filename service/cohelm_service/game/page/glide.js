// The game's numbers change in steps. A glide moves between them at the screen's own pace.

export class Glide {
  #from = 0;
  #to = null;
  #startMs = 0;

  /** A quantity that wraps, such as an angle, gives its `period` and goes the short way round. */
  constructor(stepS, period = Infinity) {
    // A little longer than a step, so that a late one causes no halt.
    this.durationMs = 1300 * stepS;
    this.period = period;
  }

  aim(value, nowMs) {
    if (value === this.#to) return;
    const from = this.#to === null ? value : this.at(nowMs);
    const turns = Math.round((value - from) / this.period);
    this.#from = turns ? from + turns * this.period : from;
    this.#to = value;
    this.#startMs = nowMs;
  }

  at(nowMs) {
    const done = Math.min(1, (nowMs - this.#startMs) / this.durationMs);
    return this.#from + (this.#to - this.#from) * done;
  }
}
