//! Signatures, against the real `ssh-keygen`.

use crate::forged_samples::timing;
use crate::support::{RUNNER, Sandbox, finish};

/// Makes the key `name`, and lists it in the file `allowed`.
fn make_key(sandbox: &Sandbox, name: &str, flags: &str) {
    sandbox.shell(&format!(
        "ssh-keygen -q -f {name} {flags}; echo \"{name}@example.org $(cat {name}.pub)\" >> allowed"
    ));
}

#[test]
fn signatures_work_both_ways_for_each_kind_of_key() {
    let (sandbox, unsigned) = timing();
    for (name, flags) in [
        ("ed", "-t ed25519"),
        ("ec", "-t ecdsa -b 256"),
        ("ec521", "-t ecdsa -b 521"),
        ("rsa", "-t rsa -b 2048"),
    ] {
        make_key(&sandbox, name, &format!("{flags} -N ''"));
        let ours = sandbox.run(&["--sign", name]).exits(0).bundle();
        let seal = ours.0.join("SHA256SUMS");
        sandbox.shell(&format!(
            "ssh-keygen -Y verify -f allowed -I {name}@example.org -n bench-evidence -s {0}.sig < {0}",
            seal.display()
        ));
        let theirs = sandbox.copy(&unsigned);
        sandbox.shell(&format!(
            "ssh-keygen -Y sign -f {name} -n bench-evidence {}/SHA256SUMS",
            theirs.0.display()
        ));
        for bundle in [ours, theirs] {
            let fingerprint =
                sandbox.shell(&format!("ssh-keygen -lf {name}.pub | cut -d ' ' -f 2"));
            sandbox
                .admit(&bundle, &["--allowed-signers", "allowed"])
                .exits(0)
                .says(&format!("{name}@example.org ({})", fingerprint.trim()));
        }
    }
}

#[test]
fn a_wrong_signature_is_always_rejected() {
    let (sandbox, unsigned) = timing();
    make_key(&sandbox, "key", "-t ed25519 -N ''");
    let signed = sandbox.run(&["--sign", "key"]).exits(0).bundle();
    sandbox
        .admit(&signed, &[])
        .exits(0)
        .says("not checked against --allowed-signers");
    let resealed = sandbox.forge(&signed, |bundle| {
        bundle.replace("spec.toml", "1000000", "2000000")
    });
    sandbox.rejects(&resealed, "signature-invalid", &["SHA256SUMS.sig"]);
    sandbox.rejects(
        &sandbox.forge(&signed, |bundle| bundle.remove("SHA256SUMS.sig")),
        "signature-missing",
        &["SHA256SUMS.sig"],
    );
    let signature = signed.read("SHA256SUMS.sig");
    for at in (0..signature.len()).step_by(7) {
        let mut flipped = signature.clone();
        flipped[at] ^= 1;
        sandbox.rejects(
            &sandbox.forge(&signed, |bundle| bundle.write("SHA256SUMS.sig", flipped)),
            "signature-invalid",
            &[],
        );
    }
    sandbox
        .admit(&unsigned, &["--allowed-signers", "allowed"])
        .exits(4)
        .says("signature-missing");
    sandbox.shell(&format!(
        "ssh-keygen -Y sign -f key -n git {}/SHA256SUMS",
        unsigned.0.display()
    ));
    sandbox.rejects(&unsigned, "signature-invalid", &["bench-evidence"]);
}

#[test]
fn allowed_signers_agree_with_ssh_keygen_or_are_refused() {
    let (sandbox, _) = timing();
    ["key", "other"]
        .iter()
        .for_each(|name| make_key(&sandbox, name, "-t ed25519 -N ''"));
    let signed = sandbox.run(&["--sign", "key"]).exits(0).bundle();
    let cases = [
        ("# a comment\n\nci,\"two\" KEY", 0),
        ("\"ci,c d\" namespaces=\"git,bench-*\" KEY", 0),
        ("ci\tNAMESPACES=\"bench-evidence\"\tKEY", 0),
        ("ci namespaces=\"git\" KEY", 4),
        ("ci namespaces=\"*,!bench-evidence\" KEY", 4),
        ("ci OTHER", 4),
        ("", 4),
        ("ci valid-before=\"20000101\" KEY", 2),
        ("ci cert-authority KEY", 2),
        ("ci ssh-ed25519 nonsense", 2),
    ];
    for (line, code) in cases {
        sandbox.write(
            "allowed",
            line.replace("OTHER", &sandbox.read("other.pub"))
                .replace("KEY", &sandbox.read("key.pub"))
                .replace(",\"two\"", ",two"),
        );
        sandbox
            .admit(&signed, &["--allowed-signers", "allowed"])
            .exits(code);
        let verify = format!(
            "ssh-keygen -Y verify -f allowed -I ci -n bench-evidence -s {0}/SHA256SUMS.sig < {0}/SHA256SUMS",
            signed.0.display()
        );
        assert_eq!(
            finish(sandbox.command("bash").args(["-c", &verify])).code == 0,
            code == 0,
            "{line}"
        );
    }
}

/// `script` gives the runner a terminal.
#[test]
fn an_encrypted_key_asks_for_its_passphrase_before_the_run() {
    let sandbox = Sandbox::with_spec("[subject.a]\ncommand = ['touch', 'ran']\n");
    make_key(&sandbox, "key", "-t ed25519 -a 1 -N 'open sesame'");
    let typing = |passphrase: &str| {
        sandbox.write("screen", "");
        let wait = "for _ in $(seq 600); do grep -q Passphrase screen && break; sleep 0.05; done; sleep 0.2";
        let script = format!(
            "({wait}; echo '{passphrase}') | script -qefc '{RUNNER} spec.toml --sign key' screen"
        );
        finish(sandbox.command("bash").args(["-c", &script]))
    };
    typing("wrong").exits(2).says("passphrase is wrong");
    finish(
        sandbox
            .command("setsid")
            .args(["--wait", RUNNER, "spec.toml", "--sign", "key"]),
    )
    .exits(2)
    .says("no terminal");
    sandbox
        .run(&["--sign", "key.pub"])
        .exits(2)
        .says("not an OpenSSH private key");
    assert!(!sandbox.path("ran").exists());
    typing("open sesame").exits(0);
    sandbox
        .admitter(&["audit", "evidence", "--allowed-signers", "allowed"])
        .exits(0);
}
