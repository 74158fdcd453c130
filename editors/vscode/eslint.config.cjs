const js = require("@eslint/js");

module.exports = [
  {
    files: ["{src,test}/*.js"],
    languageOptions: { ecmaVersion: 2022, sourceType: "commonjs" },
    rules: {
      ...js.configs.recommended.rules,
      // tsc knows Node's globals, and checks the names.
      "no-undef": "off",
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
