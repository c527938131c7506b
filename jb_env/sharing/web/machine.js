// The game's compiled kernels and their memory. Nothing here knows a rule of any game.

const PLAYING = 0, CLEARED = 1;

/** The bytes that an element of the page holds as base64. @param {string} id */
function bytesOf(id) {
  const text = atob(element(id).textContent ?? ""), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
function unzip(bytes) {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** @param {Uint8Array<ArrayBuffer>} file */
async function pixelsOf(file) {
  const image = await createImageBitmap(new Blob([file]), { colorSpaceConversion: "none" });
  const pen = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
  if (!pen) throw new Error("The browser has no canvas.");
  pen.drawImage(image, 0, 0);
  return new Uint32Array(pen.getImageData(0, 0, image.width, image.height).data.buffer);
}

/** A function of C's library. @param {string} name */
function libraryFunction(name) {
  /** @type {Record<string, (a: number, b: number) => number>} */
  const own = {
    fmod: (a, b) => a % b,
    fmin: (a, b) => (a < b || b !== b ? a : b),
    fmax: (a, b) => (a > b || b !== b ? a : b),
    exp2: (a) => 2 ** a,
  };
  const plain = name.replace(/f$/, "");
  // Any other asks Python whether Ctrl-C was pressed.
  return own[plain] ?? Reflect.get(Math, plain) ?? (() => 0);
}

/** Numba's helper for `reshape`, which fills in the strides of a contiguous array. @param {ArrayBuffer} buffer */
function reshapeIn(buffer) {
  /** @type {(a: bigint, b: number, c: number, axes: bigint, shape: number, strides: number, step: bigint, isFortran: number) => number} */
  return (_axes, _shape, _strides, axes, shape, strides, step, isFortran) => {
    const [sizes, steps] = [shape, strides].map((address) => new BigInt64Array(buffer, address, Number(axes)));
    for (const axis of isFortran ? sizes.keys() : [...sizes.keys()].reverse()) {
      steps[axis] = step;
      step *= sizes[axis];
    }
    return 1;
  };
}

/** One compiled loop. Each has its own memory, as each has its constants at the address 0. */
class Loop {
  /** @param {string} id @param {MemoryIndex} index @param {Uint8Array} pieces */
  static async load(id, index, pieces) {
    const module = await WebAssembly.compile(await unzip(bytesOf(id)).arrayBuffer());
    const memory = new WebAssembly.Memory({ initial: Math.ceil(index.size / 65536) });
    /** @type {WebAssembly.ModuleImports} */
    const env = {
      __linear_memory: memory,
      numba_attempt_nocopy_reshape: reshapeIn(memory.buffer),
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, index.base),
      __indirect_function_table: new WebAssembly.Table({ initial: 64, element: "anyfunc" }),
    };
    for (const { name } of WebAssembly.Module.imports(module)) env[name] ??= libraryFunction(name);
    const { exports } = await WebAssembly.instantiate(module, { env });
    const loop = new Loop(memory.buffer, /** @type {(table: number) => number} */ (exports.run));
    let at = 0;
    for (const [address, length] of index.pieces) loop.bytes.set(pieces.subarray(at, (at += length)), address);
    return loop;
  }

  /** @param {ArrayBuffer} buffer @param {(table: number) => number} code */
  constructor(buffer, code) {
    this.buffer = buffer;
    this.bytes = new Uint8Array(buffer);
    this.view = new DataView(buffer);
    this.code = code;
  }

  /** @param {number} table */
  run(table) {
    if (this.code(table) > 0) throw new Error("One of the game's kernels raised an error.");
  }

  /** @param {Field} field @returns {number} */
  get([address, type]) {
    return Number(Reflect.get(this.view, `get${VIEW_TYPES[type]}`).call(this.view, address, true));
  }

  /** @param {Field} field @param {number} value */
  set([address, type], value) {
    const exact = type === "i8" ? BigInt(value) : value;
    Reflect.get(this.view, `set${VIEW_TYPES[type]}`).call(this.view, address, exact, true);
  }
}

/** @type {Record<string, string>} */
const VIEW_TYPES = {
  b1: "Uint8", i1: "Int8", i2: "Int16", i4: "Int32", i8: "BigInt64", f4: "Float32", f8: "Float64",
};

/**
 * A game at one tick. It never changes.
 * @typedef {object} Moment
 * @property {Uint8Array} state
 * @property {number} ticks
 * @property {number} total The return so far.
 * @property {Record<string, number>} values Of the course's fields.
 */

class Machine {
  static async load() {
    /** @type {MemoryIndex} */
    const index = JSON.parse(element("index").textContent ?? "");
    const data = bytesOf("memory");
    const planes = new Uint8Array(await unzip(data.subarray(0, index.packed)).arrayBuffer());
    const quarter = planes.length / 4, pieces = new Uint8Array(planes.length);
    for (let at = 0; at < planes.length; at++) pieces[at] = planes[(at & 3) * quarter + (at >> 2)];
    const [rules, painter] = await Promise.all(["step", "paint"].map((id) => Loop.load(id, index, pieces)));
    let at = index.packed;
    await Promise.all(index.pictures.map(async ([address, count, length]) => {
      const pixels = await pixelsOf(data.subarray(at, (at += length)));
      // The memory holds the inverse of each pixel's alpha, and the picture is opaque.
      const target = new Uint32Array(painter.buffer, address, count);
      for (let pixel = 0; pixel < count; pixel++) target[pixel] ^= pixels[pixel];
    }));
    return new Machine(rules, painter);
  }

  /** @param {Loop} rules @param {Loop} painter */
  constructor(rules, painter) {
    this.rules = rules;
    this.painter = painter;
  }

  /** @param {Course} course @param {string} stream The random stream, which opens the state. */
  begin(course, stream) {
    this.rules.view.setBigUint64(course.state, BigInt(`0x${stream}`), true);
    this.rules.set(course.fields.restart, 1);
    return this.#run(course, 0, 0);
  }

  /** @param {Course} course @param {Moment} from @param {number} action @param {number} ticks */
  step(course, from, action, ticks) {
    this.rules.bytes.set(from.state, course.state);
    this.rules.set(course.fields.action, action);
    this.rules.set(course.fields.frame_skip, ticks);
    return this.#run(course, from.ticks + ticks, from.total);
  }

  /** @param {Course} course @param {number} ticks @param {number} total @returns {Moment} */
  #run(course, ticks, total) {
    this.rules.run(course.step);
    const values = Object.fromEntries(
      Object.entries(course.fields).map(([name, field]) => [name, this.rules.get(field)]),
    );
    const state = this.rules.bytes.slice(course.state, course.state + course.stateSize);
    return { state, ticks, total: total + values.reward, values };
  }

  /**
   * The picture is good until the next call.
   * @param {Course} course @param {Moment} moment
   * @param {{ghost?: Moment, cursor?: number, seconds?: number}} extras
   */
  paint(course, moment, { ghost, cursor = -1, seconds = 0 } = {}) {
    const { painter } = this, { fields, width, height } = course;
    painter.bytes.set(moment.state, course.state);
    if (ghost) painter.bytes.set(ghost.state, course.rival);
    painter.set(fields.has_rival, ghost ? 1 : 0);
    painter.set(fields.cursor, cursor);
    painter.set(fields.seconds, seconds);
    painter.run(course.paint);
    return new ImageData(new Uint8ClampedArray(painter.buffer, course.canvas, 4 * width * height), width);
  }

  /** @param {Course} course @param {Moment} moment @param {number} action */
  allows(course, moment, action) {
    this.paint(course, moment);
    return this.painter.bytes[course.allowed + action] > 0;
  }
}
