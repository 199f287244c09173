// Flat shapes on a canvas: those of a scene in the plane, and those fixed to the picture.

import { Vector2, Vector3 } from "three";
import { brief } from "./data";
import type { Shape } from "./scene";

const SQUARE = [
  new Vector3(-0.5, -0.5),
  new Vector3(0.5, -0.5),
  new Vector3(0.5, 0.5),
  new Vector3(-0.5, 0.5),
];
const TRIANGLE = [SQUARE[0], SQUARE[1], new Vector3(0, 0.5)];

/** Writes centred text. `zoom` is the number of pixels in a unit of the shape's weight. */
export function drawText(
  pen: CanvasRenderingContext2D,
  shape: Shape,
  at: Vector2,
  zoom: number,
  angle: number,
): void {
  const size = shape.weight > 0 ? shape.weight * zoom : 16;
  const lines = shape.text.split("\n");
  pen.save();
  pen.translate(at.x, at.y);
  pen.rotate(-angle);
  pen.font = `${size}px sans-serif`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.fillStyle = shape.colour.getStyle();
  pen.globalAlpha = shape.opacity;
  for (const [i, line] of lines.entries()) {
    pen.fillText(line, 0, (i - (lines.length - 1) / 2) * 1.2 * size);
  }
  pen.restore();
}

export class Plane {
  /** `centre` lies in the middle of a picture of `size`, with `zoom` pixels to a unit. */
  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly size: Vector2,
    private readonly centre: Vector2,
    private readonly zoom: Vector2,
  ) {}

  draw(shape: Shape): void {
    const pen = this.pen;
    pen.lineJoin = "round";
    pen.fillStyle = pen.strokeStyle = shape.colour.getStyle();
    this.drawTrail(shape);
    pen.globalAlpha = shape.opacity;
    if (!shape.there) {
      return;
    }
    if (shape.form === "text") {
      const [x, y] = shape.place.elements;
      drawText(pen, shape, this.pixel(shape.origin), this.zoom.y, Math.atan2(y, x));
    } else if (shape.form === "line" || shape.form === "arrow") {
      this.drawLine(shape);
    } else {
      pen.beginPath();
      const edged = this.outline(shape);
      pen.fill();
      if (edged) {
        pen.strokeStyle = shape.colour.clone().multiplyScalar(0.45).getStyle();
        pen.lineWidth = 1;
        pen.stroke();
      }
    }
  }

  drawGrid(): void {
    const { pen, size, centre, zoom } = this;
    const power = 10 ** Math.floor(Math.log10(50 / zoom.x));
    const step = power * ([1, 2, 5].find((lead) => lead * power * zoom.x >= 50) ?? 10);
    pen.font = "11px sans-serif";
    pen.textAlign = "left";
    pen.textBaseline = "bottom";
    pen.fillStyle = "#222";
    for (const axis of ["x", "y"] as const) {
      const first = Math.ceil((centre[axis] - size[axis] / zoom[axis] / 2) / step);
      for (let i = 0; i <= size[axis] / zoom[axis] / step; i++) {
        const value = (first + i) * step;
        const at = this.pixel(new Vector3(value, value))[axis];
        pen.globalAlpha = value === 0 ? 0.4 : 0.12;
        if (axis === "x") {
          pen.fillRect(at - 0.5, 0, 1, size.y);
        } else {
          pen.fillRect(0, at - 0.5, size.x, 1);
        }
        pen.globalAlpha = 0.7;
        pen.fillText(
          brief(value, 12),
          axis === "x" ? at + 3 : 3,
          axis === "x" ? size.y - 2 : at - 1,
        );
      }
    }
  }

  private pixel(at: Vector3): Vector2 {
    return new Vector2(
      this.size.x / 2 + (at.x - this.centre.x) * this.zoom.x,
      this.size.y / 2 - (at.y - this.centre.y) * this.zoom.y,
    );
  }

  private trace(pixels: Vector2[]): void {
    this.pen.moveTo(pixels[0].x, pixels[0].y);
    for (const { x, y } of pixels.slice(1)) {
      this.pen.lineTo(x, y);
    }
  }

  /** Adds a filled shape to the path, and says whether it is large enough for an edge. */
  private outline(shape: Shape): boolean {
    if (shape.form === "sphere") {
      const [xx, xy, , , yx, yy] = shape.place.elements;
      const radius = (Math.max(Math.hypot(xx, xy), Math.hypot(yx, yy)) * this.zoom.y) / 2;
      const zoom = (this.zoom.y / 2) * Math.max(1, 1 / radius);
      const at = this.pixel(shape.origin);
      if (radius > 0) {
        this.pen.save();
        this.pen.transform(xx * zoom, -xy * zoom, yx * zoom, -yy * zoom, at.x, at.y);
        this.pen.arc(0, 0, 1, 0, 2 * Math.PI);
        this.pen.restore();
      }
      return radius > 4;
    }
    const unit = shape.form === "cone" ? TRIANGLE : SQUARE;
    const corners =
      shape.points.length > 0 ? shape.points : unit.map((p) => p.clone().applyMatrix4(shape.place));
    const sides = shape.form === "mesh" ? 3 : corners.length;
    for (let i = 0; i < corners.length; i += sides) {
      this.trace(corners.slice(i, i + sides).map((corner) => this.pixel(corner)));
      this.pen.closePath();
    }
    return true;
  }

  private drawLine(shape: Shape): void {
    const pen = this.pen;
    const pixels = shape.points.map((point) => this.pixel(point));
    pen.lineWidth = shape.weight > 0 ? Math.max(0.5, shape.weight * this.zoom.y) : 2;
    pen.lineCap = shape.form === "arrow" ? "butt" : "round";
    if (shape.form === "arrow") {
      const [from, tip] = pixels.slice(-2);
      const back = from.clone().sub(tip);
      back.multiplyScalar(Math.min((5 * pen.lineWidth) / back.length(), 0.5));
      const side = new Vector2(back.y, -back.x).multiplyScalar(0.4);
      pen.beginPath();
      this.trace([tip, tip.clone().add(back).add(side), tip.clone().add(back).sub(side)]);
      pen.fill();
      tip.addScaledVector(back, 0.9);
    }
    pen.beginPath();
    this.trace(pixels);
    pen.stroke();
  }

  private drawTrail({ trail }: Shape): void {
    const pen = this.pen;
    pen.lineWidth = 2;
    pen.lineCap = "butt";
    const stride = Math.ceil(trail.length / 16);
    for (let i = 0; i + 1 < trail.length; i += stride) {
      const part = trail.slice(i, i + stride + 1);
      pen.globalAlpha = part[part.length - 1].opacity;
      pen.beginPath();
      this.trace(part.map(({ at }) => this.pixel(at)));
      pen.stroke();
    }
  }
}
