# Sourced by the CI scripts, which need Debian 12 on x86-64.
# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/environment.sh"
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export CMAKE_ARGS=-DLINCLASS_WERROR=ON
# Most modules of the large libraries are never imported, so compiling them all wastes minutes.
export PIP_COMPILE=0
unset PYTHONDONTWRITEBYTECODE
# shellcheck disable=SC2034
pytest_options=(--quiet --tb=short --numprocesses=auto --dist=worksteal)

# Installs those of the given system packages that are missing.
need_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Runs a command in which a test that skips for a missing library or tool fails.
forbidding_skips() {
  PYTHONPATH=$root/.ci PYTEST_PLUGINS=forbid_skips "$@"
}

# Runs the function stage_NAME for each name, in a subshell. One that fails does not stop the rest.
run_stages() {
  local name start status failed=0 summary=()
  for name; do
    if ! declare -F "stage_$name" >/dev/null; then
      echo "No stage '$name'. Choose from: $(compgen -A function stage_ | cut -d_ -f2- | xargs)" >&2
      exit 2
    fi
  done
  for name; do
    echo "=== $name"
    start=$SECONDS
    # Not as the condition of an `if`, which would switch off `set -e` inside the stage.
    set +e
    (set -e; "stage_$name")
    status=$?
    set -e
    if ((status == 0)); then status=ok; else status=FAILED failed=1; fi
    summary+=("$name: $status, $((SECONDS - start)) s")
  done
  printf '=== %s\n' "${summary[@]}" "$SECONDS s in all"
  return "$failed"
}
