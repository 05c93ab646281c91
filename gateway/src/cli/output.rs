//! What the commands print and ask. Results go to standard output, all else to standard error.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::render::{self, printable};
use crate::failure::{Failure, Result};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn result(self, result: &Value) -> Result<()> {
        self.result_as(result, || render::result(result))
    }

    pub fn result_as(self, result: &Value, for_people: impl FnOnce() -> String) -> Result<()> {
        match self.json {
            true => write_line(&json!({"ok": true, "result": result}).to_string()),
            false => self.say(&for_people()),
        }
    }

    /// Text for people, which `--json` leaves out.
    pub fn say(self, text: &str) -> Result<()> {
        match self.json {
            true => Ok(()),
            false => write_line(&lines(text)),
        }
    }

    pub fn note(self, text: &str) {
        if !self.json {
            let _ = writeln!(io::stderr(), "{}", lines(text));
        }
    }

    pub fn failure(self, failure: &Failure) {
        match self.json {
            true => drop(write_line(&json!({"ok": false, "error": failure}).to_string())),
            false => self.note(&render::failure(failure)),
        }
    }
}

fn lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

fn write_line(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` may leave early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            "file_system",
            format!("Cannot write the output: {error}."),
            "Check where it is redirected to.",
        )),
        _ => Ok(()),
    }
}

/// Yes, no, or nothing when the reply is neither or there is no one to give one.
pub fn ask(question: &str) -> Option<bool> {
    let _ = write!(io::stderr(), "\n{question} ");
    let mut reply = String::new();
    if io::stdin().read_line(&mut reply).ok()? == 0 {
        let _ = writeln!(io::stderr());
    }
    match reply.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    }
}
