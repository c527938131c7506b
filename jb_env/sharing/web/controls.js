// Keys, the touch pad and the pointer on a board.

/** @type {Record<string, [number, number]>} */
const ARROWS = { left: [0, -1], right: [0, 1], up: [-1, 0], down: [1, 0] };
const LONG_PRESS_MS = 350;

/** A key's name as the game has it, which is its place on a US keyboard. @param {string} code */
function keyName(code) {
  return code.replace(/^(Arrow|Key|Digit)/, "").replace(/^Shift(.*)/, "$1 shift").toLowerCase();
}

/** @param {string} key */
function keyCap(key) {
  return key in ARROWS
    ? make("kbd", { className: `arrow ${key}`, ariaLabel: `${key} arrow` })
    : make("kbd", {}, key[0].toUpperCase() + key.slice(1));
}

class Controls {
  /** @param {Plan} plan @param {(control: number) => void} onPress */
  constructor(plan, onPress) {
    this.plan = plan;
    this.onPress = onPress;
    /** The control that each key or finger holds, the latest last. @type {Map<string, number>} */
    this.held = new Map();
    /** Those that went down since the last tick. @type {Set<number>} */
    this.pressed = new Set();
    for (const [words, names] of plan.hints) {
      const keys = plan.controls.filter(({ name }) => names.includes(name)).map(({ keys }) => keys[0]);
      element("hints").append(make("span", {}, ...keys.map(keyCap), words));
    }
    element("hints").append(make("span", {}, keyCap("r"), "start again"), make("span", {}, keyCap("esc"), "pause"));
    if (!plan.courses[0].board) this.#buildPad();
    addEventListener("keyup", (event) => this.held.delete(event.code));
    addEventListener("blur", () => this.held.clear());
  }

  /** The left thumb steers, and the right one does the rest. A finger may slide between buttons. */
  #buildPad() {
    const pad = element("pad"), thumbs = [make("div", {}), make("div", {})];
    const buttons = this.plan.controls.map(({ name, keys: [key] }) => {
      const button = key in ARROWS
        ? make("button", { className: `arrow ${key}`, ariaLabel: name, tabIndex: -1 })
        : make("button", { tabIndex: -1 }, name);
      thumbs[ARROWS[key]?.[1] ? 0 : 1].append(button);
      return button;
    });
    pad.append(...thumbs);
    pad.oncontextmenu = () => false;
    for (const kind of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"])) {
      pad.addEventListener(kind, (event) => {
        const finger = `finger ${event.pointerId}`, under = document.elementFromPoint(event.clientX, event.clientY);
        const control = buttons.findIndex((button) => button === under);
        if (!event.buttons || kind === "pointercancel") this.held.delete(finger);
        else if (control >= 0 && this.held.get(finger) !== control) this.#press(finger, control);
        buttons.forEach((button, at) => button.classList.toggle("held", [...this.held.values()].includes(at)));
      });
    }
  }

  /** @param {string} source @param {number} control */
  #press(source, control) {
    this.held.delete(source);
    this.held.set(source, control);
    this.pressed.add(control);
    this.onPress(control);
  }

  /** Returns whether the key is one of the game's. @param {KeyboardEvent} event */
  keyDown(event) {
    const key = keyName(event.code), control = this.plan.controls.findIndex(({ keys }) => keys.includes(key));
    const movesCursor = this.plan.courses[0].board && key in ARROWS;
    if (control >= 0 && (!event.repeat || movesCursor || !this.plan.isTurnBased && !this.held.has(event.code))) {
      this.#press(event.code, control);
    }
    return control >= 0;
  }

  /** The action of this tick, if any, and whether a control is in use. */
  take() {
    const held = [...this.held.values()].filter((control) => !this.plan.controls[control].isTapped);
    const active = [...new Set([...held, ...this.pressed])].slice(-3).sort((a, b) => a - b);
    this.pressed.clear();
    /** @type {number | undefined} */
    const action = this.plan.actions[active.join(" ")];
    return { action, isUsed: active.length > 0 };
  }
}

/** The cursor of a game whose actions open and flag the cells of a board. */
class Cursor {
  /** @param {() => Course} course @param {(action: number) => void} act */
  constructor(course, act) {
    this.course = course;
    this.act = act;
    /** It is hidden while this is negative. */
    this.cell = -1;
    const picture = element("picture"), flags = element("flags");
    let timer = 0;
    picture.oncontextmenu = () => false;
    flags.onclick = () => (flags.ariaPressed = String(flags.ariaPressed !== "true"));
    picture.onpointermove = (event) => event.pointerType === "mouse" && (this.cell = this.#under(event));
    picture.onpointerdown = (event) => {
      this.cell = this.#under(event);
      if (event.pointerType === "mouse") return event.button !== 1 && this.#use(event.button > 0 || event.ctrlKey);
      clearTimeout(timer);
      timer = setTimeout(() => lift(flags.ariaPressed !== "true"), LONG_PRESS_MS);
    };
    picture.onpointerup = (event) => timer && lift(this.#under(event) === this.cell ? flags.ariaPressed === "true" : null);
    picture.onpointercancel = () => lift(null);
    /** End a touch: with a flag, an opening, or for null neither. @param {boolean | null} isFlag */
    const lift = (isFlag) => {
      clearTimeout(timer);
      timer = 0;
      if (isFlag !== null) this.#use(isFlag);
      this.cell = -1;
    };
  }

  get #shape() {
    return (this.course().board ?? []).map((edges) => edges.length - 1);
  }

  /** @param {PointerEvent} event */
  #under(event) {
    const { board, width, height } = this.course(), box = element("picture").getBoundingClientRect();
    const point = [((event.clientY - box.top) * height) / box.height, ((event.clientX - box.left) * width) / box.width];
    const [row, column] = point.map((at, axis) => (board?.[axis].findIndex((edge) => edge > at) ?? 0) - 1);
    return row < 0 || column < 0 ? -1 : row * this.#shape[1] + column;
  }

  /** @param {boolean} isFlag */
  #use(isFlag) {
    const [rows, columns] = this.#shape;
    if (this.cell >= 0) this.act(this.cell + (isFlag ? rows * columns : 0));
  }

  /** @param {string} control An arrow's name, "open" or "flag". */
  press(control) {
    const [rows, columns] = this.#shape, [down, across] = ARROWS[control] ?? [0, 0];
    if (this.cell < 0) this.cell = (rows >> 1) * columns + (columns >> 1);
    const row = Math.min(Math.max(Math.floor(this.cell / columns) + down, 0), rows - 1);
    this.cell = row * columns + Math.min(Math.max((this.cell % columns) + across, 0), columns - 1);
    if (!(control in ARROWS)) this.#use(control === "flag");
  }
}
