// @ts-check
// The browser's half of a widget: it shows the kernel's frames, and sends back the mouse and the keys.

/**
 * @typedef {{number: number, caption: string, takes_text: boolean}} Frame
 * @typedef {{get(name: string): string, send(message: object): void, on: Subscribe}} Model
 * @typedef {(event: string, listener: (frame: Frame, data: DataView<ArrayBuffer>[]) => void) => void} Subscribe
 * @typedef {(type: string, details?: object) => void} Send
 */

const DOUBLE_CLICK = { milliseconds: 500, pixels: 6 };
const PIXELS_PER_WHEEL_UNIT = [1, 33, 300]; // A browser counts in pixels, lines or pages.
let views = 0; // of this widget, as each widget loads a copy of this module

/** @param {{model: Model, el: HTMLElement, signal: AbortSignal}} view */
function render({ model, el, signal }) {
  /** @type {Send} */
  const send = (type, details) => model.send({ type, ...details });
  const box = add(el, "div", { className: "jb-screen" });
  const image = add(box, "img", { src: model.get("still"), draggable: false });
  // It holds the focus, and takes pasted text and that of an input method.
  const keyboard = add(box, "textarea", { readOnly: true, ariaLabel: "The widget's keyboard" });
  keyboard.dataset.lmSuppressShortcuts = "true";
  const problem = add(el, "pre", { className: "jb-problem", textContent: model.get("problem") });
  model.on("change:problem", () => (problem.textContent = model.get("problem")));
  model.on("comm_live_update", () => box.classList.add("jb-stopped")); // The kernel restarts.
  // The rule lives in the view, so the still picture is back as soon as the view is gone.
  add(el, "style", { textContent: `img.${model.get("still_class")} { display: none; }` });

  let isVisible = false;
  const askForFrames = () => {
    const { clientWidth: width, clientHeight: height } = box;
    if (isVisible && width && height) send("show", { width, height, ratio: devicePixelRatio });
  };
  const sizes = new ResizeObserver(askForFrames);
  const sightings = new IntersectionObserver((entries) => {
    isVisible = entries[entries.length - 1].isIntersecting;
    askForFrames();
  });
  sizes.observe(box);
  sightings.observe(box);

  model.on("msg:custom", (frame, [jpeg]) => {
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(new Blob([jpeg], { type: "image/jpeg" }));
    image.alt = frame.caption;
    keyboard.readOnly = !frame.takes_text;
    // The kernel waits for this answer, so it draws nothing for a hidden tab or widget.
    const answer = () => isVisible && frame.number && send("shown", { number: frame.number });
    image.onload = () => requestAnimationFrame(answer);
  });
  forwardMouse(image, keyboard, send);
  forwardKeys(keyboard, send);

  views += 1;
  addEventListener("pagehide", () => send("removed", { with_page: true }), { signal });
  return () => {
    isVisible = false;
    sizes.disconnect();
    sightings.disconnect();
    URL.revokeObjectURL(image.src);
    if (--views === 0) send("removed");
  };
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 * @param {Record<string, string | boolean>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function add(parent, tag, properties) {
  const element = parent.appendChild(document.createElement(tag));
  Object.assign(element, properties);
  return element;
}

/** @param {KeyboardEvent | MouseEvent} event */
function modifiersOf(event) {
  const typesWithAltGr = event.getModifierState("AltGraph"); // Windows reports it as Ctrl too.
  return { shift: event.shiftKey, control: (event.ctrlKey || event.metaKey) && !typesWithAltGr };
}

/** @param {Event} event */
function keep(event) {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * @param {HTMLElement} image
 * @param {HTMLElement} keyboard
 * @param {Send} send
 */
function forwardMouse(image, keyboard, send) {
  let last = { time: -Infinity, x: 0, y: 0, clicks: 0 };
  /** @param {PointerEvent} event */
  const forward = (event) => {
    const { left, top, width, height } = image.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    if (event.type === "pointerdown") {
      image.setPointerCapture(event.pointerId);
      keyboard.focus({ preventScroll: true });
      const isSoon = event.timeStamp - last.time < DOUBLE_CLICK.milliseconds;
      const isNear = Math.hypot(x - last.x, y - last.y) < DOUBLE_CLICK.pixels;
      last = { time: event.timeStamp, x, y, clicks: isSoon && isNear ? last.clicks + 1 : 1 };
    }
    // In shares of the picture, as two views of a widget may differ in size.
    send("pointer", { x: x / width, y: y / height, buttons: event.buttons, clicks: last.clicks });
  };
  image.onpointerdown = image.onpointermove = image.onpointerup = forward;
  image.onpointerleave = forward;
  image.onpointercancel = () => send("release");
  // These would move the focus, paste on a middle click, or open the notebook's menu.
  image.onmousedown = image.onmouseup = image.oncontextmenu = keep;
  image.onwheel = (event) => {
    if (document.activeElement !== keyboard) return; // The page scrolls past an unclicked widget.
    keep(event);
    const unit = PIXELS_PER_WHEEL_UNIT[event.deltaMode];
    send("wheel", { dx: event.deltaX * unit, dy: event.deltaY * unit, ...modifiersOf(event) });
  };
}

/**
 * @param {HTMLTextAreaElement} keyboard
 * @param {Send} send
 */
function forwardKeys(keyboard, send) {
  keyboard.onkeydown = keyboard.onkeyup = (event) => {
    const { key, code, repeat } = event;
    const modifiers = modifiersOf(event);
    event.stopPropagation();
    const isComposing = event.isComposing || key === "Process" || key === "Dead";
    const isBrowsers = /^(Tab|F\d+)$/.test(key) || (modifiers.control && /^[lrv]$/i.test(key));
    if (isBrowsers || (isComposing && !keyboard.readOnly)) return;
    event.preventDefault(); // Or Ctrl+Z would undo the typing of the cell's code.
    send(event.type, { key, code, repeat, ...modifiers });
  };
  const sendText = () => {
    if (keyboard.value) send("text", { text: keyboard.value });
    keyboard.value = "";
  };
  keyboard.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || sendText();
  keyboard.addEventListener("compositionend", sendText);
  keyboard.onblur = () => send("release");
}

export default { render };
