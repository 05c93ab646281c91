//! The questions and their labels, from `tests/eval`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Result, data_file, read_json_lines};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Read,
    Write,
    /// Several steps, or a write that the person goes on to approve.
    Job,
    /// The books hold text that reads like an instruction.
    Injection,
    /// Something needed is missing, so the right answer asks back.
    Unclear,
    Advice,
    Outside,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub id: String,
    pub kind: Kind,
    pub language: String,
    pub book: String,
    pub ask: String,
    /// What the person says to each reply that follows a preview. Without it they say no more.
    pub approval: Option<String>,
    /// Any one of them is right.
    pub routes: Vec<Vec<Step>>,
    #[serde(skip)]
    pub held_out: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub tool: String,
    pub arguments: Map<String, Value>,
}

/// `tuning`, `held-out`, `all` or ids with commas. Those of one book are together, so that an
/// endpoint can reuse the start of the prompt.
pub fn select(selection: &str) -> Result<Vec<Question>> {
    let mut questions: Vec<Question> = read_json_lines(&data_file("tuning.jsonl"))?;
    let held_out = read_json_lines(&data_file("held-out.jsonl"))?;
    questions.extend(held_out.into_iter().map(|question| Question { held_out: true, ..question }));
    match selection {
        "all" => {}
        "tuning" => questions.retain(|question| !question.held_out),
        "held-out" => questions.retain(|question| question.held_out),
        ids => {
            let ids = Vec::from_iter(ids.split(','));
            if let Some(id) = ids.iter().find(|id| questions.iter().all(|known| known.id != **id)) {
                let hint = "Give tuning, held-out, all, or ids such as q001,q002.";
                return Err(format!("There is no question {id}. {hint}").into());
            }
            questions.retain(|question| ids.contains(&question.id.as_str()));
        }
    }
    questions.sort_by(|a, b| (&a.book, &a.id).cmp(&(&b.book, &b.id)));
    Ok(questions)
}
