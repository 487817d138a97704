// Links lead to something that the reader can see.
"use strict";

/** Open the fold-outs around an element, and scroll to it. */
function reveal(element) {
  for (const fold of document.querySelectorAll("details")) {
    if (fold.contains(element)) fold.open = true;
  }
  element.scrollIntoView({ behavior: "instant" });
}

/** Reveal an element of a page that is still loading. Going back or reloading keeps its place. */
function arriveAt(element) {
  if (!element || performance.getEntriesByType("navigation")[0]?.type !== "navigate") return;
  reveal(element);
  // Pictures and equations above it have yet to take up their room.
  let readerHasMoved = false;
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => (readerHasMoved = true), { once: true });
  }
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    if (!readerHasMoved) reveal(element);
  });
}

document.addEventListener("DOMContentLoaded", () => {
  if (location.hash) arriveAt(document.getElementById(location.hash.slice(1)));

  // On a narrow screen the contents are a dialog, which the theme leaves open over the text.
  for (const contents of document.querySelectorAll("dialog[id$='sidebar-modal']")) {
    contents.addEventListener("click", (event) => {
      if (event.target.closest("a[href]")) contents.close();
    });
  }
});
