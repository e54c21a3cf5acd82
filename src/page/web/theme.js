// Light and dark, and the colours of theme.css for those who draw on a canvas.

const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} dark */
function apply(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

export function isDark() {
  return document.documentElement.dataset.theme === "dark";
}

/**
 * Follows the system's theme. Returns what changes to the other one.
 * @param {() => void} changed
 */
export function startTheme(changed) {
  apply(systemDark.matches);
  systemDark.addEventListener("change", () => {
    apply(systemDark.matches);
    changed();
  });
  return () => {
    apply(!isDark());
    changed();
  };
}

/**
 * The present value of a variable of theme.css, as "#rrggbb". Look it up once for each drawing.
 * @param {string} name without its dashes
 */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
