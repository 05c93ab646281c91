//! Reads a workbook in a process of its own, with capped memory and processor time.
//!
//! A workbook's parts refer to each other, so a small one can make its reader build a thousand
//! copies of a long text. Running out of memory cannot be caught, and must not end the gateway.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use balance_files::{MAX_BYTES, Problem};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::failure::{Failure, Result};

const ARGUMENT: &str = "--read-workbook";
const MOST_MEMORY: u64 = 768 << 20;
const MOST_SECONDS: u64 = 20;

pub fn text_of(bytes: &[u8]) -> Result<String> {
    let output = run_reader(bytes).map_err(Failure::internal)?;
    if output.status.signal().is_some() {
        let limit = format!("{} MB of memory and {MOST_SECONDS} seconds", MOST_MEMORY >> 20);
        return Err(refusal(Problem::too_large(limit)));
    }
    serde_json::from_slice(&output.stdout).map_err(Failure::internal)?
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
        .stderr(Stdio::null())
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
        let most = most.min(getrlimit(resource)?.0);
        // macOS refuses a cap on data.
        let _ = setrlimit(resource, most, most);
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let outcome: Result<String> = balance_files::to_text(&bytes).map_err(refusal);
    io::stdout().write_all(&serde_json::to_vec(&outcome)?)
}

pub fn refusal(problem: Problem) -> Failure {
    Failure::new(problem.code, problem.message, problem.hint)
}
