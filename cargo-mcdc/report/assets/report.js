// Sorting, filtering and keys for the HTML report. Every page can be read without this script.
"use strict";

const root = document.documentElement;
const THEME = "cargo-mcdc-theme";
const VIEW = `cargo-mcdc-view:${location.pathname}`;
const LISTS = `cargo-mcdc-lists:${location.pathname}`;
// All pages of one report share this script, and so this choice.
const STOP = `cargo-mcdc-stop:${document.currentScript.src}`;

// A browser may deny storage to a page from disk. What is kept there then lasts for one page.
function withStorage(kind, use) {
  try {
    return use(window[kind]);
  } catch {
    return null;
  }
}

const remember = (key, value) => withStorage("sessionStorage", (storage) => storage.setItem(key, JSON.stringify(value)));
const recall = (key) => withStorage("sessionStorage", (storage) => JSON.parse(storage.getItem(key)));

// The class of the gaps that the walk stops at. It is also the key of each figure and link for that walk.
const stopClass = () => (document.getElementById("only-failing")?.ariaPressed === "true" ? "failing" : "gap");

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  withStorage("localStorage", (storage) => storage.setItem(THEME, root.dataset.theme));
}

function sortFiles(table, header, order) {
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
    row.hidden = !words.every((word) => path.includes(word)) || (onlyGaps && row.dataset[stopClass()] === "0");
  }
  document.getElementById("kind-of-gap").textContent = stopClass() === "failing" ? "failing " : "";
  document.getElementById("no-files").hidden = rows.some((row) => !row.hidden);
}

function keepView(table) {
  const header = table.querySelector("[aria-sort]");
  const view = {
    column: header.textContent,
    order: header.ariaSort,
    filter: document.getElementById("filter").value,
    onlyGaps: document.getElementById("only-gaps").checked,
  };
  remember(VIEW, view);
}

function restoreView(table) {
  const view = recall(VIEW);
  const header = [...table.tHead.rows[0].cells].find((cell) => cell.textContent === view?.column);
  if (header) {
    document.getElementById("filter").value = view.filter;
    document.getElementById("only-gaps").checked = view.onlyGaps;
    sortFiles(table, header, view.order);
  }
  filterFiles(table);
}

function setUpOverview(table) {
  for (const button of table.tHead.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const header = button.parentElement;
      const reversed = { ascending: "descending", descending: "ascending" }[header.ariaSort];
      sortFiles(table, header, reversed ?? button.dataset.first ?? "ascending");
      keepView(table);
    });
  }
  for (const id of ["filter", "only-gaps"]) {
    document.getElementById(id).addEventListener("input", () => {
      filterFiles(table);
      keepView(table);
    });
  }
  document.getElementById("only-failing")?.addEventListener("click", () => filterFiles(table));
  addEventListener("pageshow", () => restoreView(table));
}

// Lists stay as the reader left them. This runs before the browser scrolls back to its old place.
function setUpLists() {
  const lists = [...document.querySelectorAll("details[id]")];
  const wereOpen = recall(LISTS) ?? {};
  for (const list of lists) list.open = wereOpen[list.id] ?? list.open;
  addEventListener("pagehide", () => remember(LISTS, Object.fromEntries(lists.map((list) => [list.id, list.open]))));
  // Not every browser opens the list that a link leads into.
  const reveal = () => placeInAddress()?.closest("details")?.setAttribute("open", "");
  addEventListener("hashchange", reveal);
  reveal();
}

function chooseWalk(stop) {
  const button = document.getElementById("only-failing");
  if (button && stop) {
    button.ariaPressed = stop === "failing";
    remember(STOP, stop);
  }
  for (const link of document.querySelectorAll("#next-gap, #previous-gap")) link.href = link.dataset[stopClass()];
  showPosition();
}

function setUpWalk() {
  const other = () => (stopClass() === "gap" ? "failing" : "gap");
  document.getElementById("only-failing")?.addEventListener("click", () => chooseWalk(other()));
  addEventListener("pageshow", () => chooseWalk(recall(STOP)));
  chooseWalk(recall(STOP));
}

const gapsOfPage = () => [...document.querySelectorAll(`.listing > .gap.${stopClass()}`)];

// The address is the one record of where the reader is, so a reload and Back keep the place.
const placeInAddress = () => document.getElementById(location.hash.slice(1));

function showPosition() {
  const position = document.getElementById("position");
  if (!position) return;
  const total = position.dataset[stopClass()];
  const index = gapsOfPage().indexOf(placeInAddress());
  const unit = stopClass() === "failing" ? "failing" : total === "1" ? "gap" : "gaps";
  const before = Number(document.querySelector(".listing")?.dataset[stopClass()]);
  position.value = index < 0 ? `${total} ${unit}` : `${before + index + 1} of ${total}`;
}

function markPlace(place) {
  history.replaceState(null, "", `#${place.id}`);
  document.querySelector(".current")?.classList.remove("current");
  if (!place.matches(".line")) place.classList.add("current", "open");
  showPosition();
}

function showPlace(place) {
  markPlace(place);
  place.focus({ preventScroll: true });
  place.scrollIntoView({ block: place.offsetHeight < innerHeight * 0.6 ? "center" : "start" });
}

// Goes on from the place in the address or, with none, from where the reader has scrolled to.
function neighbouringGap(step) {
  const place = placeInAddress();
  const side = (gap) => {
    if (gap === place) return 0;
    if (place) return place.compareDocumentPosition(gap) & Node.DOCUMENT_POSITION_FOLLOWING ? 1 : -1;
    return gap.getBoundingClientRect().top > 0 ? 1 : -1;
  };
  return gapsOfPage().filter((gap) => side(gap) === step).at(step > 0 ? 0 : -1);
}

function showPlaceInAddress() {
  // The link says which walk it belongs to, since a browser may keep no storage between pages.
  const [, end, stop] = location.hash.match(/^#(first|last)-(gap|failing)$/) ?? [];
  if (stop) chooseWalk(stop);
  const place = end ? gapsOfPage().at(end === "first" ? 0 : -1) : placeInAddress();
  if (place?.matches(".line")) markPlace(place);
  else if (place?.matches(".listing > *")) showPlace(place);
}

function setUpListing(listing) {
  for (const [id, step] of [["next-gap", 1], ["previous-gap", -1]]) {
    document.getElementById(id)?.addEventListener("click", (event) => {
      const gap = neighbouringGap(step);
      if (!gap) return; // The link leads on to the next page with gaps.
      event.preventDefault();
      showPlace(gap);
    });
  }
  const allTables = document.getElementById("all-tables");
  allTables.addEventListener("click", () => {
    allTables.ariaPressed = listing.classList.toggle("all-tables");
  });
  listing.addEventListener("click", (event) => {
    const chip = event.target.closest("a.chip[href^='#']");
    if (!chip) return;
    event.preventDefault();
    const table = document.getElementById(chip.hash.slice(1));
    if (table.classList.toggle("open")) markPlace(table);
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
  addEventListener("hashchange", showPlaceInAddress);
  showPlaceInAddress();
}

function onKey(event) {
  if (event.key === "Escape" && event.target.type === "search") {
    event.preventDefault(); // The browser would empty the field.
    event.target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.type === "search") return;
  const ids = {
    n: "next-gap", p: "previous-gap", f: "only-failing", a: "all-tables", t: "theme", o: "overview", "/": "filter",
  };
  const control = document.getElementById(ids[event.key]);
  if (!control) return;
  event.preventDefault();
  if (control.type === "search") control.focus();
  else control.click();
}

// This runs before the page is drawn, so that it never flashes in the other theme.
const savedTheme = withStorage("localStorage", (storage) => storage.getItem(THEME));
if (savedTheme) root.dataset.theme = savedTheme;
root.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const files = document.getElementById("files");
  const listing = document.querySelector(".listing");
  setUpWalk();
  setUpLists();
  if (files) setUpOverview(files);
  if (listing) setUpListing(listing);
  root.style.setProperty("--origin", `"${CSS.escape(document.getElementById("origin").textContent)}"`);
  document.getElementById("theme").addEventListener("click", switchTheme);
  addEventListener("keydown", onKey);
});

addEventListener("beforeprint", () => {
  for (const list of document.querySelectorAll("details")) list.open = true;
});
