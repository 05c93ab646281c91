//! The tool-selection eval: `make eval`. See docs/eval.md.

mod answer;
mod books;
mod endpoint;
mod facts;
mod folder;
mod gateway;
mod label;
mod questions;
mod replay;
mod report;
mod score;
mod shorten;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::de::DeserializeOwned;

use crate::answer::Answers;
use crate::books::Books;
use crate::endpoint::Endpoint;
use crate::folder::Folder;
use crate::report::Run;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
Usage:
  eval run QUESTIONS [--short]     ask the model at BALANCE_EVAL_URL, score and save the run
  eval score FILE                  score answers that were produced elsewhere
  eval compare BEFORE AFTER        what got better or worse between two saved runs

For a model that has a shell and no endpoint:
  eval prepare FOLDER QUESTIONS    start the books; write briefings, questions, `call` and `reply`
  eval finish FOLDER MODEL         score and save the run, and stop the books

QUESTIONS is tuning, held-out, all, or ids with commas between them.";

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match perform(&Vec::from_iter(arguments.iter().map(String::as_str))) {
        Ok(text) => {
            println!("{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn perform(arguments: &[&str]) -> Result<String> {
    match *arguments {
        ["run", selection] | ["run", selection, "--short"] => {
            let endpoint = Endpoint::from_environment(arguments.contains(&"--short"))?;
            questions::select(selection)?;
            let (books, _server) = Books::start()?;
            publish(&books, endpoint.answer_all(&books, selection)?)
        }
        ["score", file] => {
            let answers = read_json(Path::new(file))?;
            let (books, _server) = Books::start()?;
            publish(&books, answers)
        }
        ["compare", before, after] => {
            report::compare(&read_json(Path::new(before))?, &read_json(Path::new(after))?)
        }
        ["prepare", folder, selection] => {
            let (books, server) = Books::start()?;
            let summary = Folder::create(Path::new(folder), selection, books)?;
            server.leave_running();
            Ok(summary)
        }
        ["call", folder, question, tool, arguments] => {
            Folder::open(Path::new(folder))?.call(question, tool, arguments)
        }
        ["reply", folder, question, text] => Folder::open(Path::new(folder))?.reply(question, text),
        ["finish", folder, model] => {
            let folder = Folder::open(Path::new(folder))?;
            let summary = publish(&folder.books, folder.answers(model)?)?;
            folder.books.remove()?;
            Ok(summary)
        }
        _ => Err(USAGE.into()),
    }
}

fn publish(books: &Books, answers: Answers) -> Result<String> {
    let run = Run::score(books, answers)?;
    Ok(format!("{}\nSaved as {}", run.summary()?, run.save()?.display()))
}

/// Read when the eval runs, so that a changed label needs no build.
fn data_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("eval").join(name)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || -> Result<T> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
    read().map_err(|error| format!("{}: {error}", path.display()).into())
}

fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let read = || -> Result<Vec<T>> {
        let bytes = fs::read(path)?;
        let values = serde_json::Deserializer::from_slice(&bytes).into_iter();
        Ok(values.collect::<serde_json::Result<_>>()?)
    };
    read().map_err(|error| format!("{}: {error}", path.display()).into())
}
