// The visitor's games: kept in the browser, and saved as one file.

class Shelf {
  /** @param {Plan} plan */
  constructor(plan) {
    this.plan = plan;
    /** What the browser would not keep, as in a private window. @type {Map<string, string>} */
    this.unkept = new Map();
  }

  /** Each game has an entry of its own, so that two tabs overwrite nothing. */
  #entries() {
    try {
      return new Map([...Object.entries(localStorage), ...this.unkept]);
    } catch {
      return this.unkept;
    }
  }

  /** @param {string} key @param {string | null} text */
  #write(key, text) {
    this.unkept.delete(key);
    try {
      if (text === null) localStorage.removeItem(key);
      else localStorage.setItem(key, text);
    } catch {
      if (text !== null) this.unkept.set(key, text);
    }
  }

  /** The oldest first. @param {Course} course @returns {Attempt[]} */
  on(course) {
    const own = [...this.#entries()].filter(([key]) => key.startsWith(`jb_env ${course.key} `));
    return own.map(([, text]) => JSON.parse(text)).sort((a, b) => a.began - b.began);
  }

  /** The courses that have games. Of two with the same level, the first has them. */
  played() {
    const { courses } = this.plan;
    const distinct = courses.filter((each) => courses.find(({ key }) => key === each.key) === each);
    return distinct.map((course) => ({ course, games: this.on(course) })).filter(({ games }) => games.length);
  }

  /** @param {Course} course @param {Attempt} attempt */
  keep(course, attempt) {
    this.#write(`jb_env ${course.key} ${attempt.id}`, JSON.stringify(attempt));
  }

  clear() {
    for (const { course, games } of this.played()) {
      for (const { id } of games) this.#write(`jb_env ${course.key} ${id}`, null);
    }
  }

  /** Download them all. Returns the file's name. @param {string} name */
  save(name) {
    const played = this.played();
    const file = {
      ...this.plan.header,
      name,
      courses: played.map(({ course }) => course.start),
      games: played.flatMap(({ games }, course) =>
        games.map(({ id, seed, parts }) => ({ id, course, seed: seed[0], parts }))),
    };
    const link = document.createElement("a");
    link.download = (name.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").replace(/^-|-$/g, "") || "my") + this.plan.suffix;
    link.href = URL.createObjectURL(new Blob([JSON.stringify(file)], { type: "application/octet-stream" }));
    link.click();
    return link.download;
  }
}
