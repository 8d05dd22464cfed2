// What every page does: shortcuts, polling, announcements, and saying when a request failed.

const $ = (selector) => document.querySelector(selector);

// Shortcuts. A key follows, opens or focuses the element whose data-key names it,
// or clicks the one in the focused row whose data-row-key does.

const shortcutsOn = $("#shortcuts-on");
if (shortcutsOn) {
  shortcutsOn.checked = localStorage.shortcuts !== "off";
  shortcutsOn.onchange = () => (localStorage.shortcuts = shortcutsOn.checked ? "on" : "off");
}

function moveThroughRows(step) {
  const links = [...document.querySelectorAll("[data-row]")];
  const here = document.activeElement.closest("tr")?.querySelector("[data-row]") ?? document.activeElement;
  links[Math.max(0, links.indexOf(here) + step)]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (!shortcutsOn?.checked || modified || $("dialog[open]")) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) return moveThroughRows(step);
  const key = CSS.escape(event.key);
  const inRow = event.target.closest("tr")?.querySelector(`[data-row-key="${key}"]`);
  if (inRow) return inRow.click();
  const target = $(`[data-key="${key}"]`);
  if (!target || event.repeat) return;
  event.preventDefault();
  target.matches("input, textarea") ? target.focus() : target.click();
});

document.addEventListener("click", (event) => {
  const opener = event.target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
});

// Forms

document.addEventListener("change", ({ target }) => {
  const { form } = target;
  if (target.matches("[data-submit-on-change] select")) form.requestSubmit();
  if (target.dataset.mostBytes) {
    const tooLarge = target.files[0]?.size > Number(target.dataset.mostBytes);
    target.setCustomValidity(tooLarge ? target.dataset.tooLarge : "");
    if (tooLarge) target.reportValidity();
  }
  if (form?.dataset.clearsOnChange) $(`#${form.dataset.clearsOnChange}`).replaceChildren();
});

document.addEventListener("submit", (event) => {
  const { dataset } = event.target;
  if (!("once" in dataset)) return;
  if (event.timeStamp - dataset.sentAt < 3000) event.preventDefault(); // a double click
  else dataset.sentAt = event.timeStamp;
});

// A page that the Back button takes from memory has used forms, which would only get their old answer.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Polling. An element with data-poll="<milliseconds>" and hx-trigger="poll" is asked to refresh,
// but never in a hidden tab, nor while rows would move under the pointer. X-Poll tells the server
// that no person was behind the request.

const lastPolled = new WeakMap();
setInterval(() => {
  if (document.hidden || $("[data-holds-still]:hover")) return;
  for (const element of document.querySelectorAll("[data-poll]:not(.htmx-request)")) {
    if (!lastPolled.has(element)) lastPolled.set(element, Date.now());
    if (Date.now() - lastPolled.get(element) >= Number(element.dataset.poll)) {
      lastPolled.set(element, Date.now());
      htmx.trigger(element, "poll");
    }
  }
}, 100);

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.triggeringEvent?.type === "poll") detail.headers["X-Poll"] = "1";
});

// A refresh that finds the session ended leaves for the sign-in page. What was typed in a plain form
// is put back afterwards, with the guard that it was typed under, so it undoes nothing unseen.

const unsentKey = (form) => `unsent:${document.body.dataset.user}:${form.getAttribute("action")}`;
const plainForms = () => document.querySelectorAll("form[method=post]:not([hx-post]):has([name=guard])");
const stateOf = (field) => (["checkbox", "radio"].includes(field.type) ? "checked" : "value");
const typedIn = new WeakSet();

document.addEventListener("input", ({ target }) => typedIn.add(target));

document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  if (!xhr.getResponseHeader("HX-Redirect")) return;
  for (const form of plainForms()) {
    const fields = [...form.elements].filter((field) => field.id && typedIn.has(field));
    const typed = fields.map((field) => [field.id, field[stateOf(field)]]);
    if (typed.length) sessionStorage[unsentKey(form)] = JSON.stringify({ guard: form.guard.value, typed });
  }
});

for (const form of plainForms()) {
  const unsent = JSON.parse(sessionStorage[unsentKey(form)] ?? "null");
  if (!unsent) continue;
  sessionStorage.removeItem(unsentKey(form));
  form.guard.value = unsent.guard;
  for (const [id, state] of unsent.typed) {
    const field = form.elements[id];
    if (!field) continue;
    field[stateOf(field)] = state;
    field.closest("details")?.setAttribute("open", "");
    typedIn.add(field);
  }
}

// New content: data-announce is read out, and data-focus takes the focus.

htmx.onLoad((content) => {
  const within = (selector) => (content.matches(selector) ? content : content.querySelector(selector));
  const news = within("[data-announce]");
  if (news) $("#live").textContent = news.dataset.announce || news.textContent;
  within("[data-focus]")?.focus();
});

// The way back to the queue leads to the tab, filters and row that queue.js last remembered.

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-way-back]")) target.href = sessionStorage.queuePlace ?? target.href;
});

// Failures. htmx swaps none of these in, so what was typed stays where it is.

function troubleWith(xhr, verb) {
  if (xhr.status === 403) {
    return (
      "That was refused: your role does not allow it, or you signed in again elsewhere. " +
      "Reload the page; what you typed is kept."
    );
  }
  // Usually a proxy's answer, whose limit is lower than ours.
  if (xhr.status === 413) return "That is more than the server takes, so nothing was saved. Split the file.";
  // Ours explains itself. A proxy's 503 is a page of its own.
  if (xhr.status === 503 && xhr.getResponseHeader("X-Outage")) return xhr.responseText;
  return verb === "get"
    ? "The server is not answering properly, so that could not be loaded. Try again in a moment."
    : "The server is not answering properly, so we cannot tell whether that was saved. " +
        "What you typed is kept, and sending it again is safe.";
}

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  const answered = xhr.status > 0 && (xhr.status < 400 || [409, 422].includes(xhr.status));
  const polled = "X-Poll" in requestConfig.headers;
  if (polled && xhr.status === 403) {
    // The server is well, and asking again will not help.
    $("#stale").hidden = true;
    $("#trouble").hidden = false;
    $("#trouble").textContent = "Your role no longer allows this page, so it has stopped refreshing.";
    return requestConfig.elt.removeAttribute("data-poll");
  }
  if (answered || polled) $("#stale").hidden = answered;
  // A poll raises no alarm, and does not clear one about something that a person sent.
  if (polled) return;
  $("#trouble").hidden = answered;
  $("#trouble").textContent = answered ? "" : troubleWith(xhr, requestConfig.verb);
});

// A browser will not send a file that changed after it was chosen, and reports a network failure.
document.addEventListener("htmx:sendError", ({ target }) => {
  for (const chooser of target.querySelectorAll("input[type=file]")) {
    const [file] = chooser.files;
    file?.slice(0, 1).arrayBuffer().catch(() => {
      $("#trouble").textContent = `${file.name} has changed, so nothing was sent. Choose it again.`;
      chooser.value = ""; // Or choosing the same file would count as no change.
      chooser.dispatchEvent(new Event("change", { bubbles: true }));
      chooser.focus();
    });
  }
});

// Drafts are applicants' details, so they leave with the person who typed them.
$("[data-sign-out]")?.addEventListener("submit", () => sessionStorage.clear());
