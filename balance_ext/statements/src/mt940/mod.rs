//! SWIFT MT940 statements and MT942 interim reports.

mod narrative;

use jiff::civil::Date;

use crate::date::short_iso;
use crate::number::{Direction, ungrouped};
use crate::section::{Balance, Section};
use crate::text::{describe, present};
use crate::{Context, Problem, Row};

/// A tag with its lines.
struct Field<'a> {
    line: u32,
    tag: &'a str,
    value: String,
}

pub fn is_mt940(head: &str) -> bool {
    let has =
        |tags: &[&str]| head.lines().filter_map(split_tag).any(|(tag, _)| tags.contains(&tag));
    has(&["25", "25P"]) && has(&["60F", "60M", "61"])
}

fn split_tag(line: &str) -> Option<(&str, &str)> {
    let (tag, value) =
        line.trim_start_matches([' ', '\u{1}']).strip_prefix(':')?.split_once(':')?;
    matches!(
        tag.as_bytes(),
        [b'1'..=b'9', b'0'..=b'9'] | [b'1'..=b'9', b'0'..=b'9', b'A'..=b'Z'] | b"NS"
    )
    .then_some((tag, value))
}

fn fields(text: &str) -> impl Iterator<Item = Field<'_>> {
    let mut lines = (1..).zip(text.lines()).peekable();
    std::iter::from_fn(move || {
        let (line, (tag, value)) = lines.find_map(|(line, text)| Some((line, split_tag(text)?)))?;
        let mut value = value.to_owned();
        let goes_on =
            |text: &str| split_tag(text).is_none() && text.trim() != "-" && !text.starts_with("-}");
        while let Some((_, text)) = lines.next_if(|(_, text)| goes_on(text)) {
            value.push('\n');
            value.push_str(text);
        }
        Some(Field { line, tag, value })
    })
}

pub fn read(text: &str, context: &Context) -> Result<Vec<Section>, Problem> {
    let mut sections = vec![Section::default()];
    // The `:86:` text of the last row, while more of it can follow.
    let (mut narrative, mut count): (Option<String>, usize) = (None, 0);
    for (index, Field { line, tag, value }) in fields(text).enumerate() {
        context.step(index);
        let last = sections.len() - 1;
        if let (Some(narrative), "86" | "NS") = (&mut narrative, tag) {
            narrative.extend([value.as_str(), " "]);
            continue;
        }
        describe_last(&mut sections[last], narrative.take());
        let is_used = sections[last].opening.is_some() || !sections[last].rows.is_empty();
        if (is_used && matches!(tag, "20" | "25" | "25P" | "60F" | "60M"))
            || (tag == "61" && sections[last].closing.is_some())
        {
            let Section { account, currency, .. } = &sections[last];
            sections.push(Section {
                account: account.clone(),
                currency: currency.clone(),
                ..Section::default()
            });
            context.count_sections(last)?;
        }
        let last = sections.len() - 1;
        let section = &mut sections[last];
        let first_line = value.trim().lines().next().unwrap_or("").trim();
        match tag {
            "25" | "25P" => section.account = present(first_line),
            "34F" => section.currency = first_line.get(..3).map(String::from),
            "60F" | "60M" | "62F" | "62M" => {
                let (balance, currency) = balance(line, first_line)
                    .ok_or_else(|| Problem::bad_cell(line, first_line, "a balance"))?;
                section.currency = Some(currency.into());
                *(if tag.starts_with("60") {
                    &mut section.opening
                } else {
                    &mut section.closing
                }) = Some(balance);
            }
            "61" => {
                section.rows.push(row(line, value.trim()).ok_or_else(|| {
                    Problem::at_line(
                        line,
                        "the :61: field has no readable date, debit or credit mark and amount",
                    )
                })?);
                narrative = Some(String::new());
                count += 1;
                context.count_rows(count)?;
            }
            _ => {}
        }
    }
    if let Some(section) = sections.last_mut() {
        describe_last(section, narrative);
        if section.opening.is_some() && section.closing.is_none() {
            return Err(Problem::cut_short());
        }
    }
    Ok(sections)
}

fn describe_last(section: &mut Section, narrative: Option<String>) {
    if let (Some(row), Some(narrative)) =
        (section.rows.last_mut(), narrative.filter(|text| !text.trim().is_empty()))
    {
        let (payee, memo) = narrative::split(narrative.trim());
        row.description = describe([payee.as_str(), &memo]);
        row.payee = present(&payee);
    }
}

/// `C250131EUR1234,56`
fn balance(line: u32, text: &str) -> Option<(Balance, &str)> {
    let (direction, rest) = direction(text)?;
    let amount = direction.of(ungrouped(line, rest.get(9..)?).ok()?);
    Some((Balance { amount, date: short_iso(rest), line }, rest.get(6..9)?))
}

/// `RC` reverses a credit, so it is money out.
fn direction(text: &str) -> Option<(Direction, &str)> {
    use Direction::{In, Out};
    let marks = [("RC", Out), ("RD", In), ("EC", In), ("ED", Out), ("C", In), ("D", Out)];
    marks.into_iter().find_map(|(mark, direction)| Some((direction, text.strip_prefix(mark)?)))
}

/// Value date, entry date if any, mark, funds code if any, amount, type, references.
fn row(line: u32, text: &str) -> Option<Row> {
    let (first, supplement) = text.split_once('\n').unwrap_or((text, ""));
    let value_date = clamped(first.get(..6)?)?;
    let rest = first.get(6..)?.trim_start();
    let (date, rest) = match rest
        .split_at_checked(4)
        .filter(|(day, _)| day.bytes().all(|byte| byte.is_ascii_digit()))
    {
        Some((day, rest)) => (entry_date(value_date, day)?, rest),
        None => (value_date, rest),
    };
    let pending = rest.starts_with('E');
    let (direction, rest) = direction(rest)?;
    let rest =
        rest.strip_prefix(|code: char| code.is_ascii_alphabetic()).unwrap_or(rest).trim_start();
    let (amount, rest) = rest.split_at(
        rest.find(|letter| !matches!(letter, '0'..='9' | ',' | '.')).unwrap_or(rest.len()),
    );
    if !rest.trim_start().starts_with(['N', 'F', 'S']) && !rest.is_empty() {
        return None;
    }
    let references = rest.get(4..).unwrap_or("");
    let (customer, bank) = references.split_once("//").unwrap_or((references, ""));
    let given = |reference: &str| present(reference).filter(|reference| reference != "NONREF");
    Some(Row {
        line,
        date,
        amount: direction.of(ungrouped(line, amount).ok()?),
        description: describe([given(customer).unwrap_or_default().as_str(), supplement]),
        payee: None,
        bank_id: given(bank),
        pending,
    })
}

/// Banks that count interest in 30-day months give value dates such as 30 February.
fn clamped(text: &str) -> Option<Date> {
    let last_of_february = || short_iso(&format!("{}01", text.get(..4)?)).map(Date::last_of_month);
    short_iso(text)
        .or_else(|| matches!(text.get(2..), Some("0229" | "0230")).then(last_of_february)?)
}

/// The entry date has no year, and may lie across New Year from the value date.
fn entry_date(value_date: Date, day: &str) -> Option<Date> {
    let years = value_date.year() - 1..=value_date.year() + 1;
    let dates = years.filter_map(|year| clamped(&format!("{:02}{day}", year % 100)));
    dates.min_by_key(|date| (*date - value_date).get_days().abs())
}
