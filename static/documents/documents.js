// Dropping files on a case, and showing where on its page a figure was read.

const $ = (selector) => document.querySelector(selector);
const chooser = $("#document-files");

// Files may be dropped anywhere. Without this, a near miss would open the file in place of the page.

const carriesFiles = (event) => chooser && event.dataTransfer.types.includes("Files");

document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  chooser.files = event.dataTransfer.files;
  send();
});
chooser?.addEventListener("change", send);

function send() {
  if (!chooser.files.length) return;
  $("#adding").hidden = false;
  chooser.form.requestSubmit();
}

// The worksheet

function pointAt({ target }) {
  const figure = target.closest(".figures [data-figure]");
  if (!figure) return;
  $(".pointed-at")?.classList.remove("pointed-at");
  figure.closest(".part").querySelector(`rect[data-figure="${figure.dataset.figure}"]`)?.classList.add("pointed-at");
}
document.addEventListener("focusin", pointAt);
document.addEventListener("mouseover", pointAt);

document.addEventListener("input", ({ target }) => {
  // Whoever types the figures of an unread page means it to count.
  const typedPart = target.matches("[data-figure]") && target.closest("details");
  if (typedPart) typedPart.querySelector("[name$=-counted]").checked = true;
  if (target.closest("#confirm")) document.body.dataset.typed = "yes";
}, true);

// Only the button confirms, never Enter in one of the figures.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#confirm input")) event.preventDefault();
});

// Dropping another file loads the page again, which would lose what was typed.
addEventListener("beforeunload", (event) => document.body.dataset.typed && event.preventDefault());
document.addEventListener("submit", ({ target }) => target.id === "confirm" && delete document.body.dataset.typed);

// A reading that arrives leaves what was typed in place, so the total must take that in again.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id === "worksheet" && document.body.dataset.typed) htmx.trigger("#total", "recount");
});
