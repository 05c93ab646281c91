//! A run in a folder, for a model that has a shell and no endpoint. Several can work in one at once.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::answer::{Answer, Answers, Call, Event, is_over, next_message};
use crate::books::{Books, CONNECTIONS};
use crate::gateway::Gateway;
use crate::questions::{self, Question};
use crate::{Result, read_json, read_json_lines};

/// The keys and the conversations so far. It holds no label.
const STATE: &str = ".state";

#[derive(Serialize, Deserialize)]
pub struct Folder {
    path: PathBuf,
    selection: String,
    pub books: Books,
}

/// A question's conversation, which no other process touches meanwhile.
struct Conversation {
    question: Question,
    events: Vec<Event>,
    file: File,
}

impl Folder {
    pub fn create(path: &Path, selection: &str, books: Books) -> Result<String> {
        let questions = questions::select(selection)?;
        fs::create_dir(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let path = path.canonicalize()?;
        let mut summary = String::new();
        for (book, _) in CONNECTIONS {
            let asked = Vec::from_iter(questions.iter().filter(|question| question.book == book));
            if asked.is_empty() {
                continue;
            }
            let mut gateway = Gateway::launch(&books, "briefing", book)?;
            let mut briefing = format!("# Instructions\n\n{}\n\n# Tools\n\n", gateway.instructions);
            briefing.extend(gateway.tools()?.iter().map(|tool| format!("{tool}\n")));
            fs::write(path.join(format!("briefing-{book}.md")), briefing)?;
            let mut list = String::new();
            for question in &asked {
                list +=
                    &format!("## {}\n{}\n\n", question.id, books.facts.fill_text(&question.ask)?);
            }
            fs::write(path.join(format!("questions-{book}.md")), list)?;
            let ids = Vec::from_iter(asked.iter().map(|question| question.id.as_str()));
            summary += &format!("{book} ({}): {}\n", ids.len(), ids.join(" "));
        }
        let quoted = |path: &Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
        let eval = quoted(&std::env::current_exe()?);
        for command in ["call", "reply"] {
            let script = format!("#!/bin/sh\nexec {eval} {command} {} \"$@\"\n", quoted(&path));
            fs::write(path.join(command), script)?;
            fs::set_permissions(path.join(command), fs::Permissions::from_mode(0o755))?;
        }
        fs::create_dir(path.join(STATE))?;
        let folder = Folder { path, selection: selection.to_owned(), books };
        fs::write(folder.path.join(STATE).join("run.json"), serde_json::to_vec(&folder)?)?;
        Ok(format!("{summary}The books' server runs until `eval finish`."))
    }

    pub fn open(path: &Path) -> Result<Folder> {
        read_json(&path.join(STATE).join("run.json"))
    }

    pub fn call(&self, id: &str, tool: &str, arguments: &str) -> Result<String> {
        let arguments = arguments.parse().map_err(|error| format!("That is not JSON: {error}"))?;
        let mut conversation = self.resume(id)?;
        let Conversation { question, events, .. } = &conversation;
        let mut gateway = Gateway::launch(&self.books, id, &question.book)?;
        let call = gateway.call(question, events, Call::new(tool, arguments))?;
        let result = call.result.clone();
        conversation.add(Event::Call(call))?;
        Ok(result)
    }

    pub fn reply(&self, id: &str, reply: &str) -> Result<String> {
        let mut conversation = self.resume(id)?;
        conversation.add(Event::Reply { reply: reply.to_owned() })?;
        if let Some(message) = next_message(&conversation.question, &conversation.events) {
            return Ok(format!("The person answers, in {id}: {message}"));
        }
        self.books.discard(id);
        Ok(format!("{id} is over."))
    }

    pub fn answers(&self, model: &str) -> Result<Answers> {
        let mut answers = Vec::new();
        for Question { id, .. } in questions::select(&self.selection)? {
            if self.transcript(&id).exists() {
                answers
                    .push(Answer { events: read_json_lines(&self.transcript(&id))?, question: id });
            }
        }
        Ok(Answers { model: model.to_owned(), questions: self.selection.clone(), answers })
    }

    fn resume(&self, id: &str) -> Result<Conversation> {
        let question = questions::select(&self.selection)?.into_iter().find(|one| one.id == id);
        let question = question.ok_or(format!("This run has no question {id}."))?;
        let file = File::options().create(true).append(true).open(self.transcript(id))?;
        file.lock()?;
        let events = read_json_lines(&self.transcript(id))?;
        if is_over(&question, &events) {
            return Err(format!("{id} is over.").into());
        }
        Ok(Conversation { question, events, file })
    }

    fn transcript(&self, id: &str) -> PathBuf {
        self.path.join(STATE).join(format!("{id}.jsonl"))
    }
}

impl Conversation {
    fn add(&mut self, event: Event) -> Result<()> {
        writeln!(self.file, "{}", serde_json::to_string(&event)?)?;
        self.events.push(event);
        Ok(())
    }
}
