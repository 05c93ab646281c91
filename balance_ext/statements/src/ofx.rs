//! OFX and QFX, in SGML (version 1) and XML (version 2).

use rust_decimal::Decimal;

use crate::date::leading_iso as date;
use crate::labels::{Label, label};
use crate::markup::{Token, Tokens};
use crate::number::{Direction, negate, ungrouped};
use crate::section::{Balance, Section};
use crate::text::{describe, present};
use crate::{Context, Problem, Row, Sign};

/// The elements that are read. Each is unique within a transaction or a statement.
const FIELDS: [&str; 19] = [
    "TRNTYPE",
    "DTPOSTED",
    "DTUSER",
    "DTTRAN",
    "TRNAMT",
    "FITID",
    "NAME",
    "EXTDNAME",
    "MEMO",
    "CHECKNUM",
    "CORRECTACTION",
    "CURSYM",
    "CURRATE",
    "CURDEF",
    "ACCTID",
    "DTSTART",
    "DTEND",
    "BALAMT",
    "DTASOF",
];

/// The values within one aggregate.
#[derive(Default)]
struct Fields {
    line: u32,
    values: [String; FIELDS.len()],
}

impl Fields {
    fn at(line: u32) -> Self {
        Self { line, ..Self::default() }
    }

    fn get(&self, name: &str) -> &str {
        FIELDS.iter().position(|field| *field == name).map_or("", |index| self.values[index].trim())
    }

    fn first(&self, names: &[&str]) -> &str {
        names.iter().map(|name| self.get(name)).find(|value| !value.is_empty()).unwrap_or("")
    }
}

/// One `STMTRS` as far as it has been read.
#[derive(Default)]
struct Open {
    fields: Fields,
    /// The transaction being read, and whether it is pending.
    transaction: Option<(Fields, bool)>,
    section: Section,
    /// What each row's `TRNTYPE` says.
    directions: Vec<Option<Direction>>,
}

pub fn read(text: &str, context: &Context) -> Result<Vec<Section>, Problem> {
    let mut sections = Vec::new();
    let mut statement: Option<Open> = None;
    let (mut field, mut is_ignored, mut count) = (None, false, 0);
    for (index, (line, token)) in Tokens::new(text).enumerate() {
        context.step(index);
        let (name, opens) = match token {
            Token::Open { name, .. } => (name.to_ascii_uppercase(), true),
            Token::Close(name) => (name.to_ascii_uppercase(), false),
            Token::Text(value) => {
                if let (Some(open), Some(field), false) = (&mut statement, field, is_ignored) {
                    let fields =
                        open.transaction.as_mut().map_or(&mut open.fields, |(fields, _)| fields);
                    String::push_str(&mut fields.values[field], &value);
                }
                continue;
            }
        };
        field = FIELDS.iter().position(|field| opens && *field == name);
        match (name.as_str(), &mut statement) {
            ("STMTRS" | "CCSTMTRS" | "INVSTMTRS", _) => {
                if let Some(open) = statement.take() {
                    sections.push(open.finish(context)?);
                }
                statement = opens.then(|| Open { fields: Fields::at(line), ..Open::default() });
                is_ignored = false;
                context.count_sections(sections.len())?;
            }
            ("STMTTRN" | "STMTTRNP" | "BANKTRANLIST", Some(open)) => {
                open.end_transaction(context)?;
                is_ignored = false;
                if opens && name != "BANKTRANLIST" {
                    open.transaction = Some((Fields::at(line), name == "STMTTRNP"));
                    count += 1;
                    context.count_rows(count)?;
                }
            }
            ("STMTTRN", None) => {
                return Err(Problem::at_line(line, "a transaction stands outside any statement"));
            }
            ("INVTRAN", _) => return Err(Problem::securities(line)),
            // These repeat the names of fields that are read elsewhere.
            ("AVAILBAL" | "BALLIST" | "ORIGCURRENCY" | "BANKACCTTO" | "CCACCTTO", _) => {
                is_ignored = opens
            }
            ("LEDGERBAL", Some(open)) if opens => (open.fields.line, is_ignored) = (line, false),
            _ => {}
        }
    }
    if statement.is_some() {
        return Err(Problem::cut_short());
    }
    if sections.is_empty() {
        return Err(Problem::no_transactions());
    }
    Ok(sections)
}

impl Open {
    fn end_transaction(&mut self, context: &Context) -> Result<(), Problem> {
        let Some((fields, pending)) = self.transaction.take() else {
            return Ok(());
        };
        let line = fields.line;
        if fields.get("CORRECTACTION").eq_ignore_ascii_case("DELETE") {
            self.section
                .skipped
                .push(format!("line {line}: the bank withdraws an earlier transaction"));
            return Ok(());
        }
        let payee = fields.first(&["EXTDNAME", "NAME"]);
        let mut description = describe([payee, fields.get("MEMO")]);
        // Brazilian banks list balances among the transactions.
        if description.to_lowercase().starts_with("saldo")
            && matches!(label(&description), Some(Label::Opening | Label::Closing | Label::Balance))
        {
            self.section.skipped.push(format!("line {line}: a balance"));
            return Ok(());
        }
        let written = fields.first(&["DTPOSTED", "DTTRAN", "DTUSER"]);
        let amount = ungrouped(line, fields.get("TRNAMT"))?;
        // Under CURRENCY, unlike ORIGCURRENCY, the amount has not been converted.
        let (currency, own) = (fields.get("CURSYM"), self.fields.get("CURDEF"));
        if own.is_empty() {
            self.section.currency = self.section.currency.take().or(present(currency));
        } else if !currency.is_empty()
            && !currency.eq_ignore_ascii_case(own)
            && ungrouped(line, fields.get("CURRATE")) != Ok(Decimal::ONE)
        {
            let problem = Problem::wrong_currency(currency, context.currency);
            return Err(Problem {
                message: format!(
                    "Line {line}: the amount is in another currency than its statement."
                ),
                hint: "Download the statement as CSV, which gives the converted amount.".into(),
                ..problem
            });
        }
        let kind = fields.get("TRNTYPE").to_ascii_uppercase();
        if description.is_empty() {
            description = describe([kind.as_str(), fields.get("CHECKNUM")]);
        }
        self.directions.push(match kind.as_str() {
            "CREDIT" | "DEP" | "DIRECTDEP" | "DIV" => Some(Direction::In),
            "DEBIT" | "CHECK" | "DIRECTDEBIT" => Some(Direction::Out),
            _ => None,
        });
        self.section.rows.push(Row {
            line,
            date: date(written).ok_or_else(|| Problem::bad_cell(line, written, "a date"))?,
            amount,
            description,
            payee: present(payee),
            bank_id: present(fields.get("FITID")),
            pending: pending || kind == "HOLD",
        });
        Ok(())
    }

    fn finish(mut self, context: &Context) -> Result<Section, Problem> {
        self.end_transaction(context)?;
        let Self { fields, mut section, directions, .. } = self;
        section.account = present(fields.get("ACCTID"));
        section.currency = present(fields.get("CURDEF")).or(section.currency);
        section.period = date(fields.get("DTSTART")).zip(date(fields.get("DTEND")));
        if !fields.get("BALAMT").is_empty() {
            let amount = ungrouped(fields.line, fields.get("BALAMT"))?;
            section.closing =
                Some(Balance { amount, date: date(fields.get("DTASOF")), line: fields.line });
        }
        section.mapping.sign = context.mapping.sign;
        correct_signs(&mut section, &directions, context)?;
        Ok(section)
    }
}

/// The standard signs amounts from the customer's side, but some banks leave
/// them unsigned and some card issuers reverse them. Both show as debits that
/// are all positive.
fn correct_signs(
    section: &mut Section,
    directions: &[Option<Direction>],
    context: &Context,
) -> Result<(), Problem> {
    let any = |wanted: Option<Direction>, negative: bool| {
        let mut pairs = section.rows.iter().zip(directions);
        pairs.any(|(row, direction)| {
            *direction == wanted
                && !row.amount.is_zero()
                && row.amount.is_sign_negative() == negative
        })
    };
    let (debit, credit) = (Some(Direction::Out), Some(Direction::In));
    let is_suspect = context.mapping.sign.is_none() && any(debit, false) && !any(debit, true);
    let is_unsigned = is_suspect && section.rows.iter().all(|row| row.amount.is_sign_positive());
    let is_reversed = context.mapping.sign == Some(Sign::MoneyOut)
        || (is_suspect && any(credit, true) && !any(credit, false));
    if is_unsigned && any(None, false) {
        return Err(Problem::ambiguous(
            "The sign of the amounts is unclear: the file's debits are positive, and not every row says whether it is one.",
            "Pass mapping {\"sign\": \"money_out\"} if all rows are money out, or {\"sign\": \"money_in\"} if all are money in. Otherwise download the file as CSV.",
        ));
    }
    for (row, direction) in section.rows.iter_mut().zip(directions) {
        if is_reversed || (is_unsigned && *direction == debit) {
            row.amount = negate(row.amount);
        }
    }
    if let Some(closing) = section.closing.as_mut().filter(|_| is_reversed && context.is_liability)
    {
        closing.amount = Direction::Out.of(closing.amount);
    }
    Ok(())
}
