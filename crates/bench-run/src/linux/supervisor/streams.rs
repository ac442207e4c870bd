//! A child's stdin, stdout and stderr, moved without blocking and in constant memory.

use std::fs::{self, File};
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use bench_format::digest::Digest;
use nix::fcntl::{FcntlArg, OFlag, SpliceFFlags, fcntl, splice};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::job::{Observation, Output};

/// How much of stdout is held in memory, and how much of the end of stderr.
const HELD_BYTES: usize = 64 << 10;
/// A pipe this large lets a child write on while the helper is busy.
const PIPE_BYTES: usize = 1 << 20;

pub(super) struct Streams<'j> {
    /// The helper keeps these open, so that the child's exit wakes it once, not three times.
    child_ends: [OwnedFd; 3],
    feed: Option<Feed>,
    has_input: bool,
    stdout: Option<Stdout<'j>>,
    stderr: Option<Tail>,
}

struct Feed {
    file: File,
    pipe: PipeWriter,
}

struct Stdout<'j> {
    pipe: PipeReader,
    bytes: u64,
    /// The first bytes, if they are to be hashed.
    head: Option<Vec<u8>>,
    path: &'j Path,
    file: Option<File>,
    most_bytes: u64,
    log: Option<File>,
}

struct Tail {
    pipe: PipeReader,
    bytes: u64,
    held: Vec<u8>,
    /// With a log, nothing is held.
    log: Option<File>,
}

impl<'j> Streams<'j> {
    pub fn open(
        stdin: Option<File>,
        output: &'j Output,
        copy_to: Option<&Path>,
    ) -> io::Result<Self> {
        let (child_stdin, feed): (OwnedFd, _) = match stdin {
            None => (File::open("/dev/null")?.into(), None),
            Some(file) => {
                let (reader, pipe) = io::pipe()?;
                enlarge(&pipe);
                (reader.into(), Some(Feed { file, pipe }))
            }
        };
        let has_input = feed.is_some();
        let (path, head, file, most_bytes) = match output {
            Output::Hashed { spool, most_bytes } => (spool, Some(Vec::new()), None, *most_bytes),
            Output::Saved(path) => (path, None, Some(File::create(path)?), u64::MAX),
            Output::Logged(path) | Output::Served(path) => {
                let log = open_log(path)?;
                let child_ends = [child_stdin, log.try_clone()?.into(), log.into()];
                return Ok(Self {
                    child_ends,
                    feed,
                    has_input,
                    stdout: None,
                    stderr: None,
                });
            }
        };
        let ((out, child_stdout), (err, child_stderr)) = (output_pipe()?, output_pipe()?);
        if file.is_some() {
            enlarge(&out);
        }
        let mut streams = Self {
            child_ends: [child_stdin, child_stdout.into(), child_stderr.into()],
            feed,
            has_input,
            stdout: Some(Stdout {
                pipe: out,
                bytes: 0,
                head,
                path,
                file,
                most_bytes,
                log: copy_to.map(open_log).transpose()?,
            }),
            stderr: Some(Tail {
                pipe: err,
                bytes: 0,
                held: Vec::new(),
                log: copy_to.map(open_log).transpose()?,
            }),
        };
        // The pipe starts full, before the clock does.
        while streams.feed()? {}
        Ok(streams)
    }

    pub fn child_ends(&self) -> [BorrowedFd<'_>; 3] {
        self.child_ends.each_ref().map(AsFd::as_fd)
    }

    /// What to poll; [`Self::pump`] takes the answers in this order.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let outputs = self
            .stdout
            .iter()
            .map(|stdout| &stdout.pipe)
            .chain(self.stderr.iter().map(|stderr| &stderr.pipe));
        let input = self
            .feed
            .iter()
            .map(|feed| PollFd::new(feed.pipe.as_fd(), PollFlags::POLLOUT));
        outputs
            .map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN))
            .chain(input)
    }

    pub fn pump(&mut self, ready: &[bool]) -> io::Result<()> {
        let is_ready = |at: usize| ready.get(at) == Some(&true);
        self.stdout
            .as_mut()
            .filter(|_| is_ready(0))
            .map(Stdout::take)
            .transpose()?;
        self.stderr
            .as_mut()
            .filter(|_| is_ready(1))
            .map(Tail::take)
            .transpose()?;
        is_ready(2).then(|| self.feed()).transpose().map(drop)
    }

    /// Takes what is left in the pipes, once no writer is.
    pub fn drain(&mut self) -> io::Result<()> {
        while self.stdout.as_mut().map_or(Ok(false), Stdout::take)? {}
        while self.stderr.as_mut().map_or(Ok(false), Tail::take)? {}
        Ok(())
    }

    pub fn stdout_head(&self) -> String {
        let head = self
            .stdout
            .as_ref()
            .and_then(|stdout| stdout.head.as_deref());
        String::from_utf8_lossy(head.unwrap_or_default()).into()
    }

    pub fn finish(self, observation: &mut Observation) -> io::Result<()> {
        if self.has_input {
            let mut unread = [PollFd::new(self.child_ends[0].as_fd(), PollFlags::POLLIN)];
            poll(&mut unread, PollTimeout::ZERO)?;
            let is_empty = unread[0]
                .revents()
                .is_some_and(|events| !events.contains(PollFlags::POLLIN));
            let all_sent = self.feed.map_or(Ok(true), |mut feed| {
                feed.file.read(&mut [0]).map(|read| read == 0)
            })?;
            observation.stdin_consumed = Some(is_empty && all_sent);
        }
        if let Some(stdout) = self.stdout {
            observation.stdout_bytes = stdout.bytes;
            observation.stdout_sha256 = stdout.digest()?;
        }
        if let Some(Tail { bytes, held, .. }) = self.stderr {
            observation.stderr_bytes = bytes;
            observation.stderr_tail =
                String::from_utf8_lossy(&held[held.len().saturating_sub(HELD_BYTES)..]).into();
        }
        Ok(())
    }

    /// True if it moved any bytes. Closes the pipe at the end of the file.
    fn feed(&mut self) -> io::Result<bool> {
        let Some(feed) = &self.feed else {
            return Ok(false);
        };
        let moved = unless_blocked(transfer(&feed.file, &feed.pipe))?;
        if moved == Some(0) {
            self.feed = None;
        }
        Ok(moved > Some(0))
    }
}

impl Stdout<'_> {
    /// True if there were any bytes.
    fn take(&mut self) -> io::Result<bool> {
        let moved = match &mut self.head {
            Some(head) if head.len() < HELD_BYTES => append(&mut self.pipe, head)?,
            _ => {
                let file = match &self.file {
                    Some(file) if self.bytes <= self.most_bytes => file,
                    Some(_) => &File::options().write(true).open("/dev/null")?,
                    None => {
                        enlarge(&self.pipe);
                        self.file.insert(File::create(self.path)?)
                    }
                };
                unless_blocked(transfer(&self.pipe, file))?.unwrap_or(0)
            }
        };
        if let Some(log) = self
            .log
            .as_mut()
            .filter(|_| moved > 0 && self.bytes <= self.most_bytes)
        {
            match self.head.as_ref().filter(|_| self.file.is_none()) {
                Some(head) => log.write_all(&head[head.len() - moved..])?,
                None => {
                    let mut spool = File::open(self.path)?;
                    spool.seek(SeekFrom::End(-(moved as i64)))?;
                    io::copy(&mut spool, log)?;
                }
            }
        }
        self.bytes += moved as u64;
        Ok(moved > 0)
    }

    fn digest(self) -> io::Result<Option<Digest>> {
        let Some(head) = self.head else {
            return Ok(None);
        };
        if self.file.is_none() {
            return Ok(Some(Digest::of(&head)));
        }
        let whole = (self.bytes <= self.most_bytes)
            .then(|| Digest::of_reader(head.chain(File::open(self.path)?)));
        fs::remove_file(self.path)?;
        Ok(whole.transpose()?.map(|(digest, _)| digest))
    }
}

impl Tail {
    fn take(&mut self) -> io::Result<bool> {
        if self.held.len() >= 2 * HELD_BYTES {
            self.held.drain(..self.held.len() - HELD_BYTES);
        }
        let moved = append(&mut self.pipe, &mut self.held)?;
        if let Some(log) = &mut self.log {
            log.write_all(&self.held)?;
            self.held.clear();
        }
        self.bytes += moved as u64;
        Ok(moved > 0)
    }
}

fn open_log(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

fn output_pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok((reader, writer))
}

/// A user's quota of pipe memory may refuse this, which costs only speed.
fn enlarge(pipe: impl AsFd) {
    fcntl(pipe, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES as i32)).ok();
}

fn transfer(from: impl AsFd, to: impl AsFd) -> io::Result<usize> {
    Ok(splice(
        from,
        None,
        to,
        None,
        PIPE_BYTES,
        SpliceFFlags::SPLICE_F_NONBLOCK,
    )?)
}

/// Appends what the pipe holds now, up to [`HELD_BYTES`], and returns how much that was.
fn append(pipe: &mut PipeReader, held: &mut Vec<u8>) -> io::Result<usize> {
    let before = held.len();
    unless_blocked(pipe.take(HELD_BYTES as u64).read_to_end(held))?;
    Ok(held.len() - before)
}

fn unless_blocked(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}
