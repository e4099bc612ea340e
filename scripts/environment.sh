# Sourced by the other scripts. VENV names the virtual environment, PYTHON what creates it.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
venv=${VENV:-$PWD/.venv}

create_venv() {
  "${PYTHON:-python3}" -m venv "$1"
  "$1/bin/python" -m pip install --quiet --upgrade pip
}

# Builds this checkout and installs it with the given extras.
install_linclass() {
  [[ -x $venv/bin/pip ]] || create_venv "$venv"
  echo "Building linclass into $venv, which takes about a minute..."
  "$venv/bin/python" -m pip install --quiet ".[$1]"
}
