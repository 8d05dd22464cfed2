// The queue: remembering the reader's place for the way back from a case, and ticking cases.

const rows = () => [...document.querySelectorAll("[data-row]")];
const ticks = () => [...document.querySelectorAll("[name=case]")];

// The place is kept for this browser tab. The shell puts it into links marked data-way-back.

function remember(row) {
  const { place } = document.querySelector(".queue").dataset;
  sessionStorage.queuePlace = row ? `${place}#${row.id}` : place;
  if (row) sessionStorage.queueRow = rows().indexOf(row);
}

// The case may have left the list, and then the one that took its place is next.
if (location.hash.startsWith("#row-")) {
  const nearest = rows()[sessionStorage.queueRow] ?? rows().at(-1);
  const row = document.getElementById(location.hash.slice(1)) ?? nearest;
  row?.focus();
  addEventListener("load", () => row?.scrollIntoView({ block: "center" }));
}
remember();

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-row]")) remember(target);
});

document.addEventListener("change", ({ target }) => {
  const all = document.querySelector("#tick-all");
  if (target === all) for (const tick of ticks()) tick.checked = all.checked;
  else if (all) all.checked = ticks().every((tick) => tick.checked);
});
