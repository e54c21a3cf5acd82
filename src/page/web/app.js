// What the panes share: the model, the selection, and the ways to another pane.

/** @typedef {import("./model/types.js").Model} Model */
/** @typedef {import("./model/types.js").Selection} Selection */

/**
 * @typedef {object} Spot  A place in the code: a line, or else a function's hottest line.
 * @property {string | null} [file]
 * @property {number | null} [line]
 * @property {string | null} [function]  Its label or name.
 * @property {number} [func]  Or its index in the model's functions.
 */

/**
 * @typedef {object} App
 * @property {Model} model
 * @property {Selection} selection
 * @property {Spot | null} spot  What the source pane was last asked to show.
 * @property {(change: Partial<Selection>) => void} select  Draws the open pane again, at once.
 * @property {(id: string) => void} showPane
 * @property {(spot: Spot) => void} showSource
 */

/**
 * @typedef {object} Pane
 * @property {string} id
 * @property {string} title
 * @property {(model: Model) => boolean} [present]  False leaves out its tab.
 * @property {(root: HTMLElement, app: App) => () => void} mount  Called when the pane is first
 *   opened. It returns what draws the pane, which is called only while it is visible: on each
 *   opening, and when the selection, the theme or the width changes.
 */

export {};
