const note = document.querySelector("textarea");
const status = document.querySelector("[role=status]");

note.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  status.textContent = `Noted ${note.value}`;
});

document.querySelector("#copy").addEventListener("click", async (event) => {
  await navigator.clipboard.writeText("copied text");
  status.textContent = `Copied on click ${event.detail}`;
});
