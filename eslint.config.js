import js from "@eslint/js";
import globals from "globals";

const message = "Names and source from a profile must stay text: use h() or textContent.";
const parsesMarkup = [
  "innerHTML",
  "outerHTML",
  "insertAdjacentHTML",
  "setHTMLUnsafe",
  "createContextualFragment",
  "parseFromString",
  "srcdoc",
];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-len": ["error", { code: 100 }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["src/**/*.js"],
    // Clusters keep old browsers: Firefox 78 ESR reads this much.
    languageOptions: { ecmaVersion: 2020, globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...parsesMarkup.map((property) => ({ property, message })),
        { object: "document", property: "write", message },
      ],
    },
  },
  {
    ignores: ["src/**"],
    // Tests also hold functions that run in the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
