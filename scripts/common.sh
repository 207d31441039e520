# Sourced by package, submit and cluster: finds the checkout, its Python and the Spark to use.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${BASKETRY_VENV:-$root/.venv}
python=$venv/bin/python
dist=${BASKETRY_DIST:-$root/dist}
cluster=${BASKETRY_CLUSTER:-$root/build/cluster}
[ -x "$venv/bin/basketry" ] || "$root/scripts/setup"
SPARK_HOME=${SPARK_HOME:-$("$python" -c 'import importlib.util as u; print(*u.find_spec("pyspark").submodule_search_locations)')}
export SPARK_HOME

refuse() {
  echo "$*" >&2
  exit 2
}
