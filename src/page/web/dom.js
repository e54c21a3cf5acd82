// Builds elements. A string always becomes text, never markup.

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child  Null and false are left out. */
/**
 * Attributes by name. `onclick` and the like take a listener, and `style` an object with CSS's
 * own names. True and false turn an attribute on and off, but are spelled out for `aria-*`.
 * @typedef {Record<string, string | number | boolean | null | undefined
 *   | Record<string, string> | ((event: any) => unknown)>} Attributes
 */

/**
 * @param {HTMLElement | SVGElement} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), value);
    } else if (typeof value === "object" && value !== null) {
      // The page's policy refuses a style attribute.
      for (const [key, text] of Object.entries(value)) element.style.setProperty(key, text);
    } else if (value == null || (value === false && !name.startsWith("aria-"))) {
      element.removeAttribute(name);
    } else {
      element.setAttribute(name, String(value));
    }
  }
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.textContent = "";
  for (const child of children.flat(2)) {
    if (child != null && child !== false) {
      element.append(typeof child === "number" ? String(child) : child);
    }
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  set(element, attributes);
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  fill(element, ...children);
  return element;
}

/**
 * Clears a canvas and makes it as wide as its parent, and sharp. Drawing is in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 * @param {number} [width]
 */
export function prepareCanvas(canvas, height, width = canvas.parentElement?.clientWidth ?? 0) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  set(canvas, { style: { width: `${width}px`, height: `${height}px` } });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  context.textBaseline = "middle";
  return { context, width, height };
}
