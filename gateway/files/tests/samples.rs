//! Public sample statements against their manifests, read from the folder in `BALANCE_STATEMENTS`.

use std::path::{Path, PathBuf};

use balance_statements::{BalanceCheck, Context, Format, Mapping, ProblemKind, Statement, read};
use rust_decimal::Decimal;
use serde::Deserialize;

#[derive(Deserialize)]
struct Answer {
    file: String,
    currency: Option<String>,
    count: usize,
    sum: Decimal,
    first_date: Option<String>,
    last_date: Option<String>,
    closing_balance: Option<Decimal>,
    ambiguous: Option<String>,
    note: String,
}

#[test]
fn every_sample_gives_its_answer_or_asks_about_its_ambiguity() {
    let Some(folder) = std::env::var_os("BALANCE_STATEMENTS").map(PathBuf::from) else {
        eprintln!("skipped: BALANCE_STATEMENTS is not set");
        return;
    };
    let mut faults = Vec::new();
    for folder in [folder.clone(), folder.join("traps")] {
        let answers: Vec<Answer> =
            serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
        assert!(!answers.is_empty());
        for answer in answers {
            // A file must not depend on the type of account that it is given.
            for is_liability in [answer.file.contains("card"), false] {
                faults.extend(
                    check(&folder, &answer, is_liability)
                        .err()
                        .map(|fault| format!("{}: {fault}", answer.file)),
                );
            }
        }
    }
    faults.dedup();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check(folder: &Path, answer: &Answer, is_liability: bool) -> Result<(), String> {
    let text = balance_files::to_text(&std::fs::read(folder.join(&answer.file)).unwrap())
        .map_err(|problem| problem.message)?;
    let currency = answer.currency.as_deref().unwrap_or(if answer.file.contains("au_") {
        "AUD"
    } else {
        "USD"
    });
    let context = Context {
        currency,
        places: if currency == "JPY" { 0 } else { 2 },
        is_liability,
        today: jiff::civil::date(2026, 6, 1),
        mapping: &Mapping::default(),
        remembered: None,
        keep_going: &|| {},
    };
    let statement = match (read(&text, &context), &answer.ambiguous) {
        (Ok(statement), _) => statement,
        (Err(problem), Some(cause)) if problem.kind == ProblemKind::Ambiguous => {
            let is_named = ["accounts", "sign", "thousands"]
                .iter()
                .any(|word| cause.contains(word) && problem.message.contains(word));
            return if is_named { Ok(()) } else { Err(problem.message) };
        }
        (Err(problem), _) => return Err(problem.message),
    };
    compare(&statement, answer)?;
    let again = read(&text, &Context { mapping: &statement.mapping, ..context });
    let remembering = read(&text, &Context { remembered: Some(&statement.mapping), ..context });
    if again.as_ref() != Ok(&statement) || remembering.as_ref() != Ok(&statement) {
        return Err("its own mapping gives another result".into());
    }
    Ok(())
}

fn compare(statement: &Statement, answer: &Answer) -> Result<(), String> {
    let rows: Vec<_> = statement
        .rows
        .iter()
        .filter(|row| row.pending == (statement.format == Format::Alert))
        .collect();
    let found = (
        rows.len(),
        rows.iter().map(|row| row.amount).sum::<Decimal>(),
        rows.first().map(|row| row.date.to_string()),
        rows.last().map(|row| row.date.to_string()),
        answer.closing_balance.and(statement.closing_balance),
    );
    let expected = (
        answer.count,
        answer.sum,
        answer.first_date.clone(),
        answer.last_date.clone(),
        answer.closing_balance,
    );
    if found != expected {
        return Err(format!("found {found:?}, expected {expected:?}"));
    }
    let fits = match statement.check {
        BalanceCheck::Mismatch { .. } => answer.note.contains("DO NOT reconcile"),
        BalanceCheck::Passed => {
            !answer.note.contains("DO NOT reconcile") && !answer.note.contains("nothing to check")
        }
        BalanceCheck::NoBalances => !answer.note.contains("reconcile"),
    };
    if fits { Ok(()) } else { Err(format!("{:?}", statement.check)) }
}
