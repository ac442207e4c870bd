//! Sees, and may refuse, each program that a process tree launches. A seccomp notifier does this
//! with no privilege, for exactly the descendants of one thread, and slows no other system call.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::{io, thread};

use nix::errno::Errno;
use nix::libc::{self, seccomp_notif, seccomp_notif_resp, sock_filter};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;

/// The kernel's `AUDIT_ARCH_` of this program.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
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
/// Enough to get past an interpreter's options.
const ARGUMENTS_READ: usize = 64;
const PATH_BYTES: usize = 4096;

pub trait Watcher: Send + Sync {
    /// False refuses it. `None` is a launch that could not be read.
    fn allows(&self, launch: Option<&Launch>) -> bool;
}

/// A call of `execve`. Its file need not exist: a search of `PATH` tries many.
pub struct Launch {
    process: PathBuf,
    /// As it was asked for, in a form that the runner can open.
    pub file: PathBuf,
    /// The first of those after the program's name.
    pub arguments: Vec<OsString>,
}

impl Launch {
    /// Where `path` leads for the process.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        resolve(&self.process, Path::new("cwd"), path)
    }

    /// The id of the process, whichever of its threads made the call.
    pub fn process_id(&self) -> Option<u32> {
        let process = procfs::process::Process::new_with_root(self.process.clone()).ok()?;
        process.status().ok()?.tgid.try_into().ok()
    }

    pub fn stdin(&self) -> PathBuf {
        self.process.join("fd/0")
    }
}

/// `base` is the link, in the process's folder of `/proc`, that a relative path starts from.
fn resolve(process: &Path, base: &Path, path: &Path) -> PathBuf {
    for (own, inside) in [
        ("/proc/self", ""),
        ("/dev/fd", "fd"),
        ("/dev/stdin", "fd/0"),
        ("/", "root"),
    ] {
        if let Ok(rest) = path.strip_prefix(own) {
            return process.join(inside).join(rest).components().collect();
        }
    }
    process.join(base).join(path).components().collect()
}

/// Calls `start` on a thread of its own. All that it starts is watched, for as long as any of it lives.
pub fn watched<T: Send>(
    watcher: Arc<dyn Watcher>,
    start: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    let (hand_over, listener) = channel();
    thread::spawn(move || listener.recv().map(|listener| serve(&listener, &*watcher)));
    thread::scope(|scope| {
        let filtered = scope.spawn(|| {
            hand_over
                .send(filter_this_thread()?)
                .map_err(io::Error::other)?;
            start()
        });
        filtered.join().expect("it does not panic")
    })
}

fn filter_this_thread() -> io::Result<OwnedFd> {
    let mut program = filter(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?);
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_mut_ptr(),
    };
    // Without `SPEC_ALLOW`, older kernels slow a filtered process with a defence against Spectre.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` outlives the call, which returns a new descriptor that nothing else owns.
    #[allow(unsafe_code)]
    let install = || unsafe {
        let listener = libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &program,
        );
        Errno::result(listener).map(|listener| OwnedFd::from_raw_fd(listener as RawFd))
    };
    match install() {
        // The price of having no privilege: `sudo` and its kin stop working in the tree.
        Err(Errno::EACCES) => Ok(prctl::set_no_new_privs().and_then(|()| install())?),
        installed => Ok(installed?),
    }
}

fn filter(architecture: u32) -> [sock_filter; 12] {
    let step = |code: u32, k, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |offset| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    // A jump counts the steps that it passes over.
    let if_equal =
        |value, then, otherwise| step(libc::BPF_JMP | libc::BPF_JEQ, value, then, otherwise);
    let (call, its_architecture) = (0, 4);
    [
        load(its_architecture),
        if_equal(architecture, 0, 4),
        load(call),
        if_equal(libc::SYS_execve as u32, 7, 0),
        if_equal(libc::SYS_execveat as u32, 6, 0),
        step(libc::BPF_JMP | libc::BPF_JGE, X32_CALLS, 5, 4),
        load(call),
        if_equal(FOREIGN_CALLS[0], 3, 0),
        if_equal(FOREIGN_CALLS[1], 2, 0),
        if_equal(FOREIGN_CALLS[2], 1, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0),
    ]
}

/// Returns when the last watched process is gone. Should it stop sooner, every launch fails.
#[allow(unsafe_code)]
fn serve(listener: &OwnedFd, watcher: &dyn Watcher) {
    loop {
        let mut polled = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
        match poll(&mut polled, PollTimeout::NONE) {
            Err(Errno::EINTR) => continue,
            Ok(_) if polled[0].all() == Some(true) => {}
            _ => return,
        }
        // SAFETY: the kernel demands a zeroed `seccomp_notif`, and fills exactly one.
        let (received, call) = unsafe {
            let mut call: seccomp_notif = std::mem::zeroed();
            (
                libc::ioctl(
                    listener.as_raw_fd(),
                    libc::SECCOMP_IOCTL_NOTIF_RECV,
                    &mut call,
                ),
                call,
            )
        };
        // The caller was killed meanwhile.
        if received != 0 {
            continue;
        }
        let launch = read_launch(&call).ok();
        // SAFETY: the call reads one id.
        let is_waiting = || unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_ID_VALID,
                &call.id,
            ) == 0
        };
        if launch.is_none() && !is_waiting() {
            continue;
        }
        let mut answer = seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        if watcher.allows(launch.as_ref()) {
            answer.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        } else {
            answer.error = -libc::EPERM;
        }
        // SAFETY: the call reads one `seccomp_notif_resp`.
        let sent = unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &mut answer,
            )
        };
        // Before Linux 5.5, a call could not be let through.
        if Errno::result(sent) == Err(Errno::EINVAL) {
            return;
        }
    }
}

fn read_launch(call: &seccomp_notif) -> io::Result<Launch> {
    let arguments = call.data.args;
    let (folder, path, argv) = match libc::c_long::from(call.data.nr) {
        _ if Some(call.data.arch) != ARCHITECTURE => return Err(io::ErrorKind::Unsupported.into()),
        libc::SYS_execve => (libc::AT_FDCWD, arguments[0], arguments[1]),
        libc::SYS_execveat => (arguments[0] as RawFd, arguments[1], arguments[2]),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    };
    let process = PathBuf::from(format!("/proc/{}", call.pid));
    let memory = File::open(process.join("mem"))?;
    let base = if folder == libc::AT_FDCWD {
        "cwd".into()
    } else {
        format!("fd/{folder}")
    };
    let file = resolve(&process, base.as_ref(), read_text(&memory, path)?.as_ref());
    let mut arguments = Vec::new();
    for place in (argv..)
        .step_by(size_of::<u64>())
        .take(if argv == 0 { 0 } else { ARGUMENTS_READ })
    {
        let mut address = [0; size_of::<u64>()];
        memory.read_exact_at(&mut address, place)?;
        match u64::from_ne_bytes(address) {
            0 => break,
            _ if place == argv => {}
            address => arguments.push(read_text(&memory, address)?),
        }
    }
    Ok(Launch {
        process,
        file,
        arguments,
    })
}

/// A longer text than a path can be is cut short.
fn read_text(memory: &File, address: u64) -> io::Result<OsString> {
    let mut bytes = [0; PATH_BYTES];
    let length = memory.read_at(&mut bytes, address)?;
    let text = bytes[..length]
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    Ok(OsString::from_vec(text.into()))
}
