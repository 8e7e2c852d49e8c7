// Pans and zooms one layer inside a frame: by drag, wheel and pinch, or when told to.

// A press that moves less is a click.
const SLOP_PX = 4;
const LINE_PX = 16;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function wheel(frame, port, signal) {
  const turned = (event) => {
    if (!event.ctrlKey && event.target.closest("[data-scrolls]")) return;
    event.preventDefault();
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? LINE_PX : 1));
    // A trackpad's pinch arrives as Ctrl and the wheel, in small steps.
    if (event.ctrlKey || event.metaKey) port.zoomBy(Math.exp(-clamp(dy, -25, 25) / 100), port.inFrame(event));
    else if (event.shiftKey && !dx) port.panBy(-dy, 0);
    else port.panBy(-dx, -dy);
  };
  frame.addEventListener("wheel", turned, { passive: false, signal });
}

function pointers(frame, port, grab, signal) {
  const down = new Map();
  let held = null;
  let hasMoved = false;
  const release = () => {
    if (hasMoved) held?.end();
    held = null;
  };
  const pressed = (event) => {
    if (event.button > 1 || event.target.closest("[data-scrolls], input, select, textarea")) return;
    if (event.isPrimary) down.clear();
    release();
    down.set(event.pointerId, port.inFrame(event));
    hasMoved = down.size > 1;
    if (!hasMoved && !event.button) held = grab?.(event);
  };
  const moved = (event) => {
    const from = down.get(event.pointerId);
    if (!from) return;
    const to = port.inFrame(event);
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    if (!hasMoved && Math.hypot(dx, dy) < SLOP_PX) return;
    hasMoved = true;
    // Only now, since a captured pointer's click would miss the link under it.
    if (!frame.hasPointerCapture(event.pointerId)) frame.setPointerCapture(event.pointerId);
    frame.classList.add("dragging");
    down.set(event.pointerId, to);
    const other = [...down.values()].find((point) => point !== to);
    if (held) return held.move(dx / port.zoom, dy / port.zoom);
    if (!other) return port.panBy(dx, dy);
    const reach = (point) => Math.max(1, Math.hypot(point.x - other.x, point.y - other.y));
    port.panBy(dx / 2, dy / 2);
    port.zoomBy(reach(to) / reach(from), { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 });
  };
  const lifted = (event) => {
    if (!down.delete(event.pointerId) || down.size) return;
    release();
    frame.classList.remove("dragging");
  };
  const clicked = (event) => {
    if (!hasMoved || !event.detail) return;
    event.preventDefault();
    event.stopPropagation();
  };
  frame.addEventListener("pointerdown", pressed, { signal });
  frame.addEventListener("click", clicked, { capture: true, signal });
  frame.addEventListener("dragstart", (event) => event.preventDefault(), { signal });
  addEventListener("pointermove", moved, { signal });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, lifted, { signal });
}

/**
 * The layer's point `p` is shown at `p * zoom + (x, y)` in the frame. A box is `{ x, y, width, height }` in the layer.
 * The layer is an element at the frame's top left corner, or an SVG group. The frame has class `dragging` during a drag.
 */
export class Viewport {
  x = 0;
  y = 0;
  zoom = 1;

  /**
   * `grab(event)` may claim a press, by returning `{ move(dx, dy), end() }`, which gets steps in the layer's units.
   * The wheel and the pointer are left alone inside an element with `data-scrolls`.
   * With `slider`, the layer's parent, that is what pans, so that a browser can move a picture of what is zoomed.
   */
  constructor(frame, layer, { least = 0.1, most = 2.5, onchange, grab, slider, signal } = {}) {
    Object.assign(this, { frame, layer, least, most, onchange, slider });
    // Clipped, not hidden: a browser scrolls what is hidden to show the focus.
    Object.assign(frame.style, { touchAction: "none", overflow: "clip", userSelect: "none" });
    layer.style.transformOrigin = "0 0";
    wheel(frame, this, signal);
    pointers(frame, this, grab, signal);
  }

  set({ x, y, zoom = this.zoom }) {
    Object.assign(this, { x, y, zoom: clamp(zoom, this.least, this.most) });
    const [shift, scale] = [`translate(${x}px, ${y}px)`, `scale(${this.zoom})`];
    if (this.slider) this.slider.style.transform = shift;
    this.layer.style.transform = this.slider ? scale : `${shift} ${scale}`;
    this.onchange?.(this);
  }

  inFrame({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  panBy(dx, dy) {
    this.set({ x: this.x + dx, y: this.y + dy });
  }

  /** The frame's point `about` stays where it is. */
  zoomBy(factor, about = { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 }) {
    const zoom = clamp(this.zoom * factor, this.least, this.most);
    const grown = zoom / this.zoom;
    this.set({ x: about.x - (about.x - this.x) * grown, y: about.y - (about.y - this.y) * grown, zoom });
  }

  /** The box that is in sight. */
  seen() {
    const { x, y, zoom, frame } = this;
    return { x: -x / zoom, y: -y / zoom, width: frame.clientWidth / zoom, height: frame.clientHeight / zoom };
  }

  centre({ x, y, width = 0, height = 0 }, wanted = this.zoom) {
    const zoom = clamp(wanted, this.least, this.most);
    const { clientWidth, clientHeight } = this.frame;
    this.set({ x: clientWidth / 2 - (x + width / 2) * zoom, y: clientHeight / 2 - (y + height / 2) * zoom, zoom });
  }

  fit(box, { margin }) {
    const { clientWidth, clientHeight } = this.frame;
    this.centre(box, Math.min(1, (clientWidth - 2 * margin) / box.width, (clientHeight - 2 * margin) / box.height));
  }

  /** Pans no further than it takes to show the box. */
  reveal(box, margin = 24) {
    const shift = (start, size, room) => Math.max(margin - start, Math.min(0, room - margin - start - size));
    const dx = shift(box.x * this.zoom + this.x, box.width * this.zoom, this.frame.clientWidth);
    const dy = shift(box.y * this.zoom + this.y, box.height * this.zoom, this.frame.clientHeight);
    if (dx || dy) this.panBy(dx, dy);
  }
}
