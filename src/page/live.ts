// The live page: asks `hyb view` for a new run whenever a parameter or the file changes.

import { Controls } from "./controls";
import type { Model, Outcome } from "./data";
import { find } from "./dom";
import type { Player } from "./player";

const WATCH_MILLISECONDS = 250;
const GONE = "hyb view has stopped. Start it again, and open the address that it prints.";

function tell(text: string, failed: boolean): void {
  const messages = find("messages");
  messages.textContent = text;
  messages.hidden = text === "";
  messages.classList.toggle("failed", failed);
}

async function ask<T>(path: string, query: [string, string][], signal?: AbortSignal): Promise<T> {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const address = `${path}?${new URLSearchParams([["token", token], ...query])}`;
  const response = await fetch(address, { signal }).catch(() => {
    throw new Error(GONE);
  });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}

export class Live {
  private readonly goOn = find<HTMLInputElement>("go-on");
  private readonly controls = new Controls(() => this.run(this.goOn.checked));
  private version?: number;
  private shown?: Outcome;
  private pending?: AbortController;

  constructor(private readonly player: Player) {
    find("live").hidden = false;
    find("restart").addEventListener("click", async () => {
      await this.run(false);
      player.seek(Number.NEGATIVE_INFINITY);
    });
    find("reset").addEventListener("click", () => {
      this.controls.chosen.clear();
      this.run(this.goOn.checked);
    });
    player.onEnd = () => {
      const more = this.goOn.checked && this.shown?.whole === true;
      if (more && !this.pending) {
        this.run(true);
      }
      return more;
    };
    this.watch();
  }

  private async watch(): Promise<void> {
    try {
      const model = await ask<Model>("model", []);
      if (model.version !== this.version) {
        this.version = model.version;
        this.controls.declare(model.parameters);
        this.run(false);
      }
      setTimeout(() => this.watch(), WATCH_MILLISECONDS);
    } catch (error) {
      tell((error as Error).message, true);
    }
  }

  /** With `continued`, the run starts from the state that is shown. */
  private async run(continued: boolean): Promise<void> {
    this.pending?.abort();
    const request = new AbortController();
    this.pending = request;
    document.body.ariaBusy = "true";
    const query = Array.from(this.controls.chosen, ([name, value]): [string, string] => [
      `set.${name}`,
      String(value),
    ]);
    const from = continued ? this.shown : undefined;
    if (from) {
      query.push(["stage", String(from.stage)], ["at", String(this.player.time)]);
    }
    try {
      this.show(await ask<Outcome>("run", query, request.signal), from !== undefined);
    } catch (error) {
      if (!request.signal.aborted) {
        this.fail((error as Error).message);
      }
    }
    if (this.pending === request) {
      this.pending = undefined;
      document.body.ariaBusy = "false";
    }
  }

  /** The last good picture stays. */
  private fail(message: string): void {
    tell(message, true);
    this.shown = this.shown && { ...this.shown, whole: false };
  }

  private show(outcome: Outcome, continued: boolean): void {
    this.controls.update(outcome.parameters ?? []);
    if (outcome.picture) {
      tell(outcome.messages, outcome.failed);
      this.shown = outcome;
      this.player.show(outcome.picture, continued);
    } else {
      this.fail(outcome.messages);
    }
  }
}
