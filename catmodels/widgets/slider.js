{
  const figure = document.currentScript.parentElement;
  const input = figure.querySelector("input");
  const frames = [...figure.querySelectorAll("[data-name]")];
  input.oninput = () => {
    const chosen = frames[input.value];
    for (const frame of frames) frame.style.display = frame === chosen ? "block" : "none";
    figure.querySelector("label b").textContent = chosen.dataset.name;
    input.setAttribute("aria-valuetext", chosen.dataset.name);
  };
  input.disabled = false;
  input.oninput();
}
