// The screen: playing, racing and watching, with the cards between games.

const COUNT_SECONDS = 0.6, BREATH_SECONDS = 0.9, LAST_LOOK_SECONDS = 0.8, LONGEST_FRAME = 0.25;

/** @param {number} seconds @param {number} digits */
function clock(seconds, digits = 2) {
  const rounded = Math.round(seconds * 10 ** digits) / 10 ** digits;
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits + 3, "0")}`;
}

/** @param {number} count @param {string} unit */
function counted(count, unit) {
  return `${count.toLocaleString("en")} ${unit}${count === 1 ? "" : "s"}`;
}

class Stage {
  /** @param {Plan} plan @param {Machine} machine @param {Shelf} shelf @param {() => void} onChange */
  constructor(plan, machine, shelf, onChange) {
    this.plan = plan;
    this.machine = machine;
    this.shelf = shelf;
    this.onChange = onChange;
    this.course = plan.courses[0];
    /** @type {"ready" | "count" | "play" | "paused" | "over" | "watch"} */
    this.mode = "ready";
    this.moment = this.#poster();
    /** The game that is watched or raced. @type {Tape | undefined} */
    this.tape = undefined;
    /** @type {Attempt | undefined} */
    this.attempt = undefined;
    /** An attempt is kept only once a control was used in it. */
    this.isTouched = false;
    this.again = () => this.play();
    this.seconds = 0; // on the clock of a turn-based game
    this.due = 0; // ticks that time has brought, and that are still to be played
    this.wait = 0; // seconds of a countdown or a breath
    /** What is shown during a breath. @type {Moment | undefined} */
    this.frozen = undefined;
    this.speed = 1;
    this.isRolling = false;
    /** @type {unknown[]} */
    this.painted = [];
    this.controls = new Controls(plan, (control) => this.#onPress(control));
    this.cursor = new Cursor(() => this.course, (action) => this.#move(action));
  }

  /** The picture behind "Play". It is of a second later, when a player who drops in has landed. */
  #poster() {
    const { machine, course, plan } = this, first = machine.begin(course, plan.seeds[0][1]);
    const later = plan.actions[""] >= 0 ? machine.step(course, first, plan.actions[""], Math.floor(0.95 * plan.rate)) : first;
    return later.values.outcome === PLAYING ? { ...later, ticks: 0 } : first;
  }

  /** @param {Stage["mode"]} mode */
  #enter(mode) {
    this.#keep();
    this.mode = document.body.dataset.mode = mode;
    this.due = 0;
    this.frozen = undefined;
    this.controls.pressed.clear();
    element("card").hidden = true;
    if (mode === "count" || mode === "play" || mode === "watch") element("stage").focus({ preventScroll: true });
    this.onChange();
  }

  /** @param {string} title @param {string} text @param {[string, () => void][]} choices */
  #card(title, text, choices) {
    const buttons = choices.map(([words, onclick], at) => make("button", { onclick, className: at ? "" : "main" }, words));
    element("card").replaceChildren(make("h2", {}, title), make("p", {}, text), make("div", {}, ...buttons));
    element("card").hidden = false;
    // A page inside another must not take the focus unasked.
    if (document.hasFocus() && !document.activeElement?.closest("aside, header")) buttons[0].focus({ preventScroll: true });
  }

  /** @param {Course} course */
  ready(course = this.course) {
    this.#keep();
    this.course = course;
    this.attempt = this.tape = undefined;
    this.moment = this.#poster();
    this.seconds = 0;
    this.again = () => this.play();
    document.body.style.setProperty("--ratio", String(course.width / course.height));
    for (const id of ["picture", "inset"]) Object.assign(element(id), { width: course.width, height: course.height });
    this.painted = [];
    this.#enter("ready");
    const races = course.rivals.slice(0, 1).map(([name, part]) =>
      /** @type {[string, () => void]} */ ([`Race ${name}`, () => this.play(this.tapeOf(name, [part]))]));
    this.#card("", "", [["Play", this.again], ...races]);
  }

  /** @param {string} name @param {Part[]} parts */
  tapeOf(name, parts, seed = this.plan.seeds[0]) {
    return new Tape(this.machine, this.course, name, seed, parts);
  }

  /** Play alone, race a tape, or take it over at a tick. @param {Tape} [tape] @param {number} [tick] */
  play(tape, tick) {
    this.#keep();
    const { seeds, isTurnBased } = this.plan;
    const seed = tape?.seed ?? seeds[1 + (this.shelf.on(this.course).length % (seeds.length - 1))];
    const before = tape && tick !== undefined ? tape.partsBefore(tick) : [];
    const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    this.tape = tick === undefined ? tape : undefined;
    const note = before.length ? `taken over from ${tape?.name}` : this.tape ? `race with ${this.tape.name}` : "";
    const parts = [...before, { skip: 1, actions: [] }];
    this.attempt = { id, seed, parts, began: Date.now(), outcome: PLAYING, result: "", note };
    this.isTouched = false;
    this.moment = this.tapeOf("", before, seed).end;
    this.seconds = 0;
    this.again = () => this.play(tape, tick);
    this.wait = (tape ? 3 : 1) * COUNT_SECONDS;
    this.#enter(isTurnBased ? "play" : "count");
  }

  /** @param {Tape} tape */
  watch(tape) {
    this.#keep();
    this.attempt = undefined;
    this.tape = tape;
    this.again = () => this.watch(tape);
    this.seconds = 0;
    this.isRolling = true;
    Object.assign(element("scrub"), { max: tape.end.ticks });
    this.seek(0);
    this.#enter("watch");
  }

  /** @param {number} tick */
  seek(tick) {
    if (this.tape) this.moment = this.tape.at(Math.max(tick, 0));
  }

  /** Pause or go on, in a game or a recording. */
  toggle() {
    if (this.mode === "watch") {
      this.isRolling = !this.isRolling;
      if (this.moment === this.tape?.end) this.seek(0);
    } else if (this.mode === "paused") {
      this.wait = COUNT_SECONDS;
      this.#enter(this.plan.isTurnBased ? "play" : "count");
    } else this.pause();
  }

  pause() {
    if (this.mode !== "play" && this.mode !== "count") return;
    this.#enter("paused");
    this.#card("Paused", "", [["Resume", () => this.toggle()], ["Start again", this.again], ["Give up", () => this.ready()]]);
  }

  /** @param {number} control */
  #onPress(control) {
    if (this.mode !== "play" || !this.plan.isTurnBased) return;
    if (this.course.board) this.cursor.press(this.plan.controls[control].name);
    else this.#move(this.plan.actions[control]);
  }

  /** One turn. @param {number | undefined} action */
  #move(action) {
    if (this.mode !== "play" || action === undefined || !this.machine.allows(this.course, this.moment, action)) return;
    this.isTouched = true;
    this.#step(action);
  }

  /** @param {number} action */
  #step(action) {
    const before = this.moment, own = this.attempt?.parts.at(-1);
    if (own) appendAction(own, action);
    const { values, ticks } = (this.moment = this.machine.step(this.course, before, action, 1));
    if (values.outcome !== PLAYING) {
      this.wait = LAST_LOOK_SECONDS;
      this.#enter("over");
    } else if (this.plan.isTurnBased || ticks % 64 === 0) this.#keep();
    // The env goes straight on after a lost life or a cleared stage, but a person needs a breath.
    const isHurt = values["info lives"] < before.values["info lives"];
    if (this.mode === "play" && !this.plan.isTurnBased && (isHurt || values.stage > before.values.stage)) {
      this.frozen = before;
      this.wait = BREATH_SECONDS;
      element("count").dataset.breath = isHurt ? "Ouch!" : "Cleared!";
    }
  }

  #keep() {
    if (!this.attempt || !this.isTouched) return;
    this.attempt.outcome = this.moment.values.outcome;
    this.attempt.result = this.result(this.moment);
    this.shelf.keep(this.course, this.attempt);
    if (this.attempt.outcome !== PLAYING) this.isTouched = false; // It may be cleared away now.
  }

  /** How far a player has come, as a number. @param {Moment} moment */
  #gauge(moment) {
    return this.plan.unit ? Math.floor(moment.values.gauge) : Math.round(100 * moment.total) / 100;
  }

  /** @param {Moment} moment */
  result(moment) {
    const { isTimed, isTurnBased, rate, unit } = this.plan;
    if (isTimed && moment.values.outcome === CLEARED) {
      return isTurnBased ? `cleared in ${counted(moment.ticks, "move")}` : clock(moment.ticks / rate);
    }
    return unit ? counted(this.#gauge(moment), unit) : `return ${this.#gauge(moment)}`;
  }

  #showEnd() {
    const { moment, tape, plan } = this, isWon = moment.values.outcome === CLEARED;
    let title = isWon ? "You made it!" : "Game over", text = this.result(moment);
    if (plan.isTurnBased) text += ` (${clock(this.seconds, 1)})`;
    if (tape) {
      const score = (/** @type {Moment} */ end) =>
        plan.isTimed && end.values.outcome === CLEARED ? 1e9 - end.ticks : this.#gauge(end);
      const lead = score(moment) - score(tape.end);
      title = lead > 0 ? "You won the race!" : lead < 0 ? "You lost the race" : "A dead heat";
      text = `You: ${text}\n${tape.name}: ${this.result(tape.end)}`;
    }
    const save = () => {
      this.ready();
      element("name").focus();
    };
    this.#card(title, text, [["Play again", this.again], ["Save…", save], ["Close", () => this.ready()]]);
  }

  /** Let so many seconds pass, and show the result. @param {number} elapsed */
  frame(elapsed) {
    const seconds = Math.min(elapsed, LONGEST_FRAME), { isTurnBased, rate } = this.plan;
    if (this.wait > 0) {
      this.wait -= seconds;
      if (this.wait <= 0) this.frozen = undefined;
      if (this.wait <= 0 && this.mode === "over") this.#showEnd();
      if (this.wait <= 0 && this.mode === "count") this.#enter("play");
    }
    if (this.mode === "watch" && this.isRolling) {
      this.due += seconds * rate * this.speed;
      if (this.due >= 1) this.seek(this.moment.ticks + Math.floor(this.due));
      this.due %= 1;
      this.isRolling = this.moment !== this.tape?.end;
    } else if (this.mode === "play" && isTurnBased) {
      this.seconds += this.isTouched ? elapsed : 0;
    } else if (this.mode === "play" && !this.frozen) {
      for (this.due += seconds * rate; this.due >= 1 && !this.frozen; this.due--) {
        const { action = -1, isUsed } = this.controls.take();
        this.isTouched ||= isUsed;
        this.#step(action < 0 ? this.moment.values.executed_action : action);
      }
    }
    this.#draw();
  }

  #draw() {
    const { plan, course, machine, mode, tape } = this, moment = this.frozen ?? this.moment;
    const isRace = !!tape && mode !== "watch", hasInset = isRace && !plan.hasGhost && !plan.isSecret;
    const cursor = mode === "play" ? this.cursor.cell : -1, seconds = Math.floor(this.seconds);
    const shown = [moment, tape, cursor, seconds];
    if (shown.some((each, at) => each !== this.painted[at])) {
      this.painted = shown;
      const rival = isRace ? tape.at(moment.ticks) : undefined;
      if (rival && hasInset) put("inset", machine.paint(course, rival));
      put("picture", machine.paint(course, moment, { ghost: plan.hasGhost ? rival : undefined, cursor, seconds }));
      const lead = rival ? +(this.#gauge(moment) - this.#gauge(rival)).toFixed(2) : 0;
      const gap = plan.unit ? counted(Math.abs(lead), plan.unit) : Math.abs(lead);
      const figures = plan.figures.map((name) => `${name} ${+moment.values[`info ${name}`].toFixed(2)}`);
      const standing = [...(plan.unit ? [] : [this.result(moment)]), ...figures].join(" · ");
      say("lead", !rival ? standing : lead ? `${gap} ${lead > 0 ? "ahead" : "behind"}` : "tied");
      element("lead").className = lead > 0 ? "good" : lead < 0 ? "bad" : "";
      Object.assign(element("scrub"), { value: moment.ticks });
    }
    say("who", tape ? `${isRace ? "Racing" : "Watching"} ${tape.name}` : mode === "ready" ? "Ready" : "You");
    const time = plan.isTurnBased ? this.seconds : moment.ticks / plan.rate;
    say("clock", plan.isTurnBased && mode === "watch" ? `move ${moment.ticks}` : clock(time, 1));
    const count = Math.ceil(this.wait / COUNT_SECONDS), breath = this.frozen && element("count").dataset.breath;
    say("count", mode === "count" ? (count > 1 ? String(count) : "Ready…") : breath || "");
    say("roll", this.isRolling ? "Pause" : "Play");
    element("take").toggleAttribute("disabled", moment.values.outcome !== PLAYING);
    document.body.classList.toggle("inset", hasInset);
  }
}
