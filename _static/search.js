// Sphinx's search, fitted to the book. _ext/book_search.py is the other half.
"use strict";

// Sphinx uses this function, if there is one, to split a query into words.
var splitQuery = (query) =>
  query
    .replace(/^\s*(what|who|how|why|define)\b('s|\s+(does|do))?(?=\s+\S)|\smeans?\?\s*$/gi, "")
    .replace(/(\d)[/\u2013](\d)/g, "$1-$2")
    .replace(/isation/gi, "ization")
    .replace(/_\{(\w+)\}/g, "_$1")
    .match(/\d+-\d+|[\p{Letter}\p{Number}_]+/gu) ?? [];

(() => {
  const SNIPPET_LENGTH = 240;
  const HEADINGS = "h1, h2, h3, h4";
  const PASSAGES = `${HEADINGS}, p, figcaption, dt, th, td, pre`;
  const INLINE_MATHS = /\\\((.*?)\\\)/;
  // Definitions come before everything else. Sphinx gives a heading 15, and a word in the text 5.
  const SCORES = { wholeName: 100, partOfName: 20, teachingChapter: 12 };

  const parameters = new URLSearchParams(location.search);

  // A stem may end in a letter that its word lacks, as "penalti" does.
  const wordPatterns = (stems) =>
    [...stems].map((stem) => {
      const pattern = stem.length > 2 ? `${stem.replace(/(?<=...)i$/, "")}\\w*` : `${stem}(?!\\w)`;
      return new RegExp(`(?<!\\w)${pattern}`, "gi");
    });
  const countIn = (text, words) => words.filter((word) => text.match(word)).length;
  const textOf = (element) => element.textContent.replace(/\s+/g, " ").trim();

  /** The passage with most of the words. Among equals, prefer a definition, then prose in view. */
  function bestPassage(root, words) {
    const passages = [...root.querySelectorAll(PASSAGES)].filter(
      (passage) => !passage.closest("summary, details .cell_input, .toctree-wrapper"),
    );
    const merit = (passage) => {
      const found = countIn(textOf(passage), words);
      const titles = passage.matches(HEADINGS) ? [passage] : passage.querySelectorAll("strong");
      const defines = [...titles].some((title) => countIn(textOf(title), words) === words.length);
      const inView = !passage.closest("details");
      return found && 8 * found + 4 * defines + 2 * inView + passage.matches("p");
    };
    const merits = passages.map(merit);
    return passages[merits.indexOf(Math.max(...merits))];
  }

  /** A symbol as readers see it. Most TeX names are HTML's too. A longer formula is left out. */
  function mathsAsHtml(tex) {
    const html = tex
      .replace(/</g, "&lt;")
      .replace(/\\(?:text|mathrm)\{([^{}]*)\}/g, "{$1}")
      .replace(/\\(ln|log|exp)\b/g, "$1")
      .replace(/\\([a-zA-Z]+)/g, "&$1;")
      .replace(/_(\{[^{}]*\}|&\w+;|\w)/g, "<sub>$1</sub>")
      .replace(/\^(\{[^{}]*\}|&\w+;|\w)/g, "<sup>$1</sup>")
      .replace(/\\[,; ]|[{}]/g, "");
    const symbol = document.createElement("i");
    symbol.innerHTML = html;
    return /[\\&_^]/.test(symbol.textContent) ? "…" : symbol;
  }

  /** Whole sentences of a passage, from the first that has most of the words, or a line of code. */
  function excerpt(passage, words) {
    const isCode = passage.matches("pre");
    const parts = isCode
      ? passage.textContent.split("\n")
      : textOf(passage).split(/(?<=[a-z)][.?]) (?=[A-Z])/);
    const counts = parts.map((part) => countIn(part, words));
    const [best, ...rest] = parts.slice(counts.indexOf(Math.max(...counts)));
    const extend = (text, sentence) => (text.length < SNIPPET_LENGTH ? `${text} ${sentence}` : text);
    return isCode ? best : rest.reduce(extend, best);
  }

  function snippet(html, stems, anchor) {
    const page = new DOMParser().parseFromString(html, "text/html");
    page.querySelectorAll(".headerlink, div.math").forEach((element) => element.remove());
    const words = wordPatterns(stems);
    const section = anchor && page.getElementById(anchor.slice(1));
    const best = section
      ? section.querySelector(HEADINGS)
      : bestPassage(page.querySelector("article.bd-article"), words);
    const passage = best?.matches(HEADINGS) ? best.parentNode.querySelector(":scope > p") : best;

    const summary = document.createElement("p");
    summary.className = "context";
    const parts = passage ? excerpt(passage, section ? [] : words).split(INLINE_MATHS) : [];
    summary.append(...parts.map((part, i) => (i % 2 ? mathsAsHtml(part) : part)));
    return summary;
  }

  function stemsOf(name) {
    const stemmer = new Stemmer();
    const words = splitQuery(name.toLowerCase());
    const telling = words.filter((word) => !stopwords.includes(word) && !/^\d+$/.test(word));
    return telling.map((word) => stemmer.stemWord(word));
  }

  function entryScore(entry, stems) {
    const scores = entry.names.map(stemsOf).map((name, position) => {
      if (!stems.size || ![...stems].every((stem) => name.includes(stem))) return 0;
      const isHeading = position === 0;
      return name.length === stems.size ? SCORES.wholeName + isHeading : SCORES.partOfName;
    });
    return Math.max(...scores);
  }

  /** Add the glossary's entries to the pages that Sphinx found, and raise those that teach them. */
  function withDefinitions(pages, stems) {
    const matches = GLOSSARY.entries
      .map((entry) => ({ ...entry, score: entryScore(entry, stems) }))
      .filter((entry) => entry.score);
    const teaching = matches.filter((e) => e.score >= SCORES.wholeName).map((e) => e.chapters[0]);
    // Pages that tie come in the book's order.
    const contents = [...document.querySelectorAll(".bd-docs-nav a")].map((link) => link.pathname);
    const place = (page) => contents.findIndex((path) => path.endsWith(`/${page}.html`));
    const bonus = (page) =>
      teaching.includes(page) * SCORES.teachingChapter + 1 - (place(page) + 1) / contents.length;
    const { page: glossary } = GLOSSARY;
    return [
      ...matches.map(({ heading, anchor, score }) => {
        return [glossary, `Glossary > ${heading}`, `#${anchor}`, null, score, `${glossary}.md`];
      }),
      ...pages
        .filter(([page]) => page !== glossary || !matches.length)
        .map((result) => result.with(4, result[4] + bonus(result[0]))),
    ];
  }

  function fitSearch() {
    const searchPages = Search.performTermsSearch;
    Search.performTermsSearch = (stems, excluded) =>
      withDefinitions(searchPages(stems, excluded), stems);
    Search.makeSearchSummary = snippet;
    // A name in the API that merely contains the word comes after the chapters.
    Object.assign(Scorer, { objPartialMatch: 0, objPrio: { 0: 4, 1: 4, 2: 0 } });

    const results = document.getElementById("search-results");
    const passOnQuery = () => {
      for (const link of results.querySelectorAll("li > a:not([href*='?'])")) {
        link.search = new URLSearchParams({ found: parameters.get("q") });
      }
    };
    new MutationObserver(passOnQuery).observe(results, { childList: true, subtree: true });
  }

  /** The theme keeps Sphinx from highlighting anything on the page that a result leads to. */
  function showFound(query) {
    const words = wordPatterns(stemsOf(query));
    const found = location.hash
      ? document.getElementById(location.hash.slice(1))
      : bestPassage(document.querySelector("article.bd-article"), words);
    if (!found) return;
    const spellings = words.flatMap((word) => textOf(found).toLowerCase().match(word) ?? []);
    for (const spelling of new Set(spellings)) {
      if (spelling.length > 1) _highlightText(found, spelling, "highlighted");
    }
    if (!location.hash) {
      found.classList.add("found-passage");
      arriveAt(found);
    }
  }

  // This script comes before Sphinx's, so its listener runs before the search does.
  document.addEventListener("DOMContentLoaded", () => {
    if (DOCUMENTATION_OPTIONS.pagename === "search") fitSearch();
    else if (parameters.has("found")) showFound(parameters.get("found"));
  });
})();
