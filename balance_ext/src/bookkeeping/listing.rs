//! `list_accounts`.

use balance_core::text::fold;
use balance_core::{Date, Period, Result};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::attention::{OpenWork, unbooked};
use crate::ledger::register::Sums;
use crate::ledger::{Account, AccountType, Book};
use crate::page::{Limit, read_cursor};
use crate::pg::sql;
use crate::tool::Read;

/// A whole chart of accounts is one answer.
const USUAL_ACCOUNTS: u32 = 200;

/// Balances of accounts: how much is in an account, or owed on a card or loan (debt is positive).
/// Each is its own, without subaccounts, in its own currency. For totals use balance_sheet.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListAccounts {
    r#type: Option<AccountType>,
    /// Default today.
    as_of: Option<Date>,
    /// Part of the name.
    text: Option<String>,
    /// Default: only for a past as_of.
    include_archived: Option<bool>,
    limit: Option<u32>,
    cursor: Option<String>,
}

#[derive(Serialize)]
pub struct Accounts {
    as_of: Date,
    total: i64,
    accounts: Vec<Listed>,
    next_cursor: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_included: Vec<OpenWork>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    account: Account,
    balances: Sums,
}

macro_rules! matching {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " FROM balance.account WHERE book_id = $1 AND ($2 IS NULL OR type = $2)
              AND ($3 IS NULL OR strpos(folded_name, $3) > 0) AND ($4 OR NOT archived) ",
            $after
        )
    };
}

impl Read for ListAccounts {
    const NAME: &str = "list_accounts";
    const PAGED: &[&str] = &["accounts"];
    type Answer = Accounts;

    fn read(self, book: &Book) -> Result<Accounts> {
        let (limit, as_of) =
            (Limit::with_default(self.limit, USUAL_ACCOUNTS)?, self.as_of.unwrap_or(book.today));
        let after = read_cursor::<String, String>(self.cursor.as_deref())?
            .map(|(_, name)| name)
            .unwrap_or_default();
        // An account that is archived now may have held money then.
        let archived = self.include_archived.unwrap_or(as_of < book.today);
        let text = self.text.as_deref().map(fold);
        let values: [&dyn crate::pg::ToSql; 6] =
            [&book.id, &self.r#type, &text, &archived, &after, &limit.fetch()];
        let page: Vec<Account> = sql(
            matching!("SELECT *", "AND folded_name > $5 ORDER BY folded_name LIMIT $6"),
            &values,
        )
        .all();

        let ids: Vec<_> = page.iter().map(|account| account.id).collect();
        let mut balances: HashMap<_, Sums> = HashMap::default();
        for balance in book
            .balances_of(&ids, Period::through(as_of))
            .into_iter()
            .filter(|balance| !balance.amount.is_zero())
        {
            balances.entry(balance.account).or_default().insert(balance.currency, balance.amount);
        }
        let list = |account: Account| {
            let mut balances = balances.remove(&account.id).unwrap_or_default();
            balances.values_mut().for_each(|amount| *amount = account.r#type.natural(*amount));
            if balances.is_empty() {
                let currency = book.currency_of(&account)?;
                balances.insert(currency.code, currency.zero());
            }
            Ok(Listed { account, balances })
        };
        let mut accounts = page.into_iter().map(list).collect::<Result<Vec<_>>>()?;
        let next_cursor =
            limit.cut(&mut accounts).map(|last| format!("after/{}", fold(&last.account.name)));
        Ok(Accounts {
            as_of,
            total: sql(matching!("SELECT count(*)", ""), &values).one(),
            accounts,
            next_cursor,
            not_included: unbooked(book, Period::through(as_of))?,
        })
    }
}
