#!/usr/bin/env bash
# commands.sh FOLDER make SIZE, and then commands.sh FOLDER JOB. A size of N is 2N cells under N ratio
# gates, N bundles, N runs, 10N test cases, 20N records and 100N lines of log.
set -eu
PATH=$PWD/../../target/release:$PATH
export BENCH_HARDWARE_KIND=any
cd "$1"

spec() { printf 'version = 1\nname = "%s"\n%s\n' "$1" "$(cat)" > "$1.toml"; }

make() {
    mkdir logs copies
    bench-run datasets repetitive-logs --rows $((100 * $1)) --format jsonl > logs/app.log
    bench-run init --logs logs | sed 's/^retain = false/retain = true/' > store.toml
    spec matrix <<END
protocol = { warmups = 0, samples = 1 }
matrix.n = [$(seq -s , "$1")]
subject = { a.command = ["true", "{n}"], b.command = ["true", "{n}"] }
gate = [{ id = "g", kind = "ratio", subject = "a", baseline = "b", metric = "wall", statistic = "min", at_most = 1e6 }]
END
    spec runs <<< "subject.a = { command = ['true'], samples = $1 }"
    spec suite <<END
subject.suite.list = "seq -f 'module::case_%.0f' $((10 * $1))"
subject.suite.shell = "{ echo '<testsuite>'; sed 's|.*|<testcase name=\"&\" time=\"0.01\"/>|' {cases}; echo '</testsuite>'; } > {junit}"
gate = [{ id = "g", kind = "coverage", subject = "suite" }]
END
    spec formats <<END
protocol.iterations = 2
corpus.data = { generate = { dataset = "high-cardinality", rows = $((20 * $1)), seed = 9 }, retain = true }
gate = [{ id = "g", kind = "reconstruction", subject = "*" }]
$(for format in json jsonl csv tsv markdown parquet; do echo "subject.$format.builtin = '$format'"; done)
END
    bench-run pin formats.toml
    for name in matrix suite formats; do mv "$(bench-run $name.toml 2> /dev/null)" $name; done
    mv "$(bench-run store.toml --gates c1)" store
    spec one <<< "subject.a.command = ['true']"
    one=$(bench-run one.toml)
    for copy in $(seq "$1"); do cp -R "$one" "copies/$copy"; done
    bench-run logstore encode logs encoded
    bench-admit report matrix --update figures.md
}

case $2 in
make) make "$3" ;;
check) exec bench-run check matrix.toml ;;
pin) exec bench-run pin store.toml ;;
init-logs) exec bench-run init --logs logs ;;
run) exec bench-run runs.toml ;;
datasets) exec bench-run datasets wide-table --rows "$(($(wc -l < suite/artifacts/cases/0.txt) * 2))" --format parquet ;;
logstore-encode) exec bench-run logstore encode logs "again-$$" ;;
logstore-decode) exec bench-run logstore decode encoded "again-$$" ;;
run-suite | run-formats) exec bench-run "${2#run-}.toml" ;;
admit-suite | admit-formats) exec bench-admit "${2#admit-}" ;;
admit-store) exec bench-admit store --gates c1 ;;
results-v1) exec bench-admit store --gates c1 --format results-v1 ;;
audit) exec bench-admit audit copies ;;
compare) exec bench-admit compare matrix matrix ;;
report-html) exec bench-admit report matrix --html page.html ;;
report-update | report-check) exec bench-admit report matrix "--${2#report-}" figures.md ;;
*) exec bench-admit matrix --format "$2" ;;
esac
