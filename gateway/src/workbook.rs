//! Reads a workbook in a process of its own, with capped memory and processor time.
//!
//! A workbook's parts refer to each other, so a small one can make its reader build a thousand
//! copies of a long text. Running out of memory cannot be caught, and must not end the gateway.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use balance_files::{MAX_BYTES, Problem};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;

use crate::failure::{Failure, Result};

const ARGUMENT: &str = "--read-workbook";
const MOST_MEMORY: u64 = 768 << 20;
const MOST_SECONDS: u64 = 20;
const MOST_READERS: usize = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

static READERS: Mutex<usize> = Mutex::new(0);
static READER_ENDED: Condvar = Condvar::new();

/// The right to run a reader, so that the gateway's readers together have a cap too.
struct Turn;

impl Turn {
    fn take() -> Result<Self> {
        let are_busy = |readers: &mut usize| *readers >= MOST_READERS;
        let readers = READERS.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = READER_ENDED.wait_timeout_while(readers, LONGEST_WAIT, are_busy);
        let (mut readers, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            let message = "The gateway is busy reading other workbooks.";
            return Err(Failure::new("rate_limited", message, "Try again in a minute."));
        }
        *readers += 1;
        Ok(Self)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *READERS.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        READER_ENDED.notify_one();
    }
}

pub fn text_of(bytes: &[u8]) -> Result<String> {
    let _turn = Turn::take()?;
    let output = run_reader(bytes).map_err(Failure::internal)?;
    let limit = match output.status.signal().map(Signal::try_from) {
        None => return serde_json::from_slice(&output.stdout).map_err(Failure::internal)?,
        Some(Ok(Signal::SIGXCPU)) => format!("{MOST_SECONDS} seconds to read it"),
        // What Rust prints before it aborts.
        Some(_) if String::from_utf8_lossy(&output.stderr).contains("memory allocation of") => {
            format!("{} MB of memory", MOST_MEMORY >> 20)
        }
        Some(_) => {
            let message = format!("The workbook's reader ended with {}.", output.status);
            let hint = "Try again. If it happens again, save the sheet as CSV and import that.";
            return Err(Failure::new("internal", message, hint));
        }
    };
    Err(refusal(Problem::too_large(limit)))
}

fn run_reader(bytes: &[u8]) -> io::Result<std::process::Output> {
    // This name holds even after an upgrade has replaced the program's file.
    let running = Path::new("/proc/self/exe");
    let program = if running.exists() { running.to_owned() } else { std::env::current_exe()? };
    let mut reader = Command::new(program)
        .arg0("balance")
        .arg(ARGUMENT)
        .env_clear()
        // In KiB. The allocator would reserve a gigabyte before the cap is set.
        .env("MIMALLOC_ARENA_RESERVE", "32768")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // If it ended early, its status says why.
    let _ = reader.stdin.take().expect("it is piped").write_all(bytes);
    reader.wait_with_output()
}

/// Is the reader, if this process was started as one.
pub fn serve_if_asked() -> Option<ExitCode> {
    let is_asked = std::env::args_os().nth(1).is_some_and(|argument| argument == ARGUMENT);
    is_asked.then(|| serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn serve() -> io::Result<()> {
    for (resource, most) in [
        (Resource::RLIMIT_DATA, MOST_MEMORY),
        (Resource::RLIMIT_CPU, MOST_SECONDS),
        (Resource::RLIMIT_CORE, 0),
    ] {
        let (soft, hard) = getrlimit(resource)?;
        // The hard limit on time is later, as its SIGKILL names no cause. macOS refuses a cap on data.
        let _ = setrlimit(resource, soft.min(most), hard.min(most + 1));
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let outcome: Result<String> = balance_files::to_text(&bytes).map_err(refusal);
    io::stdout().write_all(&serde_json::to_vec(&outcome)?)
}

pub fn refusal(problem: Problem) -> Failure {
    Failure::new(problem.code, problem.message, problem.hint)
}
