// Over HTTP/1.1 a browser opens six connections to a host, and a seventh request waits for ever.
// So only the most recently used tabs hold a stream; other visible ones poll.
import { storage } from "./dom.js";

const stored = storage("localStorage");
const key = "glassbox:streams";
const limit = 3;
const tab = Math.random().toString(36).slice(2);
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const multiplexed = /^h[23]/.test(navigation?.nextHopProtocol ?? "");

const others = () => stored.get(key).split(" ").filter((id) => id && id !== tab);

export function claimSlot() {
  if (!multiplexed) stored.set(key, [tab, ...others()].slice(0, limit).join(" "));
}

export function releaseSlot() {
  stored.set(key, others().join(" "));
}

/** Takes a free slot if there is one, and says whether this tab may stream. */
export function hasSlot() {
  if (multiplexed || stored.get(key).includes(tab)) return true;
  if (others().length >= limit) return false;
  claimSlot();
  return true;
}
