// The case page: drafts, filling in the form, and making sure of a command whose answer was lost.

const $ = (selector) => document.querySelector(selector);
const RETRY_MILLISECONDS = 2000;

// Drafts. They last as long as the tab, and belong to one person and one case.

const draftKey = (name) => `${name}:${document.body.dataset.user}:${$("[data-case]").dataset.case}`;
const typedIn = (form) => [...form.querySelectorAll("textarea, select, input:not([type=hidden])")];
const isTicked = (field) => field.type === "radio" || field.type === "checkbox";

function saveDraft() {
  const form = $("#decide");
  const values = typedIn(form).map((field) => [field.id, isTicked(field) ? field.checked : field.value]);
  const draft = { review: form.review_id.value, values: Object.fromEntries(values) };
  sessionStorage[draftKey("decision")] = JSON.stringify(draft);
}

function restoreDraft() {
  const form = $("#decide");
  const draft = JSON.parse(sessionStorage[draftKey("decision")] ?? "null");
  if (!draft) return;
  if (!form) {
    // The case is closed or someone else's. The words can still be read, and copied into a note.
    $("#kept-draft .typed").textContent = draft.values.id_rationale;
    $("#kept-draft").hidden = !draft.values.id_rationale;
    return;
  }
  const earlier = draft.review !== form.review_id.value;
  if (earlier || form.querySelector("[name=action][checked]")) {
    // A choice made on other evidence, or before the one just made, is dropped. The words stay.
    form.rationale.value ||= draft.values.id_rationale;
    $("#old-draft").hidden = !(earlier && form.rationale.value);
    return;
  }
  for (const field of typedIn(form).filter(({ id }) => id in draft.values)) {
    field[isTicked(field) ? "checked" : "value"] = draft.values[field.id];
    if (isTicked(field) ? field.checked : field.value) reveal(field);
  }
  if (form.amount) htmx.trigger("#offer-terms", "refill");
}

function reveal(field) {
  field.closest("details")?.setAttribute("open", "");
}

document.addEventListener("input", ({ target }) => {
  if (target.name === "action") suggestRationale(target);
  if (target.closest("#decide")) saveDraft();
  if (target.id === "note") sessionStorage[draftKey("note")] = target.value;
  target.removeAttribute("aria-invalid");
});

// Filling in the form

function suggestRationale(chosen) {
  const rationale = $("#id_rationale");
  const suggested = [...document.querySelectorAll("[data-suggests]")].map(({ dataset }) => dataset.suggests);
  const untouched = ["", ...suggested].includes(rationale.value);
  if (untouched) rationale.value = chosen.dataset.suggests ?? "";
}

function choose(action) {
  $(`#action-${action}`)?.click();
  $("#id_rationale")?.focus();
}

document.addEventListener("click", (event) => {
  // Arrow keys click a radio too, but with no count, and must leave the focus where it is.
  const label = event.target.closest(".actions label");
  if (label && (event.detail || event.target === label)) setTimeout(() => $("#id_rationale").focus());

  const link = event.target.closest("[data-fills]");
  if (link && $(`#action-${link.dataset.fills}`)) {
    event.preventDefault();
    choose(link.dataset.fills);
  }
});

document.addEventListener("submit", (event) => {
  const { target: whatIf, submitter } = event;
  if (whatIf.id !== "what-if") return;
  event.preventDefault();
  if (submitter?.value !== "counteroffer") return;
  for (const name of ["amount", "term_months"]) $("#decide")[name].value = whatIf[name].value;
  choose("counteroffer");
  saveDraft();
  htmx.trigger("#offer-terms", "refill");
});

// Sending

// Only the button sends a decision, never Enter in one of its fields.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("#decide input")) event.preventDefault();
});

let unanswered = false;

function showVerdict() {
  const form = $("#decide");
  const { verdict } = $("#watch").dataset;
  if (!form) return;
  form.inert = verdict === "pending" || unanswered;
  if (verdict === "rejected") saveDraft();
  for (const link of document.querySelectorAll("#status li a")) {
    const field = $(link.hash);
    if (!field) continue;
    if (!field.matches("fieldset")) field.setAttribute("aria-invalid", "true");
    reveal(field);
  }
}

document.addEventListener("htmx:beforeSwap", ({ detail: { xhr, requestConfig } }) => {
  const sender = requestConfig.elt.id;
  // From here on the server has the text, and it must not come back as the next round's draft.
  if (sender === "decide" && xhr.status < 500) unanswered = false;
  if (sender === "decide" && xhr.status === 202) sessionStorage.removeItem(draftKey("decision"));
  if (sender === "note-form" && xhr.status === 200) sessionStorage.removeItem(draftKey("note"));
});

document.addEventListener("htmx:afterSwap", ({ detail: { target, requestConfig } }) => {
  if (target.id !== "status") return;
  showVerdict();
  if (requestConfig?.verb === "post") target.focus();
});

// With no answer the outcome is unknown. The same command under the same id is safe to repeat.
document.addEventListener("htmx:afterRequest", ({ target: form, detail: { xhr } }) => {
  if (form.id !== "decide" || (xhr.status && xhr.status < 500)) return;
  form.inert = unanswered = true;
  setTimeout(() => {
    $("#trouble").textContent =
      "No answer yet, so we are checking whether your command arrived. It cannot be recorded twice.";
  });
  setTimeout(() => htmx.trigger(form, "submit"), RETRY_MILLISECONDS);
});

document.addEventListener("htmx:oobAfterSwap", ({ detail: { target } }) => {
  if (target.id === "decision") restoreDraft();
});

addEventListener("load", () => {
  restoreDraft();
  if ($("#note")) $("#note").value ||= sessionStorage[draftKey("note")] ?? "";
  showVerdict();
});
