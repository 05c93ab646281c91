//! `import_statement`.

use balance_core::text::{counted, one_line, quoted};
use balance_core::{Amount, Code, Currency, Date, Error, Result};
use balance_statements::{Format, Mapping};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MOST_SHOWN;
use super::booking::{Booked, Booking, is_zero};
use super::intake::{self, Duplicates, Likely};
use super::opening::{self, Choice, Outcome};
use super::reading::{Check, Earlier, File, earlier_imports, format_name};
use super::row::{BankRow, Brief, Event, ImportId, TransactionId};
use super::rules::Rules;
use crate::documents::{self, DocumentId};
use crate::ledger::{Account, Book};
use crate::pg::{self, Jsonb, sql};
use crate::tool::{Effect, Write};

/// Imports a bank or card statement (CSV, XLSX, OFX, CAMT, MT940, QIF) or bank alerts as the bank
/// gave them. Skips rows it has, links rows to entries already posted, and applies rules. Do not
/// retype a file if a path or an upload will do.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportStatement {
    account: String,
    /// The file's text, unchanged.
    content: Option<String>,
    /// An upload, from list_statements.
    document: Option<DocumentId>,
    mapping: Option<Mapping>,
    /// set: post the suggested opening balance. keep: never move it; ignore older rows.
    opening: Option<Choice>,
    /// `row` numbers of likely_duplicates that are new after all.
    keep_rows: Option<Vec<usize>>,
    #[schemars(skip)]
    filename: Option<String>,
    /// The gateway read `content` from a file, so no model retyped it.
    #[schemars(skip)]
    from_file: Option<bool>,
}

#[derive(Serialize)]
struct Stored {
    id: ImportId,
}

#[derive(Serialize)]
pub struct Imported {
    /// Nothing is stored of a file that brings nothing new.
    #[serde(skip_serializing_if = "Option::is_none")]
    import: Option<Stored>,
    account: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<String>,
    format: Format,
    currency: Currency,
    rows: usize,
    sum: Amount,
    first_date: Option<Date>,
    last_date: Option<Date>,
    new: usize,
    duplicates: usize,
    pending: usize,
    closing_balance: Option<Amount>,
    balance_check: Check,
    #[serde(flatten)]
    fate: Fate,
    #[serde(skip_serializing_if = "Option::is_none")]
    opening: Option<Outcome>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    likely_duplicates: Vec<Likely>,
    first_new_rows: Vec<Brief>,
    #[serde(flatten)]
    booked: Booked,
    mapping: Mapping,
    #[serde(skip)]
    warnings: Vec<&'static str>,
}

/// What becomes of the new rows, besides those that are matched or posted.
#[derive(Default, Serialize)]
struct Fate {
    uncategorized: usize,
    /// Pending rows that new booked ones take the place of.
    #[serde(skip_serializing_if = "is_zero")]
    superseded: usize,
    /// Pending rows of the file that the account has, pending or booked.
    #[serde(skip_serializing_if = "is_zero")]
    pending_known: usize,
    #[serde(skip_serializing_if = "is_zero")]
    ignored: usize,
    #[serde(skip_serializing_if = "is_zero")]
    in_locked_period: usize,
}

impl Effect for Imported {
    fn summary(&self) -> String {
        let Imported { account, sum, currency, booked, fate, .. } = self;
        let days = self.first_date.zip(self.last_date);
        let file = days
            .map(|(first, last)| format!(" ({first} to {last}, the file's sum {sum} {currency})"));
        let counts = [
            (self.duplicates + fate.pending_known, "already there"),
            (self.pending, "pending"),
            (fate.superseded, "in place of pending ones"),
            (booked.matched, "linked to what is already recorded"),
            (booked.posted, "posted"),
            (fate.uncategorized, "to categorize"),
            (fate.in_locked_period, "in the locked period"),
        ];
        let counts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("; {count} {what}"));
        let opening = self.opening.iter().filter(|opening| opening.action != "suggested");
        let more =
            opening.map(|opening| opening.message.as_str()).chain(self.warnings.iter().copied());
        format!(
            "Import {} into {account}{}{}.{}",
            counted(self.new, "new row", "new rows"),
            file.unwrap_or_default(),
            counts.collect::<String>(),
            more.flat_map(|sentence| [" ", sentence]).collect::<String>()
        )
    }
}

impl Write for ImportStatement {
    const NAME: &str = "import_statement";
    const UNDO: &str = "It can be undone with undo_import.";
    type Effect = Imported;

    fn apply(mut self, book: &Book) -> Result<Imported> {
        let account = book.money_account(&self.account)?;
        if account.archived {
            let message = format!("{} is archived.", account.name);
            return Err(Code::AccountArchived
                .error(message, "Bring it back: save_account with archived false."));
        }
        let earlier = earlier_imports(book, &account);
        let mut file = self.read(book, &account, &earlier)?;
        let (rows, currency) = (file.booked.len(), book.currency_of(&account)?);
        let sum = currency.zero() + file.booked.iter().map(|row| row.amount).sum();
        let (first_date, last_date) =
            (file.booked.first().map(|row| row.date), file.booked.last().map(|row| row.date));
        let Duplicates { known, likely_count, likely } = intake::drop_duplicates(
            &mut file,
            account.id,
            &earlier,
            self.keep_rows.as_deref().unwrap_or_default(),
        )?;
        let mut fate =
            Fate { pending_known: intake::drop_repeats(&mut file, account.id), ..Fate::default() };
        let warnings = warnings(book, &account, &mut file, &earlier, likely_count);

        let id = ImportId(pg::next_id(c"bank_import_id_seq"));
        let opening = opening::settle(book, &account, id, &file, first_date, self.opening)?;
        let is_news = !(file.booked.is_empty() && file.pending.is_empty())
            || opening.as_ref().is_some_and(|opening| opening.action == "set")
            || file.period.is_some() && earlier.iter().all(|import| import.period != file.period);
        if is_news {
            self.store(book, &account, id, &file, rows, known);
        }
        let (new, mut pending) = (file.booked.len(), std::mem::take(&mut file.pending));
        let first_new_rows =
            file.booked.iter().chain(&pending).take(MOST_SHOWN).map(BankRow::brief).collect();
        for row in file.booked.iter_mut().chain(&mut pending) {
            row.import = id;
            book.witness(&(row.date.number(), row.amount, &row.description));
        }
        let mut booking = Booking::new(book)?;
        booking.log.add(&mut pending);
        let late = booking.drop_late(account.id, &pending);
        fate.pending_known += late;
        fate.book(
            &mut booking,
            &account,
            file.booked,
            opening.as_ref().and_then(|opening| opening.ignore_before),
        )?;
        if fate.in_locked_period > 0 {
            let day = book.first_open_day();
            file.notes.push(format!("Rows in the locked period keep their bank date and are booked on {day}, the first open day."));
        }
        Ok(Imported {
            import: is_news.then_some(Stored { id }),
            account: account.name.clone(),
            filename: self.filename,
            format: file.format,
            currency,
            rows,
            sum,
            first_date,
            last_date,
            new,
            duplicates: rows - new,
            pending: pending.len() - late,
            closing_balance: file.closing_balance,
            balance_check: file.check,
            fate,
            opening,
            notes: file.notes,
            likely_duplicates: likely,
            first_new_rows,
            booked: booking.finish()?,
            mapping: file.mapping,
            warnings,
        })
    }
}

impl Fate {
    /// Stores the new booked rows; then come pending rows' categories, entries, and last the rules.
    fn book(
        &mut self,
        booking: &mut Booking,
        account: &Account,
        mut rows: Vec<BankRow>,
        ignore_before: Option<Date>,
    ) -> Result<()> {
        let book = booking.book;
        booking.log.add(&mut rows);
        for row in rows.extract_if(.., |row| {
            row.amount.is_zero() || ignore_before.is_some_and(|day| row.date < day)
        }) {
            booking.log.record(&row, Event::Ignored, None, None);
            self.ignored += 1;
        }
        self.in_locked_period = rows.iter().filter(|row| row.date < book.first_open_day()).count();
        self.superseded = booking.supersede(account.id, &rows)?;
        rows.retain(|row| !booking.log.has_settled(row));
        booking.match_imported(&rows.iter().collect::<Vec<_>>())?;
        rows.retain(|row| !booking.log.has_settled(row));
        let waiting = rows.len();
        let assigned = Rules::load(book)?.assign(book, rows)?;
        self.uncategorized = waiting - assigned.len();
        booking.categorize(assigned)
    }
}

impl ImportStatement {
    fn read(&mut self, book: &Book, account: &Account, earlier: &[Earlier]) -> Result<File> {
        let (text, typed) = match (self.content.take(), self.document) {
            (Some(content), None) => (content, self.from_file != Some(true)),
            (None, Some(document)) => {
                let (filename, text) = documents::statement_text(book, document)?;
                documents::mark_imported(book, document);
                self.filename = Some(filename);
                (text, false)
            }
            _ => {
                return Err(Error::invalid(
                    "Give either `content` or `document`.",
                    "list_statements shows the uploads that wait.",
                ));
            }
        };
        self.filename = self.filename.as_deref().map(|name| one_line(name, 200));
        let mut file = File::read(
            book,
            account,
            &text,
            &self.mapping.take().unwrap_or_default(),
            earlier,
            typed,
        )?;
        file.booked.sort_by_key(|row| row.date);
        Ok(file)
    }

    fn store(
        &self,
        book: &Book,
        account: &Account,
        id: ImportId,
        file: &File,
        rows: usize,
        mut repeats: Vec<TransactionId>,
    ) {
        let added = file.booked.len() + file.pending.len();
        // A file that adds nothing must not keep the rows alive when their own import is undone.
        repeats.retain(|_| added > 0);
        let (from, to) = file.period.map(|period| (period.from, period.to)).unzip();
        sql(
            "INSERT INTO balance.bank_import VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
            &[
                &book.id, &id, &account.id, &self.filename, &format_name(file.format), &Jsonb::of(&file.mapping), &file.bank_account,
                &from, &to, &(rows as i64), &(added as i64), &file.opening_balance, &file.closing_balance, &file.closing_date,
                &file.check, &repeats,
            ],
        )
        .run();
        book.touch("imports", id);
    }
}

/// What the person must hear before approving. The file's notes get the details.
fn warnings(
    book: &Book,
    account: &Account,
    file: &mut File,
    earlier: &[Earlier],
    likely: usize,
) -> Vec<&'static str> {
    let mut warnings = vec![];
    warnings.extend(match file.check {
        Check::Passed => Some("The file's balances add up."),
        Check::Mismatch => Some("The file's balances DO NOT add up."),
        Check::Unverified => Some("The figures are unverified."),
        Check::NoBalances => None,
    });
    if likely > 0 {
        warnings.push("Some rows are skipped as likely duplicates.");
        file.notes.push(format!(
            "Skipped as likely duplicates: {likely}. They have the amounts of known rows but another text, id or day, as in a second format of one statement. `keep_rows` imports any that are new."
        ));
    }
    if let Some(number) = &file.bank_account
        && earlier.iter().all(|import| import.bank_account.as_ref() != Some(number))
    {
        let elsewhere = "SELECT a.name FROM balance.bank_imports i JOIN balance.account a ON (a.book_id, a.id) = (i.book_id, i.account_id)
                         WHERE i.book_id = $1 AND bank_account = $2 AND NOT undone ORDER BY i.id DESC LIMIT 1";
        let mut same_format =
            earlier.iter().rev().filter(|import| import.format == format_name(file.format));
        let note = match (
            sql(elsewhere, &[&book.id, number]).optional::<String>(),
            same_format.find_map(|import| import.bank_account.as_ref()),
        ) {
            (Some(other), _) => {
                Some(format!("Files for {} went into {other} before.", quoted(number)))
            }
            (None, Some(usual)) => Some(format!(
                "The file is for {}, but earlier ones of {} were for {}.",
                quoted(number),
                account.name,
                quoted(usual)
            )),
            (None, None) => None,
        };
        warnings.extend(note.as_ref().map(|_| "This may be the WRONG ACCOUNT."));
        file.notes.extend(note);
    }
    warnings
}
