// What is typed and not yet saved outlives a reload, and ends with the tab.
for (const form of document.querySelectorAll("form[data-keep]")) {
  const key = form.action;
  const keep = (sentOver) => sessionStorage.setItem(key, JSON.stringify({ fields: [...new FormData(form)], sentOver }));
  // data-keep identifies what the server holds. A save may be refused or never
  // arrive, so the text that was sent is kept until that has changed.
  const held = form.dataset.keep;
  const { fields = [], sentOver = held } = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  if (sentOver === held) {
    for (const [name, value] of fields) if (form.elements[name]) form.elements[name].value = value;
  } else {
    sessionStorage.removeItem(key);
  }
  form.addEventListener("input", () => keep());
  form.addEventListener("submit", (event) => (event.submitter?.hasAttribute("formaction") ? sessionStorage.removeItem(key) : keep(held)));
}
