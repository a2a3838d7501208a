#!/bin/sh
# Follow the README's set-up from the last commit: `make demo` and `make run` in a fresh clone, then an install from a
# git URL. The product runs with an empty home and a cleared environment.
set -eu

repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
clean() { env -i HOME="$scratch/home" PATH="$(dirname "$(command -v git)"):/usr/bin:/bin" "$@"; }

git clone -q "$repository" clone
make -s -C clone .venv/.installed-api
clean make -s -C clone demo 2>/dev/null | grep '^# Verdict: `split`'
clean make -s -C clone run TOPIC='Is "$(this)" `safe`?' ARGS='--runtime fake' 2>/dev/null | grep -F 'Is "$(this)" `safe`?'

python3 -m venv pipx
pipx/bin/pip install -q pipx
PIPX_HOME="$scratch/apps" PIPX_BIN_DIR="$scratch/bin" PIPX_MAN_DIR="$scratch/man" \
    pipx/bin/pipx install -q "git+file://$repository"
clean bin/meeting demo 2>/dev/null | grep '^# Verdict: `split`'
clean bin/meeting --help >/dev/null
# Let the engines finish tidying before their folders go.
clean bin/meeting cleanup demo >/dev/null
