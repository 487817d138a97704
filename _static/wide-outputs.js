// A figure or table that is too wide to be read on the screen scrolls sideways, and says so.
"use strict";

(() => {
  // The figures' 10-point labels are then 10.4 pixels high.
  const SMALLEST_SCALE = 0.78;
  const MOST_FOR_ROW_NAMES = 0.6; // of the width in view
  const LONG_TEXT = 24; // characters

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  /** Put a scroller in a frame, which marks the sides that have more. */
  function frame(scroller, hint, whenResized = () => {}) {
    const frame = element("div", "wide");
    const note = element("div", "wide-note");
    note.append(element("span", "", hint));
    scroller.replaceWith(frame);
    scroller.classList.add("wide-scroller");
    frame.append(note, scroller);

    const markSides = () => {
      const hidden = scroller.scrollWidth - scroller.clientWidth;
      frame.classList.toggle("overflows", hidden > 1);
      frame.classList.toggle("more-left", scroller.scrollLeft > 1);
      frame.classList.toggle("more-right", hidden - scroller.scrollLeft > 1);
      scroller.tabIndex = hidden > 1 ? 0 : -1;
    };
    scroller.addEventListener("scroll", markSides, { passive: true });
    // Changing the layout from within an observer's callback would be reported as an error.
    const observer = new ResizeObserver(() =>
      requestAnimationFrame(() => {
        whenResized();
        markSides();
      }),
    );
    for (const part of [scroller, ...scroller.children]) observer.observe(part);
    return frame;
  }

  /** A slider's pictures share one scroller, so that moving it keeps the same part in view. */
  function framePictures(figure) {
    const pictures = [...figure.children].filter((child) => child.matches("img, :has(> img)"));
    const scroller = element("div", "");
    pictures[0].before(scroller);
    scroller.append(...pictures);
    for (const image of scroller.querySelectorAll("img[width]")) {
      image.style.setProperty("--readable", `${image.getAttribute("width") * SMALLEST_SCALE}px`);
    }

    const framed = frame(scroller, "Scroll sideways for the rest.");
    const button = element("button", "", "Show it whole");
    button.addEventListener("click", () => {
      button.textContent = framed.classList.toggle("whole") ? "Enlarge it" : "Show it whole";
    });
    framed.querySelector(".wide-note").append(button);
  }

  /** The first row's cells that name it: its headers, or else enough to tell the rows apart. */
  function rowNames(table) {
    const rows = [...table.tBodies[0].rows].map((row) => [...row.cells]);
    const headers = rows[0].filter((cell) => cell.matches("th"));
    const names = (count) => rows.map((row) => row.slice(0, count).map((c) => c.textContent).join());
    const count = [1, 2, 3].find((n) => new Set(names(n)).size === rows.length) ?? 1;
    return headers.length ? headers : rows[0].slice(0, count);
  }

  /** Cells are chosen by where they lie, since a name may span rows. */
  function holdRowNames(table, scroller) {
    const cells = [...table.querySelectorAll("th, td")];
    cells.forEach((cell) => cell.classList.remove("row-name"));
    if (scroller.scrollWidth <= scroller.clientWidth) return;

    const origin = table.getBoundingClientRect().left;
    const left = (cell) => cell.getBoundingClientRect().left - origin;
    const right = (cell) => cell.getBoundingClientRect().right - origin;
    const edges = rowNames(table).map(right);
    const edge = edges.findLast((x) => x <= MOST_FOR_ROW_NAMES * scroller.clientWidth) ?? edges[0];
    const held = cells.filter((cell) => right(cell) <= edge + 1).map((cell) => [cell, left(cell)]);
    for (const [cell, place] of held) {
      cell.classList.add("row-name");
      cell.style.left = `${place - 1}px`; // over the table's border
    }
  }

  function allowBreaksAfterUnderscores(cell) {
    const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const text = walker.currentNode;
      const end = text.data.search(/(?<=\w\w[_.])[a-z]{2}/i);
      if (end > 0 && !text.parentNode.closest(".math")) {
        text.splitText(end).before(document.createElement("wbr"));
      }
    }
  }

  function frameTable(table) {
    for (const cell of table.querySelectorAll("th, td")) {
      allowBreaksAfterUnderscores(cell);
      const isLong = cell.closest("tbody") && cell.textContent.trim().length > LONG_TEXT;
      cell.classList.toggle("long-text", Boolean(isLong));
    }
    const scroller = element("div", "");
    table.replaceWith(scroller);
    scroller.append(table);
    frame(scroller, "Scroll sideways for more columns.", () => holdRowNames(table, scroller));
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("figure.catmodels:has(img)").forEach(framePictures);
    document.querySelectorAll("table:is(.dataframe, .table):has(tbody tr)").forEach(frameTable);
  });
})();
