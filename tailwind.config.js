const themeColors = [
  "bg", "surface", "sunken", "line", "line-strong", "text", "muted",
  "accent", "accent-soft", "on-accent", "amber", "amber-soft", "red", "red-soft",
];

/** @type {import("tailwindcss").Config} */
module.exports = {
  content: ["./views/**/*.templ", "./static/js/**/*.js"],
  // Ordinary words in the templates that Tailwind would take for utilities.
  blocklist: ["table", "container", "contents", "filter", "static", "visible", "collapse", "transition"],
  theme: {
    // Only the theme's colours exist, so that every page is right in light and in dark.
    colors: {
      transparent: "transparent",
      current: "currentColor",
      ...Object.fromEntries(themeColors.map((name) => [name, `var(--${name})`])),
    },
    fontFamily: { sans: "var(--font-sans)", mono: "var(--font-mono)" },
    extend: { borderColor: { DEFAULT: "var(--line)" } },
  },
  future: { hoverOnlyWhenSupported: true },
  experimental: { optimizeUniversalDefaults: true },
};
