// A worker that answers after so many milliseconds. A hidden tab's own timers may fire only once a
// minute, which would let a reply's lease lapse; a worker's are not held back.
onmessage = ({ data }) => setTimeout(() => postMessage(null), data);
