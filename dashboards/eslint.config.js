import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(typescript.configs.recommendedTypeChecked, {
  languageOptions: { parserOptions: { projectService: true } },
  plugins: { "react-hooks": hooks },
  rules: {
    ...hooks.configs.recommended.rules,
    eqeqeq: "error",
    "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    "@typescript-eslint/no-floating-promises": [
      "error",
      { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: "test" }] },
    ],
    // Recorded text must never be read as markup.
    "no-restricted-syntax": [
      "error",
      "JSXAttribute[name.name='dangerouslySetInnerHTML']",
      "MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
    ],
  },
});
