import { onNews } from "./patch.js";

/**
 * Keeps the end of the transcript in view, but only for a reader who is at it.
 * @param {HTMLElement} transcript
 * @returns {() => void} goes to the end
 */
export function follow(transcript) {
  const slack = 24;
  const linked = document.querySelector("#messages :target");
  let following = !linked;
  let lastTop = transcript.scrollTop;

  const distance = () => transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight;
  const mark = () => transcript.parentElement?.toggleAttribute("data-away", !following);
  function toEnd() {
    following = true;
    mark();
    transcript.scrollTop = transcript.scrollHeight;
    lastTop = transcript.scrollTop;
  }
  // Growth also leaves a distance to the end, so only a move upwards counts as leaving.
  function noteScroll() {
    const top = transcript.scrollTop;
    if (top < lastTop && distance() > 1) following = false;
    else if (top > lastTop && distance() <= slack) following = true;
    lastTop = top;
    mark();
  }

  // Whoever switches a version is reading there, however long the branch below turns out.
  transcript.addEventListener("click", (event) => event.target instanceof Element && event.target.closest(".switcher") && (following = false));
  transcript.addEventListener("scroll", noteScroll, { passive: true });
  // A shorter branch pulls the view up. By the next frame it may have grown, and that would look like leaving.
  onNews(noteScroll);
  const observer = new ResizeObserver(() => {
    noteScroll();
    if (following || distance() <= 1) toEnd();
  });
  observer.observe(transcript);
  observer.observe(/** @type {Element} */ (transcript.firstElementChild));
  return toEnd;
}
