# Publishes the five packages to JSR and npm when a tag such as v0.1.0 is pushed.
# Both registries must name this workflow as a trusted publisher: no token is stored.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm install --global npm@11.19.1
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm run setup && npm run build
      - run: node_modules/.bin/deno publish
      - name: Publish to npm, lowest layer first
        run: |
          for layer in futures sync task streams hal; do
            npm publish --workspace "packages/$layer" --access public
          done
