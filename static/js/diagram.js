// Draws a Mermaid diagram inside its sandbox. It is a classic script: a sandbox has no origin to load modules from.
(() => {
  const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const [diagram, source, error] = [element("diagram"), element("source"), element("error")];
  const darkSystem = matchMedia("(prefers-color-scheme: dark)");
  let drawings = 0;

  async function draw() {
    const { theme } = document.documentElement.dataset;
    const dark = theme === "dark" || (theme !== "light" && darkSystem.matches);
    try {
      const mermaid = Reflect.get(window, "mermaid");
      if (!mermaid) throw new Error("Mermaid did not load. Reload the page.");
      mermaid.initialize({ startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true, theme: dark ? "dark" : "neutral" });
      diagram.innerHTML = (await mermaid.render(`drawing-${++drawings}`, source.textContent)).svg;
      diagram.hidden = false;
      source.hidden = true;
    } catch (cause) {
      error.textContent = `This diagram could not be drawn. ${cause instanceof Error ? cause.message : cause}`;
    }
  }

  darkSystem.addEventListener("change", draw);
  draw();
})();
