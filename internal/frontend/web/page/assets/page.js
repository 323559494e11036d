// "/" goes to the search box; "j" and "k" walk the links marked data-row.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const rows = [...document.querySelectorAll("a[data-row]")];
  const at = rows.indexOf(document.activeElement);
  const next = { "/": document.querySelector("input[type=search]"), j: rows[at + 1], k: rows[at - 1] }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

// A part that may be slow arrives by itself, and never holds up the page.
for (const part of document.querySelectorAll("[data-load]")) {
  fetch(part.dataset.load)
    .then((reply) => (reply.ok ? reply.text() : Promise.reject()))
    .then((html) => (part.innerHTML = html), () => (part.textContent = part.dataset.failed))
    .finally(() => part.removeAttribute("aria-busy"));
}

// A form that spends or writes is sent once, however often its button is pressed.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
