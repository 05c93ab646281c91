//! `import_statement`.

use balance_core::text::one_line;
use balance_core::{Code, Date, Error, Result};
use balance_statements::Mapping;
use schemars::JsonSchema;
use serde::Deserialize;

use super::MOST_SHOWN;
use super::booking::Booking;
use super::imported::{Fate, Imported, Stored, warnings};
use super::intake::{self, Duplicates};
use super::opening::{self, Choice};
use super::reading::{Earlier, File, earlier_imports, format_name, undone_imports};
use super::row::{BankRow, Event, ImportId, TransactionId};
use super::rules::Rules;
use crate::documents::{self, DocumentId};
use crate::ledger::{Account, Book};
use crate::pg::{self, Jsonb, sql};
use crate::tool::Write;

/// Imports a bank or card statement (CSV, XLSX, OFX, CAMT, MT940, QIF) or bank alerts as the bank
/// gave them. Skips rows it has, links rows to entries already posted, and applies rules. Do not
/// retype a file if a path or an upload will do.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportStatement {
    /// The bank account or card that it is for.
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
            &undone_imports(book, &account),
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
        let rules = Rules::load(book)?;
        self.superseded = booking.supersede(account.id, &rows, &rules)?;
        rows.retain(|row| !booking.log.has_settled(row));
        let ruled = |row: BankRow| {
            let parts = rules.parts_for(book, &row)?;
            Ok((row, parts))
        };
        let mut rows = rows.into_iter().map(ruled).collect::<Result<Vec<_>>>()?;
        booking.match_imported(&rows)?;
        rows.retain(|(row, _)| !booking.log.has_settled(row));
        let waiting = rows.len();
        let assigned: Vec<_> =
            rows.into_iter().filter_map(|(row, parts)| Some((row, parts?))).collect();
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
