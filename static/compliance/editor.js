// The policy editor works without this script. It adds rows, and fits a rule's blanks to its figure.

const $ = (selector, within = document) => within.querySelector(selector);
const guidance = JSON.parse($("#guidance")?.textContent ?? "null");

function addRow(prefix) {
  const total = $(`#id_${prefix}-TOTAL_FORMS`);
  const rows = $(`#${prefix}-rows`);
  const blank = $(`#${prefix}-blank`).innerHTML;
  rows.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", total.value++));
  $("input, select", rows.lastElementChild).focus();
}

function fitClause(clause) {
  const figure = guidance.figures[($("[name$=figure]", clause) ?? $("#id_figure")).value];
  const [comparison, limit, hint, list] = ["[name$=key]", "[name$=limit]", "small", "datalist"].map(
    (selector) => $(selector, clause),
  );
  for (const option of comparison.options) {
    const words = (option.dataset.words ??= option.text);
    option.text = (figure?.isDate && guidance.forDates[words]) || words;
    option.disabled = option.value.startsWith("at_") && figure?.isOrdered === false;
  }
  if (comparison.selectedOptions[0].disabled) comparison.value = $("option:enabled", comparison).value;
  hint.textContent = limit.ariaInvalid ? "" : (figure?.hint ?? "");
  list.replaceChildren(...(figure?.suggestions ?? []).map((text) => new Option(text)));
  limit.setAttribute("list", list.id);
  if (!limit.ariaInvalid) limit.setAttribute("aria-describedby", hint.id);
}

function fitRule() {
  if (!guidance) return;
  document.querySelectorAll(".clause").forEach(fitClause);
  $("#consequence").textContent = guidance.consequences[$("#id_otherwise").value];
}

for (const button of document.querySelectorAll("[data-adds]")) {
  button.hidden = false;
  button.onclick = () => {
    addRow(button.dataset.adds);
    fitRule();
  };
}
document.addEventListener("change", ({ target }) => target.matches("select") && fitRule());
fitRule();
($("#editor [aria-invalid=true]") ?? $("#editor [role=alert]"))?.focus();
