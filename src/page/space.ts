// A scene in space, drawn by three.js, which the user can orbit and zoom.

import {
  AmbientLight,
  BoxGeometry,
  BufferGeometry,
  Color,
  ConeGeometry,
  CylinderGeometry,
  DirectionalLight,
  DoubleSide,
  Group,
  InstancedMesh,
  type Material,
  MathUtils,
  Matrix4,
  Mesh,
  MeshBasicMaterial,
  MeshPhongMaterial,
  PerspectiveCamera,
  Quaternion,
  SphereGeometry,
  Vector2,
  Vector3,
  WebGLRenderer,
  Scene as World,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { brief, type SceneData } from "./data";
import { drawText } from "./plane";
import type { Moment, Shape, View } from "./scene";

const UP = new Vector3(0, 0, 1);
const SHADOW_SIZE = 2048;
const OPACITY_STEPS = 20;

const SOLIDS = {
  sphere: new SphereGeometry(0.5, 40, 20),
  bead: new SphereGeometry(0.5, 12, 6),
  box: new BoxGeometry(),
  cylinder: new CylinderGeometry(0.5, 0.5, 1, 40).rotateX(Math.PI / 2),
  rod: new CylinderGeometry(0.5, 0.5, 1, 8).rotateX(Math.PI / 2),
  cone: new ConeGeometry(0.5, 1, 40).rotateX(Math.PI / 2),
};
type Solid = keyof typeof SOLIDS;

/** Solids of one kind and material, which are drawn together. */
interface Batch {
  solid: Solid;
  material: Material;
  items: [Matrix4, Color][];
  mesh?: InstancedMesh;
}

/** Takes the z axis from -1/2 to 1/2 onto a line. */
function along(from: Vector3, to: Vector3, width: number): Matrix4 {
  const axis = to.clone().sub(from);
  return new Matrix4().compose(
    from.clone().lerp(to, 0.5),
    new Quaternion().setFromUnitVectors(UP, axis.clone().normalize()),
    new Vector3(width, width, axis.length()),
  );
}

export class Space {
  private readonly renderer: WebGLRenderer;
  private readonly world = new World();
  private readonly meshes = new Group();
  private readonly camera = new PerspectiveCamera();
  private readonly sun = new DirectionalLight(0xffffff, 1.9);
  private readonly controls: OrbitControls;
  private readonly materials = new Map<string, Material>();
  private readonly batches = new Map<string, Batch>();
  private readonly size = new Vector2();
  private followed = new Vector3();
  private steered = false;

  /** Throws if the browser has no WebGL. */
  constructor(canvas: HTMLCanvasElement, surface: HTMLElement, onChange: () => void) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true, preserveDrawingBuffer: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.setClearColor(0xffffff);
    this.sun.castShadow = true;
    this.sun.shadow.mapSize.setScalar(SHADOW_SIZE);
    this.camera.up.copy(UP);
    const lamp = new DirectionalLight(0xffffff, 0.6);
    lamp.position.copy(UP);
    this.camera.add(lamp, lamp.target);
    const ambient = new AmbientLight(0xffffff, 0.9);
    this.world.add(this.camera, this.sun, this.sun.target, ambient, this.meshes);
    this.controls = new OrbitControls(this.camera, surface);
    this.controls.addEventListener("start", () => {
      this.steered = true;
    });
    this.controls.addEventListener("change", () => this.steered && onChange());
  }

  resetView(): void {
    this.steered = false;
  }

  /** Texts go to `pen`, whose canvas lies over the picture. */
  draw(scene: SceneData, moment: Moment, size: Vector2, pen: CanvasRenderingContext2D): void {
    if (!this.size.equals(size)) {
      this.size.copy(size);
      this.renderer.setDrawingBufferSize(size.x, size.y, devicePixelRatio);
    }
    const [low, high] = [new Vector3(...scene.low), new Vector3(...scene.high)];
    const diagonal = low.distanceTo(high);
    this.aim(scene, moment.view, diagonal);
    this.light(low.lerp(high, 0.5), new Vector3(...scene.sun), diagonal);

    for (const mesh of this.meshes.children.splice(0)) {
      (mesh as Mesh).geometry.dispose();
      (mesh as Mesh<BufferGeometry, Material>).material.dispose();
    }
    if (scene.grid) {
      this.addGrid(scene.grid, pen);
    }
    for (const shape of moment.shapes.filter(({ screen }) => !screen)) {
      this.addShape(shape, scene.lineShare * diagonal, pen);
    }
    for (const batch of this.batches.values()) {
      this.fill(batch);
    }
    this.renderer.render(this.world, this.camera);
  }

  /** Once the user has steered, the eye only keeps up with a moving target. */
  private aim(scene: SceneData, view: View, diagonal: number): void {
    const { camera, controls } = this;
    const shift = view.target.clone().sub(this.followed);
    this.followed = view.target;
    camera.position.copy(this.steered ? camera.position.add(shift) : view.eye);
    controls.target.copy(this.steered ? controls.target.add(shift) : view.target);
    const distance = camera.position.distanceTo(controls.target);
    camera.aspect = this.size.x / this.size.y;
    const slope = scene.slope * Math.max(1, scene.aspect / camera.aspect);
    camera.fov = MathUtils.radToDeg(2 * Math.atan(slope));
    camera.near = distance / 100;
    camera.far = 100 * (distance + diagonal);
    camera.lookAt(controls.target);
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  private light(middle: Vector3, direction: Vector3, diagonal: number): void {
    const half = diagonal / 2;
    this.sun.target.position.copy(middle);
    this.sun.position.copy(middle).addScaledVector(direction, diagonal);
    this.sun.shadow.normalBias = (3 * diagonal) / SHADOW_SIZE;
    const frame = { left: -half, right: half, top: half, bottom: -half, near: 0, far: 4 * half };
    Object.assign(this.sun.shadow.camera, frame).updateProjectionMatrix();
  }

  /** The length that a pixel has at a point. */
  private pixelAt(at: Vector3): number {
    const depth = -at.clone().applyMatrix4(this.camera.matrixWorldInverse).z;
    const slope = Math.tan(MathUtils.degToRad(this.camera.fov / 2));
    return (2 * slope * Math.max(depth, this.camera.near)) / this.size.y;
  }

  private project(at: Vector3): Vector2 | undefined {
    const { x, y, z } = at.clone().project(this.camera);
    return Math.abs(z) <= 1
      ? new Vector2(1 + x, 1 - y).multiply(this.size).divideScalar(2)
      : undefined;
  }

  private material(opacity: number, lit: boolean): Material {
    const level = Math.round(opacity * OPACITY_STEPS) / OPACITY_STEPS;
    const key = `${level} ${lit}`;
    const options = { opacity: level, transparent: level < 1, depthWrite: level === 1 };
    const material =
      this.materials.get(key) ??
      (lit ? new MeshPhongMaterial(options) : new MeshBasicMaterial(options));
    this.materials.set(key, material);
    return material;
  }

  private add(solid: Solid, place: Matrix4, colour: Color, opacity: number, lit: boolean): void {
    const material = this.material(opacity, lit);
    const key = solid + material.uuid;
    const batch = this.batches.get(key) ?? { solid, material, items: [] };
    this.batches.set(key, batch);
    // A mirrored solid would show its inside, and each is its own mirror image in x.
    const upright = place.determinant() < 0 ? place.clone().scale(new Vector3(-1, 1, 1)) : place;
    batch.items.push([upright, colour]);
  }

  private fill(batch: Batch): void {
    const items = batch.items.splice(0);
    if (!batch.mesh || batch.mesh.instanceMatrix.count < items.length) {
      batch.mesh?.removeFromParent().dispose();
      batch.mesh = new InstancedMesh(SOLIDS[batch.solid], batch.material, 2 * items.length);
      batch.mesh.frustumCulled = false;
      batch.mesh.receiveShadow = true;
      batch.mesh.castShadow =
        batch.material instanceof MeshPhongMaterial && !batch.material.transparent;
      this.world.add(batch.mesh);
    }
    const mesh = batch.mesh;
    for (const [i, [place, colour]] of items.entries()) {
      mesh.setMatrixAt(i, place);
      mesh.setColorAt(i, colour);
    }
    mesh.count = items.length;
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) {
      mesh.instanceColor.needsUpdate = true;
    }
  }

  private addShape(shape: Shape, lineWidth: number, pen: CanvasRenderingContext2D): void {
    const { form, place, origin, colour, opacity, trail } = shape;
    for (let i = 1; i < trail.length; i++) {
      const rod = along(trail[i - 1].at, trail[i].at, 2 * this.pixelAt(trail[i].at));
      this.add("rod", rod, colour, trail[i].opacity, false);
    }
    if (!shape.there) {
      return;
    }
    if (form === "text") {
      const at = this.project(origin);
      if (at) {
        drawText(pen, shape, at, 1 / this.pixelAt(origin), 0);
      }
    } else if (form === "line" || form === "arrow") {
      this.addLine(shape, shape.weight > 0 ? shape.weight : lineWidth);
    } else if (form === "mesh" || form === "polygon") {
      this.addMesh(shape);
    } else {
      const small = form === "sphere" && place.getMaxScaleOnAxis() < 20 * this.pixelAt(origin);
      this.add(small ? "bead" : form, place, colour, opacity, true);
    }
  }

  private addLine({ form, points, colour, opacity }: Shape, width: number): void {
    for (let i = 1; i < points.length; i++) {
      let [from, to] = [points[i - 1], points[i]];
      const length = from.distanceTo(to);
      if (form === "arrow" && i + 1 === points.length && length > 0) {
        const head = Math.min(5 * width, length / 2);
        const neck = to.clone().lerp(from, head / length);
        this.add("cone", along(neck, to, 0.8 * head), colour, opacity, true);
        to = neck;
      }
      this.add("rod", along(from, to, width), colour, opacity, true);
    }
  }

  private addMesh({ points, colour, opacity }: Shape): void {
    const geometry = new BufferGeometry().setFromPoints(points);
    geometry.computeVertexNormals();
    const material = Object.assign(this.material(opacity, true).clone(), {
      color: colour,
      side: DoubleSide,
    });
    const mesh = new Mesh(geometry, material);
    mesh.receiveShadow = true;
    mesh.castShadow = !material.transparent;
    this.meshes.add(mesh);
  }

  private addGrid(grid: NonNullable<SceneData["grid"]>, pen: CanvasRenderingContext2D): void {
    const { low, high, step } = grid;
    const line = (from: Vector3, to: Vector3, colour: number): void => {
      const width = this.pixelAt(from.clone().lerp(to, 0.5));
      this.add("rod", along(from, to, width), new Color(colour), 1, false);
    };
    pen.font = "11px sans-serif";
    pen.textAlign = "center";
    pen.textBaseline = "top";
    pen.fillStyle = "#444";
    for (let axis = 0; axis < 3; axis++) {
      const start = new Vector3(axis === 1 ? high[0] : low[0], low[1], low[2]);
      const count = Math.round((high[axis] - low[axis]) / step);
      line(start, start.clone().setComponent(axis, high[axis]), 0x404040);
      for (let i = 0; i <= count; i++) {
        const value = (Math.round(low[axis] / step) + i) * step;
        const tick = start.clone().setComponent(axis, value);
        if (axis < 2) {
          line(tick, axis === 0 ? tick.clone().setY(high[1]) : tick.clone().setX(low[0]), 0x999999);
        }
        const at = this.project(tick);
        if (at && i > 0) {
          const name = i === Math.ceil(count / 2) ? `${"xyz"[axis]} = ` : "";
          pen.fillText(name + brief(value, 12), at.x, at.y + 4);
        }
      }
    }
  }
}
