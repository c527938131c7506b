// The page around the stage: its lists, its buttons and its keys.

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A new element. Strings among its children stay text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 */
function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id @param {string} text */
function say(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** @param {string} id @param {ImageData} image */
function put(id, image) {
  /** @type {HTMLCanvasElement} */ (element(id)).getContext("2d", { alpha: false })?.putImageData(image, 0, 0);
}

/** @param {Stage} stage */
function showLists(stage) {
  const { course, shelf } = stage;
  /** @param {string} name @param {number} outcome @param {string} result @param {string} note @param {() => Tape} tape */
  const row = (name, outcome, result, note, tape) => make("li", {},
    make("div", {},
      make("b", {}, name),
      make("span", { className: ["", "good", "bad"][outcome] }, ["unfinished", "finished", "lost"][outcome]),
      make("small", {}, [result, note].filter(Boolean).join(" · "))),
    make("button", { onclick: () => open(() => stage.watch(tape())), ariaLabel: `Watch ${name}` }, "Watch"),
    make("button", { onclick: () => open(() => stage.play(tape())), ariaLabel: `Race ${name}` }, "Race"));
  const open = (/** @type {() => void} */ start) => {
    start();
    document.scrollingElement?.scrollTo(0, 0);
  };

  if (element("agents").dataset.course !== course.key) {
    element("agents").dataset.course = course.key;
    element("agents").replaceChildren(...course.rivals.map(([name, part]) => {
      const tape = stage.tapeOf(name, [part]);
      return row(name, tape.end.values.outcome, stage.result(tape.end), "", () => tape);
    }));
  }
  const games = shelf.on(course).map(({ outcome, result, note, parts, seed }, at) =>
    row(`Game ${at + 1}`, outcome, result, note, () => stage.tapeOf(`game ${at + 1}`, parts, seed)));
  element("games").replaceChildren(...games.reverse());
  const count = shelf.played().reduce((sum, { games }) => sum + games.length, 0);
  say("save", count ? `Save ${counted(count, "game")}` : "Save");
  for (const id of ["save", "clear"]) element(id).toggleAttribute("disabled", !count);
  say("saved", shelf.unkept.size ? "This browser keeps no games, so save them before you leave." : "");
}

/** @param {Stage} stage */
function listen(stage) {
  const { plan, shelf } = stage;
  const courses = /** @type {HTMLSelectElement} */ (element("courses"));
  const [name, scrub] = ["name", "scrub"].map((id) => /** @type {HTMLInputElement} */ (element(id)));
  courses.append(...plan.courses.map(({ title }) => make("option", {}, title)));
  courses.hidden = plan.courses.length < 2;
  courses.onchange = () => stage.ready(plan.courses[courses.selectedIndex]);
  scrub.oninput = () => {
    stage.isRolling = false;
    stage.seek(scrub.valueAsNumber);
  };
  element("pause").onclick = element("roll").onclick = () => stage.toggle();
  element("again").onclick = () => stage.again();
  element("leave").onclick = () => stage.ready();
  element("take").onclick = () => stage.play(stage.tape, stage.moment.ticks);
  element("speed").onclick = () => say("speed", `${(stage.speed = stage.speed < 4 ? 2 * stage.speed : 0.5)}×`);
  element("saving").onsubmit = () => {
    stage.pause();
    say("saved", `Saved as ${shelf.save(name.value.trim())}. Send that file to whoever gave you this page.`);
    return false;
  };
  element("clear").onclick = () => {
    if (!confirm("Delete your games on this page? The files that you have saved stay.")) return;
    stage.ready();
    shelf.clear();
    name.value = "";
    showLists(stage);
  };

  addEventListener("keydown", (event) => {
    const { mode } = stage, target = /** @type {Element} */ (event.target), key = keyName(event.code);
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select, input:not([type=range])")) return;
    const command = event.repeat ? "" : event.key.toLowerCase();
    if (mode === "play" || mode === "count") {
      if (stage.controls.keyDown(event)) {
        document.body.classList.remove("touch");
        return event.preventDefault();
      }
    } else if (event.repeat && key === "space") {
      return event.preventDefault(); // It is still held from the game, and must press no button.
    } else if (mode === "watch" && (key === "left" || key === "right")) {
      stage.seek(stage.moment.ticks + ARROWS[key][1] * (plan.isTurnBased ? 1 : Math.round(plan.rate)));
      return event.preventDefault();
    }
    if (command === "r" && mode !== "ready") stage.again();
    else if (command === "escape" && (mode === "watch" || mode === "over")) stage.ready();
    else if (command === "escape" || command === "p") stage.toggle();
    else if (command === " " && mode === "watch" && !target.matches("button")) stage.toggle();
    else if (key in ARROWS && mode === "over") event.preventDefault();
    else return;
    event.preventDefault();
  });
  for (const kind of ["blur", "pagehide", "visibilitychange"]) addEventListener(kind, () => stage.pause());
  name.onfocus = () => stage.pause();
  // A computer may have both a touch screen and keys. The layout changes only once a tap is over.
  let isTouch = false;
  addEventListener("pointerdown", (event) => (isTouch = event.pointerType !== "mouse"));
  addEventListener("click", () => isTouch && document.body.classList.add("touch"));
}

async function main() {
  const [machine, /** @type {Plan} */ plan] = await Promise.all([Machine.load(), unzip(bytesOf("plan")).json()]);
  const stage = new Stage(plan, machine, new Shelf(plan), () => showLists(stage));
  say("game", plan.title === plan.game ? "" : plan.game);
  say("help", plan.help);
  say("credit", plan.credit);
  document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
  document.body.classList.toggle("board", !!plan.courses[0].board);
  document.body.classList.toggle("secret", plan.isSecret);
  listen(stage);
  stage.ready();
  let last = performance.now();
  requestAnimationFrame(function frame(now) {
    stage.frame(Math.max(now - last, 0) / 1000);
    last = now;
    requestAnimationFrame(frame);
  });
  return stage;
}

/** @param {unknown} error */
function apologize(error) {
  const advice = `This page needs a browser from 2023 or later. ${error}`;
  element("card").replaceChildren(make("h2", {}, "The game has stopped"), make("p", {}, advice));
  element("card").hidden = false;
}

addEventListener("error", (event) => apologize(event.message));
const started = main().catch(apologize);
