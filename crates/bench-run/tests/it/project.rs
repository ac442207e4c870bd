//! A git repository to run `bench diff` in. Its programs report a cost, so that no test rests on a clock.

use std::process::Command;

use serde_json::Value;

use crate::support::{Finished, Sandbox, finish};

pub struct Project(pub Sandbox);

/// A script that reports this cost, and prints `done`.
pub fn costing(cost: &str) -> String {
    format!(
        "#!/bin/sh\necho \"{{\\\"metric\\\": \\\"cost\\\", \\\"value\\\": {cost}}}\" > \"$BENCH_REPORT\"; echo done\n"
    )
}

impl Project {
    pub fn new() -> Self {
        let project = Self(Sandbox::new());
        let settings = "[user]\nname = t\nemail = t@example.org\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n";
        project.0.write("gitconfig", settings);
        project.0.write("repo/README", "one");
        project.shell("git init -q");
        project
    }

    /// With `tool` committed at a cost of 100.
    pub fn with_tool() -> Self {
        let project = Self::new();
        project.write_script("tool", &costing("100"));
        project.commit();
        project
    }

    fn enter(&self, mut command: Command) -> Command {
        command
            .current_dir(self.0.path("repo"))
            .env("GIT_CONFIG_GLOBAL", self.0.path("gitconfig"));
        command
            .env("OUTSIDE", self.0.path(""))
            .env_remove("VIRTUAL_ENV")
            .env_remove("CARGO_TARGET_DIR");
        command
    }

    pub fn write(&self, name: &str, content: &str) {
        self.0.write(&format!("repo/{name}"), content);
    }

    pub fn write_script(&self, name: &str, content: &str) {
        self.write(name, content);
        self.shell(&format!("chmod +x {name}"));
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        finish(self.enter(self.0.command("bash")).args(["-euc", script]))
            .exits(0)
            .stdout
            .trim_end()
            .into()
    }

    pub fn commit(&self) -> String {
        self.shell("git add -A; git commit -q --allow-empty -m change; git rev-parse HEAD")
    }

    /// `bench ARGUMENTS`, as a shell reads them, after the shell's commands `before`.
    pub fn command(&self, before: &str, arguments: &str) -> Command {
        let (command, rest) = arguments.split_once(' ').unwrap();
        let mut shell = self.enter(self.0.command("bash"));
        let bench = self.0.bench_command();
        shell
            .env("XDG_STATE_HOME", self.0.path("state"))
            .env("BENCH", bench.get_program());
        shell.args([
            "-ec",
            &format!("{before}\nexec \"$BENCH\" {command} --metric reported.cost {rest}"),
        ]);
        shell
    }

    pub fn bench_after(&self, before: &str, arguments: &str) -> Finished {
        finish(&mut self.command(before, arguments))
    }

    pub fn bench(&self, arguments: &str) -> Finished {
        self.bench_after("", arguments)
    }

    /// Every file of the repository, git's own too, with its time and content.
    pub fn state(&self) -> String {
        self.shell("find . -not -name __pycache__ -not -name '*.pyc' -type f -printf '%p %m %T@ ' -exec cksum {} ';' | sort")
    }
}

/// The record of the candidate, and of the base.
pub fn sides(finished: &Finished) -> [Value; 2] {
    let run = finished.evidence().run();
    [0, 1].map(|side| run["revisions"][side].clone())
}
