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
use nix::libc::{self, seccomp_notif, seccomp_notif_resp};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;

use super::filter::{ARCHITECTURE, OLD_OPENS, filter};

/// Enough to get past an interpreter's options.
const ARGUMENTS_READ: usize = 64;
const PATH_BYTES: usize = 4096;

pub trait Watcher: Send + Sync {
    /// False refuses it. `None` is a launch that could not be read.
    fn allows(&self, launch: Option<&Launch>) -> bool;

    /// Whether it is told of files too, which slows each open.
    fn follows_files(&self) -> bool {
        false
    }

    fn sees(&self, _access: &Access) {}
}

/// A file that a process is about to read. It need not exist.
pub struct Access {
    process: PathBuf,
    /// In a form that the runner can open.
    pub file: PathBuf,
    /// It is mapped as machine code.
    pub is_executable: bool,
}

impl Access {
    /// A path that still leads there once the process is gone. Its links are not all followed, which is quicker.
    pub fn lasting_path(&self) -> Option<PathBuf> {
        match self.file.strip_prefix(self.process.join("root")) {
            Ok(absolute) => Some(Path::new("/").join(absolute)),
            Err(_) => self.file.canonicalize().ok(),
        }
    }
    /// The program that the process is running.
    pub fn program(&self) -> Option<PathBuf> {
        self.process.join("exe").read_link().ok()
    }
}

enum Call {
    Launch(Launch),
    Access(Access),
    Other,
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
    let ((hand_over, listener), follows_files) = (channel(), watcher.follows_files());
    thread::spawn(move || listener.recv().map(|listener| serve(&listener, &*watcher)));
    thread::scope(|scope| {
        let filtered = scope.spawn(|| {
            hand_over
                .send(filter_this_thread(follows_files)?)
                .map_err(io::Error::other)?;
            start()
        });
        filtered.join().expect("it does not panic")
    })
}

fn filter_this_thread(follows_files: bool) -> io::Result<OwnedFd> {
    let mut program = filter(
        ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?,
        follows_files,
    );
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
        let read = read_call(&call).ok();
        // SAFETY: the call reads one id.
        let is_waiting = || unsafe {
            libc::ioctl(
                listener.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_ID_VALID,
                &call.id,
            ) == 0
        };
        if read.is_none() && !is_waiting() {
            continue;
        }
        let mut answer = seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: 0,
        };
        let is_allowed = match &read {
            None => watcher.allows(None),
            Some(Call::Launch(launch)) => watcher.allows(Some(launch)),
            Some(Call::Access(access)) => {
                watcher.sees(access);
                true
            }
            Some(Call::Other) => true,
        };
        if is_allowed {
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

fn read_call(call: &seccomp_notif) -> io::Result<Call> {
    if Some(call.data.arch) != ARCHITECTURE {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let process = PathBuf::from(format!("/proc/{}", call.pid));
    let memory = File::open(process.join("mem"))?;
    let file_at = |folder: RawFd, path| {
        let base = if folder == libc::AT_FDCWD {
            "cwd".into()
        } else {
            format!("fd/{folder}")
        };
        io::Result::Ok(resolve(
            &process,
            base.as_ref(),
            read_text(&memory, path)?.as_ref(),
        ))
    };
    let access = |file, is_executable| {
        Call::Access(Access {
            process: process.clone(),
            file,
            is_executable,
        })
    };
    let open = |file, flags: u64| match flags as i32
        & (libc::O_WRONLY | libc::O_DIRECTORY | libc::O_PATH)
    {
        0 => access(file, false),
        _ => Call::Other,
    };
    let [first, second, third, _, fifth, _] = call.data.args;
    Ok(match libc::c_long::from(call.data.nr) {
        libc::SYS_execve => Call::Launch(read_launch(
            &process,
            &memory,
            file_at(libc::AT_FDCWD, first)?,
            second,
        )?),
        libc::SYS_execveat => Call::Launch(read_launch(
            &process,
            &memory,
            file_at(first as RawFd, second)?,
            third,
        )?),
        libc::SYS_openat => open(file_at(first as RawFd, second)?, third),
        libc::SYS_openat2 => access(file_at(first as RawFd, second)?, false),
        number if OLD_OPENS.contains(&number) => open(file_at(libc::AT_FDCWD, first)?, second),
        libc::SYS_mmap => access(process.join(format!("fd/{}", fifth as RawFd)), true),
        _ => return Err(io::ErrorKind::Unsupported.into()),
    })
}

fn read_launch(process: &Path, memory: &File, file: PathBuf, argv: u64) -> io::Result<Launch> {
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
            address => arguments.push(read_text(memory, address)?),
        }
    }
    Ok(Launch {
        process: process.into(),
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
