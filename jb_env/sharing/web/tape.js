// A recorded game, which can be looked at in any order.

const STEPS_BETWEEN_MARKS = 32;

/** @param {Part} part @param {number} action */
function appendAction({ actions }, action) {
  const last = actions.at(-1);
  if (last?.[0] === action) last[1]++;
  else actions.push([action, 1]);
}

class Tape {
  /**
   * @param {Machine} machine @param {Course} course @param {string} name
   * @param {[number, string]} seed @param {Part[]} parts
   */
  constructor(machine, course, name, seed, parts) {
    this.machine = machine;
    this.course = course;
    this.name = name;
    this.seed = seed;
    /** @type {{action: number, part: Part, tick: number}[]} */
    this.steps = [];
    /** @type {Moment[]} */
    this.marks = [];
    this.end = machine.begin(course, seed[1]);
    let before = this.end;
    for (const part of parts) {
      for (const [action, repeats] of part.actions) {
        for (let count = 0; count < repeats; count++) {
          before = this.end;
          if (this.steps.length % STEPS_BETWEEN_MARKS === 0) this.marks.push(before);
          this.steps.push({ action, part, tick: before.ticks });
          this.end = machine.step(course, before, action, part.skip);
        }
      }
    }
    // The game may have ended before the last of its last step's ticks.
    const last = this.steps.at(-1);
    for (let ticks = (last?.part.skip ?? 0) - 1; last && ticks > 0; ticks--) {
      const earlier = machine.step(course, before, last.action, ticks);
      if (earlier.values.outcome !== PLAYING) this.end = earlier;
    }
  }

  /** The number of the step that a tick lies in. @param {number} tick */
  stepAt(tick) {
    return Math.max(this.steps.findLastIndex((step) => step.tick <= tick), 0);
  }

  /** @param {number} tick */
  at(tick) {
    if (tick >= this.end.ticks) return this.end;
    const last = this.stepAt(tick), mark = Math.floor(last / STEPS_BETWEEN_MARKS);
    let moment = this.marks[mark];
    for (const { action, part } of this.steps.slice(mark * STEPS_BETWEEN_MARKS, last + 1)) {
      const ticks = Math.min(part.skip, tick - moment.ticks);
      if (ticks) moment = this.machine.step(this.course, moment, action, ticks);
    }
    return moment;
  }

  /** The parts that lead to the start of a tick's step. @param {number} tick */
  partsBefore(tick) {
    /** @type {Map<Part, Part>} */
    const copies = new Map();
    for (const { action, part } of this.steps.slice(0, this.stepAt(tick))) {
      const copy = copies.get(part) ?? { skip: part.skip, actions: [] };
      appendAction(copy, action);
      copies.set(part, copy);
    }
    return [...copies.values()];
  }
}
