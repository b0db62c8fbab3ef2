const SHOWN_MS = 2600;

/** A popover, since nothing else shows above an open sheet. */
export function toast(text: string) {
  document.querySelector(".toast")?.remove();
  const note = Object.assign(document.createElement("div"), { className: "toast", popover: "manual", role: "status" });
  document.body.append(note);
  note.showPopover();
  note.textContent = text;
  setTimeout(() => note.remove(), SHOWN_MS);
}

export function copy(text: string, what: string) {
  navigator.clipboard.writeText(text).then(
    () => toast(`${what} copied`),
    () => toast("The browser did not allow copying"),
  );
}
