#!/usr/bin/env bash
# Runs `digline recordings` with these arguments. Git gets the token, and none of the suite's code runs here.
set -euo pipefail

# The empty value drops a header that the checkout left behind.
header=http.$GITHUB_SERVER_URL/.extraheader
export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0='' GIT_CONFIG_KEY_1=$header
GIT_CONFIG_VALUE_1="Authorization: Basic $(printf 'x-access-token:%s' "$GH_TOKEN" | base64 | tr -d '\n')"
export GIT_CONFIG_VALUE_1 GIT_TERMINAL_PROMPT=0

digline recordings "$@"
