// Sorting, filtering and keys for the HTML report. Every page can be read without this script.
"use strict";

const root = document.documentElement;
const THEME = "cargo-mcdc-theme";

// A browser may deny storage to a page from disk. The theme then lasts for one page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME, root.dataset.theme));
}

function sortFiles(table, button) {
  const header = button.parentElement;
  const reversed = { ascending: "descending", descending: "ascending" }[header.ariaSort];
  const order = reversed ?? button.dataset.first ?? "ascending";
  for (const other of header.parentElement.cells) other.ariaSort = other === header ? order : null;

  const key = (row) => {
    const cell = row.cells[header.cellIndex];
    return cell.dataset.value === undefined ? cell.textContent : Number(cell.dataset.value);
  };
  const sign = order === "ascending" ? 1 : -1;
  const keyed = [...table.tBodies[0].rows].map((row) => [key(row), row]);
  keyed.sort(([one], [other]) => sign * ((one > other) - (one < other)));
  table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
}

function filterFiles(table) {
  const words = document.getElementById("filter").value.toLowerCase().split(/\s+/);
  const onlyGaps = document.getElementById("only-gaps").checked;
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const path = row.cells[0].textContent.toLowerCase();
    row.hidden = !words.every((word) => path.includes(word)) || (onlyGaps && row.dataset.gaps === "0");
  }
  document.getElementById("no-files").hidden = rows.some((row) => !row.hidden);
}

function setUpOverview(table) {
  for (const button of table.tHead.querySelectorAll("button")) {
    button.addEventListener("click", () => sortFiles(table, button));
  }
  for (const id of ["filter", "only-gaps"]) {
    document.getElementById(id).addEventListener("input", () => filterFiles(table));
  }
  // After "back", the browser restores the fields but not their effect.
  addEventListener("pageshow", () => filterFiles(table));
}

function showGap(gap) {
  document.querySelector(".current")?.classList.remove("current");
  gap.classList.add("current", "open");
  gap.focus({ preventScroll: true });
  gap.scrollIntoView({ block: gap.offsetHeight < innerHeight * 0.7 ? "center" : "start" });
}

// Goes on from the gap last shown or, once that is out of sight, from where the reader is.
function neighbouringGap(step) {
  const gaps = [...document.querySelectorAll(".listing > .gap")];
  const current = gaps.find((gap) => gap.classList.contains("current"));
  const box = current?.getBoundingClientRect();
  if (box && box.bottom > 0 && box.top < innerHeight) return gaps[gaps.indexOf(current) + step];
  const top = (gap) => {
    while (!gap.offsetParent) gap = gap.previousElementSibling;
    return gap.getBoundingClientRect().top;
  };
  return step > 0 ? gaps.find((gap) => top(gap) > 0) : gaps.findLast((gap) => top(gap) < 0);
}

function showGapNamedInAddress() {
  const index = { "#first-gap": 0, "#last-gap": -1 }[location.hash];
  const gap = index !== undefined && [...document.querySelectorAll(".listing > .gap")].at(index);
  if (!gap) return;
  // Going round to this same page again must count as a change of address.
  history.replaceState(null, "", location.pathname);
  showGap(gap);
}

function setUpListing(listing) {
  for (const [id, step] of [["next-gap", 1], ["previous-gap", -1]]) {
    document.getElementById(id)?.addEventListener("click", (event) => {
      const gap = neighbouringGap(step);
      if (!gap) return; // The link leads on to the next page with gaps.
      event.preventDefault();
      showGap(gap);
    });
  }
  const allTables = document.getElementById("all-tables");
  allTables.addEventListener("click", () => {
    allTables.ariaPressed = listing.classList.toggle("all-tables");
  });
  listing.addEventListener("click", (event) => {
    const chip = event.target.closest("a.chip");
    if (!chip) return;
    event.preventDefault();
    document.getElementById(chip.hash.slice(1)).classList.toggle("open");
  });
  listing.addEventListener("mouseover", (event) => {
    for (const row of listing.querySelectorAll(".paired")) row.classList.remove("paired");
    const condition = event.target.closest(".decision li");
    const cell = event.target.closest(".decision td");
    if (!condition && !cell) return;
    const column = cell?.cellIndex ?? [...condition.parentElement.children].indexOf(condition) + 1;
    for (const row of event.target.closest(".decision").querySelectorAll("tr")) {
      if (row.cells[column].querySelector(".pair")) row.classList.add("paired");
    }
  });
  addEventListener("hashchange", showGapNamedInAddress);
  showGapNamedInAddress();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.type === "search") return;
  const ids = { n: "next-gap", p: "previous-gap", a: "all-tables", t: "theme", o: "overview", "/": "filter" };
  const control = document.getElementById(ids[event.key]);
  if (!control) return;
  event.preventDefault();
  if (control.type === "search") control.focus();
  else control.click();
}

// This runs before the page is drawn, so that it never flashes in the other theme.
const savedTheme = withStorage((storage) => storage.getItem(THEME));
if (savedTheme) root.dataset.theme = savedTheme;
root.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const files = document.getElementById("files");
  if (files) setUpOverview(files);
  else setUpListing(document.querySelector(".listing"));
  document.getElementById("theme").addEventListener("click", switchTheme);
  addEventListener("keydown", onKey);
});

addEventListener("beforeprint", () => {
  for (const list of document.querySelectorAll("details")) list.open = true;
});
