const sections = [...document.querySelectorAll(".viewer")];
const choosers = [...document.querySelectorAll("[data-choose]")];

function choose(index) {
  for (const section of sections) {
    section.hidden = section.dataset.index !== index;
    if (!section.hidden) section.viewer ??= new Viewer(section);
  }
  for (const button of choosers) button.setAttribute("aria-current", button.dataset.choose === index);
}

for (const button of choosers) {
  button.onclick = () => {
    choose(button.dataset.choose);
    document.querySelector(".viewer:not([hidden]) .stage").scrollIntoView({ block: "nearest" });
  };
}
choose(sections[0].dataset.index);

// Where the browser withholds its clipboard, the flags are left selected.
document.getElementById("copy")?.addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren(target.previousElementSibling);
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});
