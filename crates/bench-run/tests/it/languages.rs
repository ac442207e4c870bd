//! `bench diff` on small projects, with each language's real tools.

use crate::project::Project;

/// `source` has the cost 100 in it, once. A README change must pass, and a cost of 115 must fail.
fn gates(project: &Project, source: &str, before: &str, arguments: &str) {
    project.commit();
    project.shell("echo more >> README");
    let (state, diff) = (project.state(), format!("diff {arguments}"));
    project
        .bench_after(before, &diff)
        .exits(0)
        .says("ran its own");
    assert_eq!(project.state(), state);
    project.shell(&format!(
        "cp -p {source} ../before; sed -i s/100/115/ {source}; touch -r ../before {source}"
    ));
    project
        .bench_after(before, &diff)
        .exits(1)
        .says("115 against 100");
    project.shell(&format!("git checkout -q {source}"));
}

#[test]
fn c_with_a_shared_library() {
    let project = Project::new();
    project.write("cost.h", "#define COST 100\n");
    project.write("cost.c", "#include \"cost.h\"\nint cost() { return COST; }");
    project.write("main.c", r#"#include <stdio.h>
#include <stdlib.h>
int cost();
int main() { fprintf(fopen(getenv("BENCH_REPORT"), "w"), "{\"metric\": \"cost\", \"value\": %d}", cost()); }"#);
    project.write("Makefile", "tool: main.c libcost.so\n\tcc -o tool main.c -L. -lcost -Wl,-rpath,$(LIB)\nlibcost.so: cost.c\n\tcc -shared -o $@ $<\n");
    project.write(".gitignore", "tool\n*.so\n");
    gates(&project, "cost.h", "", "--build 'make LIB=$PWD' -- ./tool");
    project.shell("make -s LIB=.; mkdir ../lib; cp libcost.so ../lib");
    project
        .bench("diff --build \"make LIB=$PWD\" -- ./tool")
        .exits(3)
        .says("libcost.so from your checkout");
    project
        .bench("diff --build 'make LIB=$OUTSIDE/lib' -- ./tool")
        .exits(3)
        .says("…/lib/libcost.so");
}

#[test]
fn a_rust_workspace_with_shared_folders() {
    let project = Project::new();
    let package = |name: &str, more: &str| {
        format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{more}")
    };
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['tool', 'core']\nresolver = '2'\n",
    );
    project.write(
        "tool/Cargo.toml",
        &package("tool", "[dependencies]\ncost = { path = '../core' }\n"),
    );
    project.write(
        "tool/src/main.rs",
        r##"fn main() {
        let line = format!(r#"{{"metric": "cost", "value": {}}}"#, cost::OWN.max(cost::GENERATED));
        std::fs::write(std::env::var("BENCH_REPORT").unwrap(), line).unwrap();
    }"##,
    );
    project.write("core/Cargo.toml", &package("cost", ""));
    project.write("core/src/lib.rs", "pub const OWN: u32 = 100;\npub const GENERATED: u32 = include!(concat!(env!(\"OUT_DIR\"), \"/cost\"));");
    // It does not say that it reads `table`, and keeps what it made before.
    project.write(
        "core/build.rs",
        r#"fn main() {
        println!("cargo::rerun-if-changed=build.rs");
        let path = std::env::var("OUT_DIR").unwrap() + "/cost";
        if !std::path::Path::new(&path).exists() { std::fs::copy("table", path).unwrap(); }
    }"#,
    );
    project.write("core/table", "100");
    project.shell("cargo generate-lockfile --offline -q");
    let shared = "export CARGO_TARGET_DIR=$OUTSIDE/shared CARGO_BUILD_BUILD_DIR=$OUTSIDE/shared";
    let arguments = "--build 'cargo build --offline' -- target/debug/tool";
    gates(&project, "core/src/lib.rs", shared, arguments);
    project.write("core/table", "120");
    project
        .bench_after(shared, &format!("diff {arguments}"))
        .exits(1)
        .says("120 against 100");
    assert!(!project.0.path("shared").exists());
}

/// A package in the src layout that needs `dependency`, which is installed in `../env`.
fn python_project() -> Project {
    let project = Project::new();
    project.write(
        "pyproject.toml",
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
    );
    project.write("backend.py", r#"import os, zipfile
def wheel(folder, files):
    files |= {"pkg-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: pkg\nVersion: 1\n", "pkg-1.dist-info/RECORD": "",
              "pkg-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
              "pkg-1.dist-info/entry_points.txt": "[console_scripts]\npkg-tool = pkg:main\n"}
    with zipfile.ZipFile(folder + "/pkg-1-py3-none-any.whl", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return "pkg-1-py3-none-any.whl"
def build_wheel(folder, *_, **__): return wheel(folder, {"pkg/__init__.py": open("src/pkg/__init__.py").read()})
def build_editable(folder, *_, **__): return wheel(folder, {"pkg.pth": os.path.abspath("src")})
"#);
    project.write(
        "src/pkg/__init__.py",
        "import dependency\ndef main(): dependency.report(100)\n",
    );
    project.write(".gitignore", "__pycache__\n");
    project.0.write("dependency.py", "import os\ndef report(cost): open(os.environ['BENCH_REPORT'], 'w').write('{\"metric\": \"cost\", \"value\": %d}' % cost)\n");
    project.shell("python3 -m venv ../env; cp ../dependency.py ../env/lib/*/site-packages");
    project
}

const ACTIVE: &str = ". ../env/bin/activate";
const PIP: &str = "pip install -q --no-index --no-build-isolation";
const SOURCE: &str = "src/pkg/__init__.py";

#[test]
fn python_with_an_editable_install() {
    let project = python_project();
    project.shell(&format!("{ACTIVE}; {PIP} -e ."));
    let environment =
        || project.shell("find ../env -type f -not -name '*.pyc' -printf '%p %T@\n' | sort");
    let before = environment();
    gates(&project, SOURCE, ACTIVE, "-- pkg-tool");
    gates(
        &project,
        SOURCE,
        ACTIVE,
        &format!("--build '{PIP} -e .' -- pkg-tool"),
    );
    assert_eq!(environment(), before);
    project.write("README", "three");
    project
        .bench("diff -- $OUTSIDE/env/bin/pkg-tool")
        .exits(3)
        .says("from your checkout");
}

#[test]
fn python_with_no_install_or_an_old_one() {
    let project = python_project();
    gates(
        &project,
        SOURCE,
        ACTIVE,
        "-- python -c 'import pkg; pkg.main()'",
    );
    project.shell(&format!("{ACTIVE}; {PIP} ."));
    gates(
        &project,
        SOURCE,
        ACTIVE,
        &format!("--build '{PIP} .' -- pkg-tool"),
    );
    project.write("driver.py", "import pkg; pkg.main()");
    gates(&project, SOURCE, ACTIVE, "-- python driver.py");
    project.write("README", "three");
    project
        .bench("diff -- $OUTSIDE/env/bin/python driver.py")
        .exits(3)
        .says("another copy of what its checkout has");
}

#[test]
fn go_built_or_run() {
    let project = Project::new();
    project.write("go.mod", "module example.org/tool\ngo 1.18\n");
    project.write("main.go", r#"package main
import "os"
func main() { os.WriteFile(os.Getenv("BENCH_REPORT"), []byte(`{"metric": "cost", "value": 100}`), 0600) }"#);
    let cache = format!("export GOCACHE={}/go", env!("CARGO_TARGET_TMPDIR"));
    gates(&project, "main.go", &cache, "--build 'go install' -- tool");
    gates(&project, "main.go", &cache, "-- go run .");
}

#[test]
fn node_with_a_module() {
    let project = Project::new();
    project.write("package.json", r#"{"name": "pkg", "type": "module"}"#);
    project.write("lib/cost.js", "export const cost = 100;");
    project.write("cli.js", "import { writeFileSync } from 'fs';\nconst { cost } = await import(process.argv[2]);\n\
                             writeFileSync(process.env.BENCH_REPORT, JSON.stringify({ metric: 'cost', value: cost }));");
    gates(&project, "lib/cost.js", "", "-- node cli.js ./lib/cost.js");
    project.shell("mkdir -p ../node_modules/pkg; cp -r package.json lib ../node_modules/pkg; echo three > README");
    project
        .bench("diff -- node cli.js $OUTSIDE/node_modules/pkg/lib/cost.js")
        .exits(3)
        .says("another copy");
}
