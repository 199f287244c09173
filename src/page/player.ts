// The clock of the page, with its button and scrubber, and the scene and plots that follow it.

import { brief, type Picture } from "./data";
import { find } from "./dom";
import { Plots } from "./plots";
import { Stage } from "./stage";

export class Player {
  time = 0;
  /** Called at the end while playing. It returns whether more is coming; if not, play starts over. */
  onEnd: () => boolean = () => false;

  private readonly stage = new Stage();
  private readonly plots = new Plots((time) => this.hold(time));
  private readonly button = find<HTMLButtonElement>("play");
  private readonly scrubber = find<HTMLInputElement>("scrubber");
  private readonly pace = find<HTMLSelectElement>("pace");
  private picture?: Picture;
  private playing = false;
  private request = 0;

  constructor() {
    this.button.addEventListener("click", () => this.play(!this.playing));
    this.scrubber.addEventListener("input", () => {
      const { start, end } = this.picture ?? { start: 0, end: 0 };
      this.hold(start + (this.scrubber.valueAsNumber / Number(this.scrubber.max)) * (end - start));
    });
    document.addEventListener("keydown", (event) => {
      if (event.key === " " && event.target === document.body) {
        event.preventDefault();
        this.play(!this.playing);
      }
    });
  }

  /** With `continued`, the picture goes on from the one that is shown. */
  show(picture: Picture, continued: boolean): void {
    const first = !this.picture;
    this.picture = picture;
    document.title = picture.title;
    find("title").textContent = picture.title;
    find("transport").hidden = !picture.scene && !picture.figure?.timed;
    this.stage.show(picture.scene);
    this.plots.show(picture.figure, continued);
    this.seek(first ? picture.start : this.time);
    if (first && picture.scene && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
      this.play(true);
    }
  }

  seek(time: number): void {
    if (!this.picture) {
      return;
    }
    const { start, end } = this.picture;
    const span = end - start || 1;
    this.time = Math.min(Math.max(time, start), end);
    this.scrubber.valueAsNumber = ((this.time - start) / span) * Number(this.scrubber.max);
    const decimals = Math.max(0, 3 - Math.round(Math.log10(span)));
    const clock = decimals <= 6 ? this.time.toFixed(decimals) : brief(this.time, 4);
    find("clock").textContent = `t = ${clock}`;
    this.stage.seek(this.time);
    this.plots.seek(this.time);
  }

  private hold(time: number): void {
    this.play(false);
    this.seek(time);
  }

  private play(playing: boolean): void {
    this.playing = playing;
    this.button.textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    let last: number | undefined;
    const tick = (now: number): void => {
      // A tab that was hidden goes on where it was.
      this.advance(Math.min((now - (last ?? now)) / 1000, 0.25));
      last = now;
      this.request = requestAnimationFrame(tick);
    };
    if (playing) {
      this.request = requestAnimationFrame(tick);
    }
  }

  private advance(seconds: number): void {
    if (this.picture && this.time < this.picture.end) {
      this.seek(this.time + seconds * this.picture.speed * Number(this.pace.value));
    } else if (this.picture && !this.onEnd()) {
      this.seek(this.picture.start);
    }
  }
}
