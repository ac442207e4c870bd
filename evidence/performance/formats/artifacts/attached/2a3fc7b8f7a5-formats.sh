#!/usr/bin/env bash
# formats.sh FOLDER run|admit ROWS SETS: JSON, CSV and Parquet on that many sets of flat users.
set -eu
PATH=$PWD/../../target/release:$PATH
if [ "$2" = admit ]; then exec bench-admit "$1"/evidence/* --gates round-trip; fi
mkdir "$1"
cd "$1"
cat > spec.toml <<END
version = 1
name = "formats"
protocol.iterations = 2
subject = { json.builtin = "json", csv.builtin = "csv", parquet.builtin = "parquet" }
gate = [{ id = "round-trip", kind = "reconstruction", subject = "*" }]
END
for seed in $(seq "$4"); do
    echo "corpus.set-$seed = { generate = { dataset = 'flat-users', rows = $3, seed = $seed }, retain = true }"
done >> spec.toml
bench-run pin spec.toml
exec bench-run spec.toml --allow-unknown-hardware
