const js = require("@eslint/js");

module.exports = [
  {
    files: ["assets/*.js"],
    // tsc knows the browser's names.
    rules: { ...js.configs.recommended.rules, "no-undef": "off", eqeqeq: "error", "prefer-const": "error" },
  },
];
