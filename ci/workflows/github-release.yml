# For this project's own repository: copy to .github/workflows/release.yml.
#
# A tag such as v0.1.0 gets a release with a binary for each system. The archives have the names that
# cargo-binstall tries by default, under the `repository` that Cargo.toml names.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # An older Linux, since a binary needs a C library as new as the one that it was built with.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      NAME: cargo-mcdc-${{ matrix.target }}-${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable build --release --locked -p cargo-mcdc --target "$TARGET"
      - name: Pack
        env:
          PROGRAM: cargo-mcdc${{ runner.os == 'Windows' && '.exe' || '' }}
        run: |
          mkdir "$NAME"
          cp "target/$TARGET/release/$PROGRAM" README.md LICENSE-APACHE LICENSE-MIT "$NAME"
          tar -czf "$NAME.tgz" "$NAME"
      - name: Check that it has the tag's version, and measures the demo
        run: |
          export PATH=$PWD/$NAME:$PATH
          version=$(cargo +stable mcdc --version)
          test "v${version##* }" = "$GITHUB_REF_NAME"
          cargo +stable mcdc test --manifest-path tests/demo/Cargo.toml --fail-under 1
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.NAME }}.tgz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tgz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tgz SHA256SUMS
