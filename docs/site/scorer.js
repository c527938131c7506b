// Sphinx's weights, and a bonus for a page of the manual whose title says what was searched for.
var Scorer = {
  objNameMatch: 11, objPartialMatch: 6, objPrio: { 0: 15, 1: 5, 2: -5 }, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,

  score([page, title, anchor, , score]) {
    const stems = (text) => new Set(
      splitQuery(text.toLowerCase().replace(/\b(create|design|draw|build)\b/, "make"))
        .filter((word) => !stopwords.has(word))
        .map((word) => new Stemmer().stemWord(word)),
    );
    const asked = stems(new URLSearchParams(location.search).get("q") ?? ""), own = stems(title);
    if (anchor || ![...asked].every((stem) => own.has(stem))) return score;
    return 30 + (20 * asked.size) / own.size + (page.startsWith("docs/") ? 10 : 0);
  },
};
