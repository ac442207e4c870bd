//! The seccomp program that says which system calls wait for a watcher.

use nix::libc::{self, sock_filter};

/// The kernel's `AUDIT_ARCH_` of this program.
pub(super) const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
/// `execve` of 32-bit x86 and Arm, and `execveat` of each.
const FOREIGN_CALLS: [u32; 3] = [11, 358, 387];
/// The calls of x86's x32 start here.
const X32_CALLS: u32 = 0x4000_0000;
/// The calls that open a file by a path in their first argument. AArch64 has none.
#[cfg(target_arch = "x86_64")]
pub(super) const OLD_OPENS: [libc::c_long; 1] = [libc::SYS_open];
#[cfg(not(target_arch = "x86_64"))]
pub(super) const OLD_OPENS: [libc::c_long; 0] = [];
/// Places in the kernel's `seccomp_data`.
const CALL: u32 = 0;
const ITS_ARCHITECTURE: u32 = 4;
const THIRD_ARGUMENT: u32 = 32;

#[derive(Clone, Copy)]
enum Goto {
    Next,
    Skip(u8),
    Foreign,
    Allow,
    Notify,
}

/// Each launch waits. With `follows_files`, so does each open, and each mapping of code.
pub(super) fn filter(architecture: u32, follows_files: bool) -> Vec<sock_filter> {
    use Goto::{Allow, Foreign, Next, Notify, Skip};
    let load = |place| {
        (
            libc::BPF_LD | libc::BPF_W | libc::BPF_ABS,
            place,
            Next,
            Next,
        )
    };
    let test = |test, value, then, otherwise| (libc::BPF_JMP | test, value, then, otherwise);
    let notify_of = |call: u32| test(libc::BPF_JEQ, call, Notify, Next);

    let mut steps = vec![
        load(ITS_ARCHITECTURE),
        test(libc::BPF_JEQ, architecture, Next, Foreign),
        load(CALL),
    ];
    steps.extend([libc::SYS_execve, libc::SYS_execveat].map(|call| notify_of(call as u32)));
    if follows_files {
        let opens = OLD_OPENS
            .into_iter()
            .chain([libc::SYS_openat, libc::SYS_openat2]);
        steps.extend(opens.map(|call| notify_of(call as u32)));
        steps.extend([
            test(libc::BPF_JEQ, libc::SYS_mmap as u32, Next, Skip(2)),
            load(THIRD_ARGUMENT),
            test(libc::BPF_JSET, libc::PROT_EXEC as u32, Notify, Allow),
        ]);
    }
    steps.push(test(libc::BPF_JGE, X32_CALLS, Notify, Allow));
    let foreign = steps.len();
    steps.push(load(CALL));
    steps.extend(FOREIGN_CALLS.map(notify_of));
    let allow = steps.len();
    steps.extend(
        [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF]
            .map(|action| (libc::BPF_RET, action, Next, Next)),
    );

    let assemble = |(place, (code, k, then, otherwise)): (usize, (u32, u32, Goto, Goto))| {
        // A jump counts the steps that it passes over.
        let [jt, jf] = [then, otherwise].map(|goto| match goto {
            Next => 0,
            Skip(steps) => steps,
            Foreign => (foreign - place - 1) as u8,
            Allow => (allow - place - 1) as u8,
            Notify => (allow - place) as u8,
        });
        sock_filter {
            code: code as u16,
            jt,
            jf,
            k,
        }
    };
    steps.into_iter().enumerate().map(assemble).collect()
}
