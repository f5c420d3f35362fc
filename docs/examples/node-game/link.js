// A game's end of cohelm's link. The numbers are those of the rules in docs/game-link.md.

import { Dealer } from "zeromq";

const PROTOCOL = 1;
const HEARTBEAT_S = 1;
const HELLO_EVERY_S = 0.25;
const QUIET_AFTER_S = 3;

const now = () => performance.now() / 1000;

/** Await each call before the next: a ZeroMQ socket does one thing at a time. */
export class GameLink {
  // Nothing queues for an absent controller, and no send waits for one.
  #socket = new Dealer({ immediate: true, sendTimeout: 0, linger: 500, maxMessageSize: 65536 });
  #game;
  #heardAt = -Infinity;
  #beatAt = -Infinity;
  #newest = null;
  #followsNewest = false;
  #ack = null;
  #end = null;

  constructor(address, game) {
    this.#game = game;
    this.#socket.connect(address);
  }

  /** Whether the game should be in its safe state (rule 4). */
  get controllerQuiet() {
    return now() - this.#heardAt >= QUIET_AFTER_S;
  }

  /** The command to apply, or null. Call it from the game loop, at least once a second. */
  async poll() {
    if (this.controllerQuiet) this.#followsNewest = false;
    let fresh = null;
    while (this.#socket.readable) { // Rule 1.
      const [frame] = await this.#socket.receive();
      const message = JSON.parse(frame);
      if (message.type === "error") {
        console.error(`The controller says: ${message.message}`);
      } else if (now() - (message.echo_s ?? now()) < QUIET_AFTER_S) { // Rule 3.
        this.#heardAt = now();
        if (message.type === "command" && (await this.#take(message))) fresh = message;
      }
    }
    await this.#keepAlive();
    return fresh;
  }

  /** Say which settings are now in force (rule 5), and since when on the mission's clock. */
  async acknowledge({ mission, seq }, applied, elapsedS) {
    this.#ack = { type: "ack", mission, seq, applied, elapsed_s: elapsedS };
    await this.#send(this.#ack);
  }

  /** Say that a mission is over. `poll` repeats it until the controller has moved on. */
  async reportEnd(mission, cause, score, elapsedS) {
    this.#end = { type: "end", mission, cause, score, elapsed_s: elapsedS };
    await this.#send(this.#end);
  }

  async #take(command) {
    if (command.controller === this.#newest?.controller) {
      if (command.seq < this.#newest.seq) return false; // Rule 2.
      if (command.seq === this.#newest.seq && this.#followsNewest) {
        if (this.#ack) await this.#send(this.#ack); // The first answer was lost.
        return false;
      }
    }
    this.#newest = command;
    this.#followsNewest = true;
    this.#ack = null;
    return true;
  }

  async #keepAlive() {
    if (now() - this.#beatAt < (this.#followsNewest ? HEARTBEAT_S : HELLO_EVERY_S)) return;
    this.#beatAt = now();
    await this.#send(this.#followsNewest ? { type: "heartbeat" } : { type: "hello", game: this.#game });
    if (this.#end && this.#end.mission === this.#newest?.mission) await this.#send(this.#end);
  }

  async #send(message) {
    try {
      await this.#socket.send(JSON.stringify({ protocol: PROTOCOL, ...message, sent_s: now() }));
    } catch (error) {
      if (error.code !== "EAGAIN") throw error; // EAGAIN: no controller is there just now.
    }
  }
}
