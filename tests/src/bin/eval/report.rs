//! A scored run: its file, its summary, and what differs between two.
//!
//! Nothing printed here shows a held-out question, or why its answer was wrong.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use balance_core::Date;
use balance_tests::program;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::answer::{Answer, Answers, calls};
use crate::books::Books;
use crate::questions::{self, Question};
use crate::replay::Replay;
use crate::score::{Grade, Score, score};

/// Its file is also a file of answers, so it can be scored again.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub today: Date,
    pub scores: BTreeMap<String, Score>,
    #[serde(flatten)]
    pub answers: Answers,
}

impl Run {
    /// A question without an answer is wrong.
    pub fn score(books: &Books, answers: Answers) -> Result<Run> {
        let questions = questions::select(&answers.questions)?;
        let mut seen = Vec::new();
        for Answer { question: id, .. } in &answers.answers {
            if seen.contains(&id) || questions.iter().all(|question| question.id != *id) {
                let selection = &answers.questions;
                return Err(format!("{id} is answered twice, or is not among: {selection}.").into());
            }
            seen.push(id);
        }
        let mut run = Run { today: books.facts.today, scores: BTreeMap::new(), answers };
        let mut replay = Replay::open(books)?;
        for question in &questions {
            let events = run.answer(question).map_or(&[][..], |answer| &answer.events);
            let score = score(&mut replay, question, events)?;
            run.scores.insert(question.id.clone(), score);
        }
        Ok(run)
    }

    /// Beside the build, so outside version control.
    pub fn save(&self) -> Result<PathBuf> {
        let folder = program().parent().unwrap_or(".".as_ref()).with_file_name("eval");
        fs::create_dir_all(&folder)?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis();
        let path = folder.join(format!("{}-{now}.json", self.today));
        fs::write(&path, serde_json::to_vec_pretty(self)?)?;
        Ok(path)
    }

    pub fn summary(&self) -> Result<String> {
        let questions = self.questions()?;
        let mut text = String::new();
        for question in questions.iter().filter(|question| !question.held_out) {
            if let Some(fault) = &self.scores[&question.id].fault {
                text += &format!("{} {}\n", question.id, question.ask);
                for call in self.answer(question).into_iter().flat_map(|one| calls(&one.events)) {
                    text += &format!("     {} {}\n", call.tool, call.arguments);
                }
                text += &format!("  => {fault}\n\n");
            }
        }
        let mut groups: BTreeMap<(u8, String), Vec<&Score>> = BTreeMap::new();
        for question in &questions {
            let names = [format!("{:?}", question.kind), question.language.clone(), "All".into()];
            for group in (0..).zip(names) {
                groups.entry(group).or_default().push(&self.scores[&question.id]);
            }
        }
        text +=
            &format!("{}, {}, on {}\n\n", self.answers.model, self.answers.questions, self.today);
        text += "| | Questions | Tool right | Tool and arguments right | Mean calls |\n";
        text += "| --- | --- | --- | --- | --- |\n";
        text.extend(groups.iter().map(|((_, name), scores)| row(name, scores)));
        let is_unanswered = |question: &&Question| self.answer(question).is_none();
        let unanswered =
            questions.iter().filter(is_unanswered).map(|question| question.id.as_str());
        if let ids @ [_, ..] = &Vec::from_iter(unanswered)[..] {
            text += &format!("\nNot answered, and counted as wrong: {}\n", ids.join(","));
        }
        Ok(text)
    }

    fn questions(&self) -> Result<Vec<Question>> {
        let mut questions = questions::select("all")?;
        questions.retain(|question| self.scores.contains_key(&question.id));
        Ok(questions)
    }

    fn answer(&self, question: &Question) -> Option<&Answer> {
        self.answers.answers.iter().find(|answer| answer.question == question.id)
    }
}

fn row(name: &str, scores: &[&Score]) -> String {
    let mean = |sum: usize| (Decimal::from(sum) / Decimal::from(scores.len())).round_dp(1);
    let share = |grade| {
        let count = scores.iter().filter(|score| score.grade >= grade).count();
        format!("{count} ({}%)", mean(100 * count).normalize())
    };
    let calls = mean(scores.iter().map(|score| score.calls).sum());
    let (tool, right) = (share(Grade::RightTool), share(Grade::Right));
    format!("| {name} | {} | {tool} | {right} | {calls:.1} |\n", scores.len())
}

/// A better grade is better, and so are fewer calls for a right answer.
pub fn compare(before: &Run, after: &Run) -> Result<String> {
    let rank = |score: &Score| {
        (score.grade, std::cmp::Reverse(if score.grade == Grade::Right { score.calls } else { 0 }))
    };
    let describe = |score: &Score| format!("{:?} in {} calls", score.grade, score.calls);
    let (mut text, mut common, mut right) = (String::new(), 0, [0, 0]);
    for question in after.questions()? {
        let Some(old) = before.scores.get(&question.id) else { continue };
        let new = &after.scores[&question.id];
        common += 1;
        for (count, score) in right.iter_mut().zip([old, new]) {
            *count += usize::from(score.grade == Grade::Right);
        }
        if rank(old) == rank(new) {
            continue;
        }
        let change = if rank(new) > rank(old) { "better" } else { "worse " };
        text += &format!("{change} {}: {}, now {}\n", question.id, describe(old), describe(new));
        if !question.held_out {
            text += &format!("       {}\n", question.ask);
            text.extend(new.fault.iter().map(|fault| format!("       => {fault}\n")));
        }
    }
    let [was, is] = right;
    Ok(format!("{text}Right, of the {common} questions in both runs: {was} before, {is} after."))
}
