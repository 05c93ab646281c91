//! Chooses the columns of dates, text, status and account.

use super::choices::Choices;
use super::grid::Record;
use super::names;
use super::profile::{Profile, Profiles};
use super::values::{self, Status};
use crate::Problem;
use crate::currency::Currency;
use crate::number::Direction;
use crate::text::{describe, present};

pub struct Columns<'a> {
    pub date: usize,
    pub other_dates: Vec<usize>,
    /// Where the other party is named when money goes out, and when it comes in.
    pub recipients: Vec<usize>,
    pub senders: Vec<usize>,
    pub description: Vec<usize>,
    pub kinds: Vec<usize>,
    pub id: Option<usize>,
    pub account: Option<usize>,
    /// A column, a value and what it means.
    statuses: Vec<(usize, &'a str, Status)>,
    /// The columns that can say why a row has no date.
    status_columns: Vec<usize>,
    /// Cells from here on are the rest of a last column of text that lacks its quotes.
    overflow: usize,
}

impl<'a> Columns<'a> {
    pub fn choose(
        profiles: &Profiles<'a>,
        given: &Choices,
        remembered: &Choices,
    ) -> Result<Self, Problem> {
        let mut dates = profiles.all(|column| column.holds_dates());
        dates.sort_by_key(|index| date_rank(&profiles.columns[*index], profiles.rows.len()));
        let named = profiles.all(|column| column.is(&names::DATE));
        let date =
            given.date.or(remembered.date).flatten().or(dates.first().or(named.first()).copied());
        let date = date.ok_or_else(Problem::no_transactions)?;
        // A sort code looks like a date.
        dates.retain(|index| *index != date && !profiles.columns[*index].is(&names::OTHER_FIGURE));

        // Names decide wherever they can, so that two downloads describe a row alike.
        let is_text = |column: &Profile| {
            !column.holds_dates()
                && (!column.looks_like_money() || !column.is(&names::AMOUNT))
                && column.index != date
        };
        let is_party = |column: &Profile, words| {
            is_text(column)
                && !column.is(&names::NOT_A_NAME)
                && (column.is(words) || column.is(&names::PARTY))
        };
        let (recipients, senders) = match given.payee {
            Some(payee) => (Vec::from_iter(payee), Vec::from_iter(payee)),
            None => {
                let recipients = profiles.all(|column| is_party(column, &names::RECIPIENT));
                let senders = profiles.all(|column| is_party(column, &names::SENDER));
                (recipients.clone(), if senders.is_empty() { recipients } else { senders })
            }
        };
        let is_payee = |column: &Profile| {
            recipients.contains(&column.index) || senders.contains(&column.index)
        };
        let statuses = statuses(profiles);
        let description =
            given.description.clone().or(remembered.description.clone()).unwrap_or_else(|| {
                let mut named = profiles.all(|column| {
                    is_text(column)
                        && column.is(&names::DESCRIPTION)
                        && !column.is(&names::AMOUNT)
                        && !is_payee(column)
                });
                if named.len() > 1 {
                    named.retain(|column| !holds_codes(&profiles.columns[*column]));
                }
                if !named.is_empty() || !recipients.is_empty() {
                    return named;
                }
                let is_status =
                    |column: &Profile| statuses.iter().any(|(index, ..)| *index == column.index);
                profiles.all(|column| {
                    column.holds_words()
                        && !holds_codes(column)
                        && !is_status(column)
                        && !column.is(&names::ACCOUNT)
                        && !column.is(&names::ID)
                })
            });
        let first_text =
            description.iter().chain(&recipients).chain(&senders).min().copied().unwrap_or(0);
        let is_account = |column: &Profile| {
            let is_named = column.is(&names::OWN_ACCOUNT)
                || (column.is(&names::ACCOUNT) && column.index < first_text);
            is_named && column.filled == profiles.rows.len() && column.distinct.is_some()
        };
        let last_named = profiles.all(|column| !column.title.is_empty()).last().copied();
        Ok(Self {
            date,
            other_dates: dates,
            status_columns: profiles
                .all(|column| column.is(&names::STATUS) || column.index == date),
            overflow: last_named
                .filter(|last| description.contains(last))
                .map_or(usize::MAX, |last| last + 1),
            kinds: profiles.all(|column| column.holds_words() && column.is(&names::KIND)),
            id: profiles.all(|column| column.is(&names::ID)).first().copied(),
            account: profiles.all(is_account).first().copied(),
            recipients,
            senders,
            description,
            statuses,
        })
    }

    pub fn status(&self, record: Record, has_date: bool) -> Option<Status> {
        let unseen = self
            .status_columns
            .iter()
            .filter(|_| !has_date)
            .filter_map(|column| values::status(record.cell(*column)));
        self.statuses
            .iter()
            .filter(|(column, value, _)| record.cell(*column) == *value)
            .map(|(.., status)| *status)
            .chain(unseen)
            .max()
    }

    /// The payee and the description. `more` are the lines that continue the row.
    pub fn text(
        &self,
        record: Record,
        more: &[Record],
        direction: Direction,
    ) -> (Option<String>, String) {
        let parties = if direction == Direction::Out { &self.recipients } else { &self.senders };
        let payee = parties
            .iter()
            .map(|column| record.cell(*column))
            .find(|cell| cell.contains(char::is_alphabetic))
            .unwrap_or("");
        let memos = std::iter::once(&record)
            .chain(more)
            .flat_map(|record| self.description.iter().map(|column| record.cell(*column)));
        let mut description = describe(
            std::iter::once(payee).chain(memos).chain(
                (self.overflow..record.length())
                    .map(|column| record.cell(column))
                    .filter(|cell| cell.len() > 2),
            ),
        );
        if description.is_empty() {
            description = describe(
                self.kinds
                    .iter()
                    .chain(&self.recipients)
                    .chain(&self.senders)
                    .map(|column| record.cell(*column)),
            );
        }
        (present(payee), description)
    }
}

/// Lowest first: the booking date is the one that balances follow.
fn date_rank(column: &Profile, rows: usize) -> (bool, u8, bool) {
    let rank = match () {
        _ if column.is(&names::OTHER_DATE) => 5,
        _ if column.is(&names::BOOKING_DATE) => 0,
        _ if column.is(&names::VALUE_DATE) => 3,
        _ if column.is(&names::DATE) => 1,
        // Ids and account numbers can look like 20250131.
        _ if column.can_hold_numbers() => 4,
        _ => 2,
    };
    (column.filled * 2 < rows && rank > 0, rank, column.can_hold_numbers())
}

/// Flags, currencies and the like.
fn holds_codes(column: &Profile) -> bool {
    column.distinct.as_ref().is_some_and(|values| {
        let codes = values.iter().filter(|value| {
            value.len() == 1
                || values::direction_word(value).is_some()
                || Currency::parse(value).is_some()
        });
        !values.is_empty()
            && codes.count() * 2 >= values.len()
            && values.iter().all(|value| !value.contains(' '))
    })
}

fn statuses<'a>(profiles: &Profiles<'a>) -> Vec<(usize, &'a str, Status)> {
    let mut statuses = Vec::new();
    for column in &profiles.columns {
        let distinct = column.distinct.as_deref().unwrap_or_default();
        let is_yes =
            |value: &str| ["true", "yes", "y", "1"].contains(&value.to_lowercase().as_str());
        let asks_pending = values::status(column.title) == Some(Status::Pending);
        let status = |value: &str| {
            if asks_pending && is_yes(value) {
                Some(Status::Pending)
            } else {
                values::status(value)
            }
        };
        let known: Vec<_> = distinct
            .iter()
            .filter_map(|value| Some((column.index, *value, status(value)?)))
            .collect();
        let speaks_for_itself = known.len() == distinct.len()
            && distinct.iter().all(|value| !value.contains(' '))
            && !column.is(&names::DESCRIPTION)
            && !column.is(&names::KIND);
        let is_status = column.is(&names::STATUS) || speaks_for_itself;
        let is_pending_kind =
            |value: &str| column.is(&names::KIND) && value.eq_ignore_ascii_case("pending");
        statuses
            .extend(known.into_iter().filter(|(_, value, _)| is_status || is_pending_kind(value)));
    }
    statuses
}
