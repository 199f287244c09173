// A scene's shapes at any time, blended from the frames around it.

import { Color, Matrix4, SRGBColorSpace, Vector3 } from "three";
import { type ActorData, countUpTo, type Form, type SceneData, unpack } from "./data";

// Where the fields of a Pose lie among its channels.
const COLOUR = 12;
const OPACITY = 15;
const WEIGHT = 16;
const TEXT = 17;
const POINTS = 18;

export interface Footprint {
  at: Vector3;
  opacity: number;
}

export interface Shape {
  form: Form;
  screen: boolean;
  /** If not, only its trail is left. */
  there: boolean;
  place: Matrix4;
  origin: Vector3;
  colour: Color;
  opacity: number;
  weight: number;
  text: string;
  /** They have been placed. */
  points: Vector3[];
  trail: Footprint[];
}

export interface View {
  target: Vector3;
  eye: Vector3;
  width: number;
  height: number;
}

export interface Moment {
  view: View;
  shapes: Shape[];
}

interface Actor {
  data: ActorData;
  channels: (number | Float64Array)[];
  footprints: Float64Array;
}

export class Scene {
  private readonly times: Float64Array;
  private readonly views: Float64Array;
  private readonly actors: Actor[];

  constructor(readonly data: SceneData) {
    this.times = unpack(data.times);
    this.views = unpack(data.views);
    this.actors = data.actors.map((actor) => ({
      data: actor,
      channels: actor.channels.map((c) => (typeof c === "string" ? unpack(c) : c)),
      footprints: unpack(actor.footprints),
    }));
  }

  at(time: number): Moment {
    const times = this.times;
    const frame = Math.max(0, countUpTo(times.length, (i) => times[i], time) - 1);
    const next = Math.min(frame + 1, times.length - 1);
    const share = next > frame ? (time - times[frame]) / (times[next] - times[frame]) : 0;
    const view = Array.from(
      { length: 8 },
      (_, i) => (1 - share) * this.views[8 * frame + i] + share * this.views[8 * next + i],
    );
    return {
      view: {
        target: new Vector3().fromArray(view),
        eye: new Vector3().fromArray(view, 3),
        width: view[6],
        height: view[7],
      },
      shapes: this.actors
        .filter(
          ({ data }) => frame >= data.first && (frame < data.first + data.count || data.trail),
        )
        .map((actor) => this.shape(actor, frame - actor.data.first, share, time)),
    };
  }

  private shape(actor: Actor, frame: number, share: number, time: number): Shape {
    const { form, screen, count } = actor.data;
    const [from, to] = [Math.min(frame, count - 1), Math.min(frame + 1, count - 1)];
    const n = actor.channels.map((c, i) =>
      typeof c === "number" ? c : c[from] + (i === TEXT ? 0 : share) * (c[to] - c[from]),
    );
    const column = (index: number): Vector3 => new Vector3().fromArray(n, 3 * index);
    const origin = column(3);
    const place = new Matrix4().makeBasis(column(0), column(1), column(2)).setPosition(origin);
    return {
      form,
      screen,
      there: frame < count,
      place,
      origin,
      colour: new Color().setRGB(n[COLOUR], n[COLOUR + 1], n[COLOUR + 2], SRGBColorSpace),
      opacity: n[OPACITY],
      weight: n[WEIGHT],
      text: this.data.texts[n[TEXT]],
      points: Array.from({ length: (n.length - POINTS) / 3 }, (_, i) =>
        column(POINTS / 3 + i).applyMatrix4(place),
      ),
      trail: this.trail(actor, time, n[OPACITY]),
    };
  }

  private trail({ data, footprints }: Actor, time: number, opacity: number): Footprint[] {
    const upTo = (limit: number): number =>
      countUpTo(footprints.length / 4, (i) => footprints[4 * i], limit);
    const trail: Footprint[] = [];
    for (let i = upTo(time - data.trail), end = upTo(time); i < end; i++) {
      const fade = 1 - (time - footprints[4 * i]) / data.trail;
      trail.push({
        at: new Vector3().fromArray(footprints, 4 * i + 1),
        opacity: opacity * this.data.trailOpacity * fade,
      });
    }
    return trail;
  }
}
