//! The made-up household of `balance demo`: two years up to today, as the tool calls that record it.

use balance_core::{Amount, Date, Month};
use serde_json::{Value, json};

pub const TRIP: &str = "Kyoto";
const MONTHS: i32 = 24;
const CHECKING: &str = "Assets:Checking";
const CARD: &str = "Liabilities:Credit Card";
const DOLLARS: &str = "Assets:Dollar Account";
const BROKER: &str = "Assets:Brokerage";

/// Each month: the name, day, kind, cents and category. They are planned, and also recorded.
const FIXED: [(&str, i32, &str, i32, &str); 5] = [
    ("Landlord", 1, "expense", 145_000, "Rent"),
    ("City Power", 4, "expense", 12_800, "Utilities"),
    ("Transit pass", 6, "expense", 11_600, "Public Transport"),
    ("First salary", 25, "income", 265_000, "Salary"),
    ("Second salary", 28, "income", 190_000, "Salary"),
];

/// Each month, by card: the payee, day, usual cents and category.
const EVERYDAY: [(&str, i32, i32, &str); 5] = [
    ("Corner Market", 2, 31_000, "Groceries"),
    ("Bistro", 9, 16_000, "Restaurants"),
    ("Corner Market", 16, 29_000, "Groceries"),
    ("Outfitter", 19, 14_000, "Clothing"),
    ("Climbing hall", 22, 18_000, "Leisure"),
];

/// Who paid, the yen, what for and the category.
const TRIP_BILLS: [(&str, i32, &str, &str); 4] = [
    ("us", 168_000, "Guest house", "Travel"),
    ("Ann", 56_400, "Rail tickets", "Travel"),
    ("Ben", 31_200, "Dinner by the river", "Restaurants"),
    ("us", 9_600, "Temple tickets", "Leisure"),
];

pub struct Call {
    pub date: Date,
    pub tool: &'static str,
    pub arguments: Value,
}

struct Story {
    first: Month,
    calls: Vec<Call>,
}

/// In order of date.
pub fn calls(today: Date) -> Vec<Call> {
    let mut story = Story { first: Month::of(today).plus(-MONTHS), calls: Vec::new() };
    story.open_accounts();
    story.plan();
    story.set_prices();
    for month in 0..=MONTHS {
        story.live(month);
    }
    story.invest();
    story.travel();
    story.calls.retain(|call| call.date <= today);
    story.calls.sort_by_key(|call| call.date);
    story.calls
}

fn cents(cents: i32) -> Amount {
    Amount::from_units(cents.into(), 2)
}

/// Up to `percent` more or less than `usual`, differently each month but the same on every run.
fn varied(usual: i32, percent: i32, month: i32) -> i32 {
    let swing = (month * month * 37 + month * 61 + usual / 100) % 201 - 100;
    usual + usual * percent * swing / 10_000
}

fn share_price(month: i32) -> Amount {
    cents(varied(4_200 + 45 * month, 6, month))
}

fn fund_price(month: i32) -> Amount {
    cents(varied(9_500 + 70 * month, 3, month))
}

impl Story {
    fn day(&self, month: i32, day: i32) -> Date {
        self.first.plus(month).first_day().plus_days(day - 1)
    }

    fn set_up(&mut self, tool: &'static str, arguments: Value) {
        self.calls.push(Call { date: self.day(0, 1), tool, arguments });
    }

    fn on(&mut self, (month, day): (i32, i32), tool: &'static str, mut arguments: Value) {
        let date = self.day(month, day);
        arguments["date"] = json!(date);
        self.calls.push(Call { date, tool, arguments });
    }

    fn transfer(&mut self, day: (i32, i32), amount: Amount, from: &str, to: &str) {
        let transfer =
            json!({"kind": "transfer", "amount": amount, "account": from, "to_account": to});
        self.on(day, "record_transaction", transfer);
    }

    fn open_accounts(&mut self) {
        let start = self.day(0, 1);
        for account in [
            json!({"account": CHECKING, "opening_balance": "3200.00", "opening_date": start}),
            json!({"account": "Savings", "opening_balance": "11500.00", "opening_date": start}),
            json!({"name": DOLLARS, "kind": "checking", "currency": "USD"}),
            json!({"name": BROKER, "kind": "brokerage"}),
        ] {
            self.set_up("save_account", account);
        }
    }

    fn plan(&mut self) {
        for (name, day, kind, amount, category) in FIXED {
            self.set_up(
                "save_recurring",
                json!({
                    "name": name, "kind": kind, "amount": cents(amount), "account": CHECKING,
                    "category": category, "every": "month", "start": self.day(0, day),
                }),
            );
        }
        self.set_up(
            "save_recurring",
            json!({
                "name": "Home cover", "kind": "expense", "amount": "540.00", "account": CHECKING,
                "category": "Insurance", "every": "year", "start": self.day(2, 15),
            }),
        );
        for (category, amount, rollover) in [
            ("Food", "800", "none"),
            ("Restaurants", "170", "none"),
            ("Clothing", "140", "both"),
            ("Leisure", "190", "surplus"),
        ] {
            let budget = json!({"category": category, "amount": amount, "from_month": self.first, "rollover": rollover});
            self.set_up("set_budget", budget);
        }
    }

    /// On the first of each month.
    fn set_prices(&mut self) {
        let mut prices = Vec::new();
        for month in 0..=MONTHS {
            for (commodity, price, currency) in [
                ("USD", Amount::from_units(varied(9_100, 4, month).into(), 4), "EUR"),
                ("JPY", Amount::from_units(varied(6_100, 5, month).into(), 6), "EUR"),
                ("WORK", share_price(month), "USD"),
                ("WORLD", fund_price(month), "EUR"),
            ] {
                let date = self.day(month, 1);
                prices.push(json!({"date": date, "commodity": commodity, "price": price, "currency": currency}));
            }
        }
        self.set_up("set_prices", json!({"prices": prices}));
    }

    fn live(&mut self, month: i32) {
        let mut record = |payee: &str, day, kind: &str, amount, account: &str, category: &str| {
            self.on((month, day), "record_transaction", json!({
                "kind": kind, "amount": cents(amount), "account": account, "category": category, "payee": payee,
            }));
        };
        for (payee, day, kind, amount, category) in FIXED {
            record(payee, day, kind, amount, CHECKING, category);
        }
        if month % 12 == 2 {
            record("Home cover", 15, "expense", 54_000, CHECKING, "Insurance");
        }
        let mut on_card = 0;
        for (payee, day, usual, category) in EVERYDAY {
            on_card += varied(usual, 30, month);
            record(payee, day, "expense", varied(usual, 30, month), CARD, category);
        }
        self.transfer((month + 1, 3), cents(on_card), CHECKING, CARD);
        if month % 3 == 2 {
            self.transfer((month, 28), cents(300_000), CHECKING, "Savings");
        }
    }

    fn invest(&mut self) {
        self.set_up("save_grant", json!({
            "name": "Employer shares", "symbol": "WORK", "shares": "1600", "start": self.day(0, 1),
            "months": 48, "cliff_months": 12, "every_months": 3,
        }));
        for month in (12..=MONTHS).step_by(3) {
            let shares = if month == 12 { 400 } else { 100 };
            self.on(
                (month, 1),
                "record_trade",
                json!({
                    "kind": "vest", "account": BROKER, "symbol": "WORK", "quantity": shares,
                    "withheld": shares * 2 / 5, "price": share_price(month), "currency": "USD",
                }),
            );
        }
        for month in (1..MONTHS).step_by(3) {
            self.on(
                (month, 1),
                "record_trade",
                json!({
                    "kind": "buy", "account": BROKER, "symbol": "WORLD", "quantity": "15",
                    "price": fund_price(month), "cash_account": CHECKING, "fee": "1.50",
                }),
            );
        }
        self.on(
            (16, 1),
            "record_trade",
            json!({
                "kind": "sell", "account": BROKER, "symbol": "WORK", "quantity": "120",
                "price": share_price(16), "currency": "USD", "cash_account": DOLLARS,
            }),
        );
        self.on(
            (16, 8),
            "record_transaction",
            json!({
                "kind": "transfer", "amount": "4000.00", "account": DOLLARS, "to_account": CHECKING,
                "to_amount": "3612.40", "fee": "6.00",
            }),
        );
    }

    /// A couple and two friends. One friend has paid a part since, in euros.
    fn travel(&mut self) {
        let month = MONTHS - 2;
        for (day, (payer, yen, description, category)) in (10..).zip(TRIP_BILLS) {
            let ours = payer == "us";
            self.on((month, day), "add_shared_expense", json!({
                "description": description, "amount": yen, "currency": "JPY", "category": category,
                "paid_by": payer, "participants": ["us", "Ann", "Ben"], "our_heads": 2, "group": TRIP,
                "account": ours.then_some(CHECKING), "to_amount": ours.then(|| cents(yen * 62 / 100)),
            }));
        }
        self.on(
            (month, 24),
            "record_settlement",
            json!({
                "from": "Ben", "to": "us", "amount": 20_000, "currency": "JPY", "account": CHECKING,
                "to_amount": "123.00", "group": TRIP,
            }),
        );
    }
}
