// The part of the page that shows the scene.

import { Vector2 } from "three";
import type { SceneData } from "./data";
import { find } from "./dom";
import { Plane } from "./plane";
import { type Moment, Scene } from "./scene";
import { Space } from "./space";

export class Stage {
  private readonly element = find("stage");
  private readonly flat = find<HTMLCanvasElement>("flat");
  private readonly deep = find<HTMLCanvasElement>("deep");
  private readonly pen = this.flat.getContext("2d") as CanvasRenderingContext2D;
  private scene?: Scene;
  private space?: Space;
  private time = 0;
  // How the user has moved a flat scene: the pan is in pixels.
  private magnification = 1;
  private readonly pan = new Vector2();

  constructor() {
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.element.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
    this.element.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && !this.scene?.data.spatial) {
        this.pan.add(new Vector2(-event.movementX, event.movementY));
        this.draw();
      }
    });
    this.element.addEventListener("dblclick", () => {
      this.magnification = 1;
      this.pan.set(0, 0);
      this.space?.resetView();
      this.draw();
    });
  }

  show(data: SceneData | undefined): void {
    this.scene = data ? new Scene(data) : undefined;
    this.element.hidden = !data;
    this.deep.hidden = !data?.spatial;
    if (data?.spatial && !this.space) {
      try {
        this.space = new Space(this.deep, this.element, () => this.draw());
      } catch {
        find("no-webgl").hidden = false;
      }
    }
  }

  seek(time: number): void {
    this.time = time;
    this.draw();
  }

  /** Keeps the point under the pointer still. */
  private zoom(event: WheelEvent): void {
    if (!this.scene?.data.spatial) {
      event.preventDefault();
      const factor = 1.2 ** -Math.sign(event.deltaY);
      const { clientWidth, clientHeight } = this.element;
      const pointer = new Vector2(
        event.offsetX - clientWidth / 2,
        clientHeight / 2 - event.offsetY,
      );
      this.pan.add(pointer).multiplyScalar(factor).sub(pointer);
      this.magnification *= factor;
      this.draw();
    }
  }

  private draw(): void {
    const size = new Vector2(this.element.clientWidth, this.element.clientHeight);
    if (!this.scene || size.x === 0) {
      return;
    }
    // Setting the size also clears the canvas.
    this.flat.width = size.x * devicePixelRatio;
    this.flat.height = size.y * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    const moment = this.scene.at(this.time);
    if (this.scene.data.spatial) {
      this.space?.draw(this.scene.data, moment, size, this.pen);
    } else {
      this.drawFlat(this.scene.data, moment, size);
    }
    const screen = new Plane(this.pen, size, new Vector2(0.5, 0.5), size);
    for (const shape of moment.shapes.filter((shape) => shape.screen)) {
      screen.draw(shape);
    }
  }

  private drawFlat(data: SceneData, { view, shapes }: Moment, size: Vector2): void {
    const zoom = this.magnification / Math.max(view.width / size.x, view.height / size.y);
    const centre = new Vector2(view.target.x, view.target.y).addScaledVector(this.pan, 1 / zoom);
    const plane = new Plane(this.pen, size, centre, new Vector2(zoom, zoom));
    if (data.grid) {
      plane.drawGrid();
    }
    for (const shape of shapes.filter((shape) => !shape.screen)) {
      plane.draw(shape);
    }
  }
}
