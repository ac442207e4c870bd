# Run the main job, and print its verdict.
demo: build
    target/release/bench-admit "$(target/release/bench-run specs/a1-c1-c2.toml)"

build:
    cargo build --release

test:
    cargo test --workspace

# All that CI runs.
ci:
    bash .ci/run

# Write schemas/ from the types.
schemas:
    for name in spec run sample case reply verdict; do cargo run -q -p bench-admit -- schema $name > schemas/$name.schema.json; done

# Run the specs in specs/performance, or those named; docs/performance.md says what they need.
bench *names: build
    bash specs/performance/run {{names}}

# Fuzz `store` or `admission`. Needs cargo-fuzz.
fuzz target seconds="600":
    bash crates/bench-verify/fuzz/run {{target}} {{seconds}}

# Check that the tests notice changes to the code that decides a verdict. Needs cargo-mutants.
mutants *flags:
    cargo mutants --output target {{flags}}
