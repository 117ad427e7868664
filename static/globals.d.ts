// The globals that the scripts in vendor/ define.

declare const htmx: typeof import("htmx.org").default & {
  /** The SSE extension calls this to open a stream. */
  createEventSource: (url: string) => EventSource;
};

declare const Idiomorph: typeof import("idiomorph").Idiomorph;

/** Defined once math.js has loaded it. */
declare const temml: { render(tex: string, into: HTMLElement, options: object): void };
