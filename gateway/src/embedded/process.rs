//! Starts, watches and stops the server's processes.

use std::fs::{self, File, TryLockError};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::home::Home;
use super::mirror::Mirror;
use super::operator::Operator;
use super::server_failure;
use crate::failure::{AtPath, Result};

/// Long enough for crash recovery, or a last checkpoint, on a slow disk.
const PATIENCE: Duration = Duration::from_secs(120);
const MARK: &str = "cluster_name=balance-embedded";
const LONGEST_LOG: u64 = 10 << 20;

pub fn is_ready(home: &Home) -> bool {
    home.status_line(7).is_some_and(|state| state == "ready" || state == "standby")
        && is_listening(home)
}

fn is_listening(home: &Home) -> bool {
    home.socket_folder()
        .is_ok_and(|folder| UnixStream::connect(folder.join(socket_name(home))).is_ok())
}

fn socket_name(home: &Home) -> String {
    format!(".s.PGSQL.{}", home.port())
}

/// Every server process inherits this lock, so it is free exactly when all of them are gone.
/// A process id cannot tell that: it may be a zombie's, or after a reboot another program's.
fn take_life_lock(home: &Home) -> Result<Option<File>> {
    let path = home.file("running.lock");
    let file = File::create(&path).at(&path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).at(&path),
    }
}

fn wait_for<T>(home: &Home, mut check: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if let Some(found) = check()? {
            return Ok(found);
        }
        sleep(Duration::from_millis(5));
    }
    Err(server_failure(home, "it is still starting or stopping"))
}

/// Waits out a start or a stop that is under way, and says whether the server runs.
pub fn settle(home: &Home) -> Result<bool> {
    wait_for(home, || match is_ready(home) {
        true => Ok(Some(true)),
        false => Ok(take_life_lock(home)?.map(|_| false)),
    })
}

pub fn start(home: &Home, mirror: &Mirror, operator: &Operator, options: &[&str]) -> Result<()> {
    let program = mirror.program.as_path();
    // A pipe of the caller's that the server kept open would never signal its end.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let life = wait_for(home, || take_life_lock(home))?;
    fcntl(&life, FcntlArg::F_SETFD(FdFlag::empty())).at(program)?;
    clear_stale_locks(home);

    let data = operator.hand_over(&home.data())?;
    let socket = operator.hand_over(&home.file("socket"))?;
    let socket_folder = match operator {
        // Relative to the data folder, so the home's path may be of any length.
        Operator::Caller => Path::new("../socket"),
        Operator::Service { .. } => &socket.path,
    };
    let log = open_log(home)?;
    // The shell exits at once, so the server is no child of the caller, nor in its group.
    operator
        .command(Path::new("/bin/sh"))
        .args(["-c", r#""$0" "$@" &"#])
        .args([program, Path::new("-D"), &data.path])
        .args([Path::new("-k"), socket_folder])
        .args(["-c", MARK])
        .args(&mirror.options)
        .args(options)
        .stdout(log.try_clone().at(program)?)
        .stderr(log)
        .process_group(0)
        .status()
        .at(program)?;
    drop(life);

    match settle(home)? {
        true => Ok(()),
        false => Err(server_failure(home, &last_logged_error(home))),
    }
}

/// Only after a server of ours: one that was started by hand does not hold the life lock, and
/// PostgreSQL's own check of its process id must stand.
fn clear_stale_locks(home: &Home) {
    let last_start = fs::read_to_string(home.data().join("postmaster.opts"));
    if last_start.map_or(true, |options| options.contains(MARK)) && !is_listening(home) {
        // PostgreSQL reports any that could not be removed.
        let _ = fs::remove_file(home.file("socket").join(socket_name(home) + ".lock"));
        let _ = fs::remove_file(home.data().join("postmaster.pid"));
    }
}

fn open_log(home: &Home) -> Result<File> {
    let path = home.file("server.log");
    if fs::metadata(&path).is_ok_and(|log| log.len() > LONGEST_LOG) {
        fs::rename(&path, home.file("server.log.old")).at(&path)?;
    }
    let mut options = File::options();
    options.create(true).append(true).open(&path).at(&path)
}

fn last_logged_error(home: &Home) -> String {
    let log = fs::read(home.file("server.log")).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let fatal = log.lines().rev().take(8).find(|line| line.contains("FATAL"));
    let line = fatal.or(log.lines().last());
    line.unwrap_or("it stopped at once").to_owned()
}

/// A fast shutdown: open transactions roll back. Says whether the server was running.
pub fn stop(home: &Home) -> Result<bool> {
    if !settle(home)? {
        return Ok(false);
    }
    let id = home.status_line(0).and_then(|id| id.parse().ok());
    let id = id.ok_or_else(|| server_failure(home, "its process id is unknown"))?;
    kill(Pid::from_raw(id), Signal::SIGINT).map_err(|error| server_failure(home, error.desc()))?;
    wait_for(home, || Ok((!is_listening(home) && take_life_lock(home)?.is_some()).then_some(true)))
}
