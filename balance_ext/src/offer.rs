//! The household tools that an assistant is not told of, because its business books do not use
//! them. This is no permission: a tool that is not offered still works.

use std::rc::Rc;

use balance_core::Result;

use crate::access::{Chart, Credential, Kind, Right, Standing, identity};
use crate::ledger::Book;
use crate::pg::sql;
use crate::tool::{Read, Write};
use crate::{investments, planning, prices, sharing};

/// In the order of `uses`.
const FEATURES: [&[&str]; 6] = [
    &[planning::SetBudget::NAME, planning::BudgetStatus::NAME, planning::SpendingByCategory::NAME],
    &[
        planning::SaveRecurring::NAME,
        planning::RemoveRecurring::NAME,
        planning::ListRecurring::NAME,
        planning::Forecast::NAME,
        planning::MonthlyOverview::NAME,
    ],
    &[
        sharing::AddSharedExpense::NAME,
        sharing::RecordSettlement::NAME,
        sharing::RemoveShared::NAME,
        sharing::SharedBalances::NAME,
    ],
    &[prices::SetPrices::NAME, prices::NetWorth::NAME],
    &[investments::RecordTrade::NAME, investments::ListHoldings::NAME],
    &[investments::SaveGrant::NAME, investments::UpcomingVesting::NAME],
];

/// A key's own list of tools is a choice already. Books that the key may not read count for nothing.
pub fn unused_tools(caller: &Rc<Credential>) -> Result<Vec<&'static str>> {
    if caller.kind != Kind::Assistant || caller.tools.is_some() {
        return Ok(Vec::new());
    }
    let mut books = Standing::all(caller);
    books.retain(|standing| standing.permit(caller, Right::Read).is_ok());
    if books.is_empty() || books.iter().any(|standing| standing.book.chart != Chart::Business) {
        return Ok(Vec::new());
    }
    let mut features = FEATURES;
    for Standing { book, .. } in books {
        let open = || Book::open(book.id, Right::Read).map(|book| uses(&book));
        let used = identity::acting(caller, Some(book.id), open)?;
        features.iter_mut().zip(used).filter(|(_, used)| *used).for_each(|(tools, _)| *tools = &[]);
    }
    Ok(features.concat())
}

fn uses(book: &Book) -> [bool; 6] {
    let (budgets, recurring, sharing, foreign, trades, grants): (_, _, _, bool, bool, bool) = sql(
        "SELECT EXISTS (SELECT FROM balance.budget WHERE book_id = $1),
             EXISTS (SELECT FROM balance.recurring WHERE book_id = $1),
             EXISTS (SELECT FROM balance.shared_record WHERE book_id = $1),
             EXISTS (SELECT FROM balance.price WHERE book_id = $1) OR (
                 SELECT min(currency) <> $2 OR max(currency) <> $2 FROM balance.account
                 WHERE book_id = $1 AND type IN ('asset', 'liability', 'equity')) IS TRUE,
             EXISTS (SELECT FROM balance.security WHERE book_id = $1),
             EXISTS (SELECT FROM balance.share_grant WHERE book_id = $1)",
        &[&book.id, &book.currency.code],
    )
    .one();
    // A grant's vests are recorded as trades, and both are valued by prices.
    let trades = trades || grants;
    [budgets, recurring, sharing, foreign || trades || book.has_other_currencies(), trades, grants]
}
