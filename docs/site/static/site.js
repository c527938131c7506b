// A phone shows no scroll bar, so a table or a formula that is cut off would look whole.
addEventListener("DOMContentLoaded", () => {
  for (const box of document.querySelectorAll(".table-wrapper, .formula, .output.text_html")) {
    const hint = Object.assign(document.createElement("p"), { className: "scroll-hint" });
    hint.textContent = "Scroll sideways for more →";
    box.before(hint);
    const update = () => {
      hint.hidden = box.scrollWidth <= box.clientWidth + 2;
      box.classList.toggle("cut-off", box.scrollLeft + box.clientWidth + 2 < box.scrollWidth);
    };
    box.addEventListener("scroll", update);
    new ResizeObserver(update).observe(box);
  }
});
