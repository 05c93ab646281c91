use std::path::Path;
use std::process::Command;

use balance_tests::{Book, Server, assert_has, find};
use serde_json::{Value, json};

const HLEDGER: &str = r#"
2026-01-01 Opening
    assets:bank:checking   $5,000.00
    equity:opening balances

2026-01-05 (77) Bakery | bread  ; fresh
    expenses:food  $4.50
    assets:bank:checking

2026-01-05 (77) Bakery | bread  ; fresh
    expenses:food  $4.50
    assets:bank:checking

2026-01-07 Nothing
    assets:bank:checking  $0 = $4,991.00

2026-01-10 Broker
    assets:broker  10 "BRK.B" @ $150.00
    assets:broker  0.125 BTC @@ $900.00
    expenses:fees  $1.00
    assets:bank:checking

2026-01-12 Exchange
    assets:wallet  €90.00 @@ $100.00
    assets:bank:checking

2026-01-31 Employer
    assets:bank:checking  $1,500.00
    liabilities:loan  $500.00
    revenues:salary
"#;

fn book_in(currency: &str, chart: &str) -> Book<'static> {
    Book::on(Server::shared(), json!({"name": "Books", "currency": currency, "chart": chart}))
}

fn hledger_csv(journal: &Path) -> String {
    let mut command = Command::new("hledger");
    command
        .env("LC_ALL", "C.UTF-8")
        .args(["print", "--ignore-assertions", "-O", "csv", "-f"])
        .arg(journal);
    String::from_utf8(command.output().expect("hledger is installed").stdout).unwrap()
}

fn import(book: &Book, content: &str) -> Value {
    book.apply("import_journal", json!({"content": content}))
}

fn trial_balance(book: &Book) -> Value {
    book.call("trial_balance", json!({"as_of": "2199-01-01"}))["rows"].take()
}

fn entry_count(book: &Book) -> Value {
    book.call("search_entries", json!({}))["total"].take()
}

#[test]
fn hledgers_books_come_in_once() {
    let (book, folder) = (book_in("USD", "empty"), tempfile::tempdir().unwrap());
    let (journal, file) = (folder.path().join("a.journal"), folder.path().join("a.csv"));
    std::fs::write(&journal, HLEDGER).unwrap();
    std::fs::write(&file, hledger_csv(&journal)).unwrap();
    let file = file.to_str().unwrap();

    assert_eq!(book.run(&["import-journal", file]).unwrap()["status"], "preview");
    assert_eq!(entry_count(&book), 0);
    let effect = &book.run(&["import-journal", file, "--yes"]).unwrap()["effect"];
    assert_has(
        effect,
        json!({"entries": 6, "empty": 1, "exchanges": 2, "new_accounts": 9, "duplicates": 0}),
    );
    for (account, r#type, change) in [
        ("assets:bank:checking", "asset", json!({"USD": "3990.00"})),
        ("assets:wallet", "asset", json!({"EUR": "90.00"})),
        ("liabilities:loan", "liability", json!({"USD": "-500.00"})),
        ("revenues:salary", "income", json!({"USD": "2000.00"})),
        ("expenses:food", "expense", json!({"USD": "9.00"})),
    ] {
        find(&effect["accounts"], json!({"account": account, "type": r#type, "change": change}));
        assert_eq!(book.balances(account, "2026-12-31"), change);
    }
    assert_eq!(
        book.balances("assets:broker", "2026-12-31"),
        json!({"BRK.B": "10.00000000", "BTC": "0.12500000"})
    );
    assert_has(
        &book.call("search_entries", json!({"text": "bread"}))["entries"][0],
        json!({"payee": "Bakery", "memo": "bread; fresh", "reference": "77", "kind": "expense"}),
    );

    let again = book.run(&["import-journal", file, "--yes"]).unwrap();
    assert_has(&again["effect"], json!({"entries": 0, "duplicates": 6, "new_accounts": 0}));
    // A third equal purchase, early in the file, renumbers all that follow.
    let third = "2026-01-05 (77) Bakery | bread  ; fresh\n    expenses:food  $4.50\n    assets:bank:checking\n";
    std::fs::write(&journal, format!("{third}{HLEDGER}")).unwrap();
    assert_has(&import(&book, &hledger_csv(&journal)), json!({"entries": 1, "duplicates": 6}));
    book.assert_verifies();
    assert!(book.tools().iter().all(|tool| tool["name"] != "import_journal"));

    let in_euros = book_in("EUR", "empty");
    assert_eq!(in_euros.run(&["import-journal", file]).unwrap_err()["code"], "ambiguous");
    in_euros.run(&["import-journal", file, "--currency", "$=CAD", "--yes"]).unwrap();
    assert_eq!(in_euros.balances("expenses:food", "2026-12-31"), json!({"CAD": "9.00"}));
}

#[test]
fn an_export_comes_back_as_the_same_books() {
    let (book, folder) = (Book::new("business"), tempfile::tempdir().unwrap());
    let spend = |more: Value| {
        let mut arguments = json!({"kind": "expense", "date": "2026-03-05", "amount": "1190", "account": "Checking", "category": "Rent"});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        book.apply("record_transaction", arguments)["entry"]["id"].clone()
    };
    spend(json!({"tax_rate": "19", "payee": "=1+1", "memo": "a;-b, \"c\"\n@d"}));
    spend(json!({"currency": "KWD", "amount": "1.234", "to_amount": "3.70"}));
    book.apply(
        "correct_entry",
        json!({"entry": spend(json!({"payee": "Müller"})), "memo": "March"}),
    );
    let year = json!({"from": "2026-01-01", "to": "2026-12-31"});

    for format in ["csv", "xlsx", "hledger"] {
        let path = folder.path().join(format!("books.{}", format.replace("hledger", "journal")));
        let file = path.to_str().unwrap();
        assert_eq!(
            book.run(&["export", "--format", format, "--output", file]).unwrap()["entries"],
            5
        );
        if format == "hledger" {
            std::fs::write(&path, hledger_csv(&path)).unwrap();
        }
        let copy = Book::new("empty");
        copy.run(&["import-journal", file, "--yes"]).unwrap();
        let without_codes = |book: &Book| {
            let mut rows = trial_balance(book).as_array().unwrap().clone();
            rows.iter_mut().for_each(|row| row["code"] = Value::Null);
            rows.sort_by_key(Value::to_string);
            rows
        };
        assert_eq!(without_codes(&copy), without_codes(&book), "{format}");
        copy.assert_verifies();
        let onto_itself = book.run(&["import-journal", file, "--yes"]).unwrap();
        assert_has(&onto_itself["effect"], json!({"entries": 0, "duplicates": 5}));
        if format != "hledger" {
            assert_eq!(
                copy.call("tax_summary", year.clone()),
                book.call("tax_summary", year.clone())
            );
            let standing = copy.call("search_entries", json!({"kind": "expense"}));
            assert_eq!(standing["total"], 3);
            let memo = &find(&standing["entries"], json!({"payee": "=1+1"}))["memo"];
            assert_eq!(memo.as_str().unwrap().replace('\n', " "), "a;-b, \"c\" @d");
        }
    }
    assert_has(&book.call("read_audit_log", json!({"tool": "export_book"})), json!({"total": 3}));
}

#[test]
fn accounting_programs_layouts_give_the_same_books() {
    for content in [
        "Date,Account,Debit,Credit\n2026-01-15,Assets:Bank,1200.50,\n2026-01-15,Income:Sales,,1200.50\n\
         2026-01-20,Expenses:Rent,300,\n2026-01-20,Assets:Bank,,300\n",
        "Example Ltd\nJournal\n\n,Date,Transaction Type,Num,Name,Memo/Description,Account,Debit,Credit\n\
         ,01/15/2026,Invoice,1,Client,Work,Assets:Bank,\"1,200.50\",\n,,,,,Work,Income:Sales,,\"1,200.50\"\n\
         ,,,,,,,\"€1,200.50\",\"€1,200.50\"\n,01/20/2026,Check,2,,,Expenses:Rent,300.00,\n,,,,,,Assets:Bank,,300.00\n\
         TOTAL,,,,,,,\"1,500.50\",\"1,500.50\"\n",
        "Journal No.\tDate\tAccount\tDebit (EUR)\tCredit (EUR)\n1\t15 Jan 2026\tAssets:Bank\t1200.50\t0\n\
         2\t20 Jan 2026\tAssets:Bank\t0\t300\n2\t20 Jan 2026\tExpenses:Rent\t300\t0\n1\t15 Jan 2026\tIncome:Sales\t0\t1200.50\n\
         \t\tTotal\t1500.50\t1500.50\n",
        "Datum;Sollkonto;Habenkonto;Betrag;Buchungstext\r\n15.01.2026;Assets:Bank;Income:Sales;1.200,50;Arbeit\r\n\
         20.01.2026;Expenses:Rent;Assets:Bank;300,00;Miete\r\n",
        "Umsatz;S/H;Konto;Gegenkonto;Datum\n1200,50;S;Assets:Bank;Income:Sales;15.01.26\n300;H;Assets:Bank;Expenses:Rent;20.01.26\n",
    ] {
        let book = Book::new("empty");
        let accounts = json!([
            {"account": "Assets:Bank", "type": "asset", "change": {"EUR": "900.50"}},
            {"account": "Expenses:Rent", "type": "expense", "change": {"EUR": "300.00"}},
            {"account": "Income:Sales", "type": "income", "change": {"EUR": "1200.50"}},
        ]);
        assert_has(
            &import(&book, content),
            json!({"entries": 2, "first_date": "2026-01-15", "last_date": "2026-01-20", "accounts": accounts}),
        );
    }
}

#[test]
fn account_types_are_read_from_roots_or_asked_for() {
    let book = Book::new("empty");
    let content = "Datum;Soll;Haben;Betrag\n15.01.2026;Aktiva:Bank;Erträge:Zinsen;5,00\n16.01.2026;4210;Darlehen:KfW;7,00\n";
    let question = book.refuses("ambiguous", "import_journal", json!({"content": content}));
    assert!(
        question.contains("\"4210\", \"Darlehen\"") && question.contains("--type"),
        "{question}"
    );
    let types = json!({"4*": "expense", "darlehen": "liability"});
    assert_has(
        &book.apply("import_journal", json!({"content": content, "types": types}))["accounts"],
        json!([{"type": "expense"}, {"type": "asset"}, {"type": "liability"}, {"type": "income"}]),
    );
}

#[test]
fn a_faulty_file_names_its_line_and_changes_nothing() {
    let book = Book::new("empty");
    let file = |rows: &str| {
        let good = "1,2026-01-15,Assets:Bank,5.00,EUR\n1,2026-01-15,Income:Sales,-5.00,EUR";
        json!({"content": format!("txnidx,date,account,amount,commodity\n{good}\n{rows}")})
    };
    for (code, line, rows) in [
        ("unbalanced", 4, "2,2026-01-16,Assets:Bank,5,EUR\n2,2026-01-16,Income:Sales,-4,EUR"),
        ("unbalanced", 4, "2,2026-01-16,Assets:Bank,5,EUR\n2,2026-01-16,Income:Sales,5,USD"),
        ("unbalanced", 4, "2,2026-01-16,Assets:Bank,5,EUR"),
        (
            "invalid_argument",
            4,
            "2,2026-01-16,Assets:Bank,5.001,EUR\n2,2026-01-16,Income:Sales,-5.001,EUR",
        ),
        ("unreadable_file", 4, "2,2026-02-30,Assets:Bank,5,EUR"),
        (
            "unreadable_file",
            5,
            "2,2026-01-16,Assets:Bank,5,EUR\n2,2026-01-16,Income:Sales,five,EUR",
        ),
        ("unreadable_file", 4, "2,2026-01-16,,5,EUR"),
        ("unreadable_file", 4, "2,2026-01-16,Assets:Bank,5,00,EUR"),
        ("unreadable_file", 4, "2,2026-01-16,(Assets:Budget),5,EUR"),
    ] {
        let message = book.refuses(code, "import_journal", file(rows));
        assert!(message.starts_with(&format!("Line {line}:")), "{message}");
    }
    let statement = json!({"content": "Date,Description,Amount\n2026-01-15,Bakery,-4.50\n"});
    assert!(
        book.refuses("unreadable_file", "import_journal", statement).contains("balance import")
    );
    let content =
        "Date,Debit Account,Credit Account,Amount\n01/02/2026,Assets:Bank,Income:Sales,5\n";
    book.refuses("ambiguous", "import_journal", json!({"content": content}));
    assert_has(&book.call("list_accounts", json!({})), json!({"accounts": []}));

    let arguments = json!({"content": content, "mapping": {"date_order": "day_first"}});
    assert_eq!(book.apply("import_journal", arguments)["first_date"], "2026-02-01");
    book.apply("lock_period", json!({"through": "2026-02-28"}));
    assert!(book.refuses("period_locked", "import_journal", file("")).starts_with("Line 2:"));
}

#[test]
fn a_reworded_entry_or_a_renamed_account_is_asked_about() {
    let book = Book::new("empty");
    let file = |text: &str| {
        format!(
            "Date,Debit Account,Credit Account,Amount,Memo\n2026-01-15,Assets:Bank,Income:Sales,5,{text}\n"
        )
    };
    import(&book, &file("Work"));
    book.refuses("ambiguous", "import_journal", json!({"content": file("Other work")}));
    book.apply("save_account", json!({"account": "Assets:Bank", "name": "Assets:Checking"}));
    book.refuses("ambiguous", "import_journal", json!({"content": file("Work")}));
    book.apply("import_journal", json!({"content": file("Work"), "similar": "skip"}));
    assert_eq!(entry_count(&book), 1);
    book.refuses("not_found", "search_entries", json!({"account": "Assets:Bank"}));
    book.apply("import_journal", json!({"content": file("Work"), "similar": "post"}));
    assert_eq!(entry_count(&book), 2);
}

#[test]
fn an_export_of_many_pages_shows_one_moment() {
    let book = Book::new("business");
    let (mut application, id) = (book.application(), book.id);
    let mut post = move |count: usize, date: &str| {
        application.run(&format!(
            "SELECT count(*) FROM balance.transfer_many({id},
                 array_fill(balance.account_id({id}, 'Assets:Cash'), ARRAY[{count}]),
                 array_fill(balance.account_id({id}, 'Income:Sales'), ARRAY[{count}]),
                 array_fill(1.0, ARRAY[{count}]), array_fill(date '{date}', ARRAY[{count}]))"
        ))
    };
    (0..5).for_each(|_| drop(post(5_000, "2026-02-01")));
    let mut command = book.server.command();
    command.env("BALANCE_KEY", &book.secret).args(["export", "--format", "csv"]);
    let exporting = std::thread::spawn(move || command.output().unwrap());
    // Each early entry is committed before its late one, so no moment has more late ones.
    while !exporting.is_finished() {
        post(1, "2026-01-01");
        post(1, "2026-03-01");
    }
    let text = String::from_utf8(exporting.join().unwrap().stdout).unwrap();
    let count = |date: &str| text.matches(&format!(",{date},Assets:Cash,")).count();
    assert_eq!(count("2026-02-01"), 25_000);
    assert!([0, 1].contains(&count("2026-01-01").wrapping_sub(count("2026-03-01"))));
}

#[test]
fn a_refused_export_is_audited_and_leaves_the_old_file() {
    let (book, folder) = (Book::new("business"), tempfile::tempdir().unwrap());
    book.switch("write");
    let path = folder.path().join("books.csv");
    std::fs::write(&path, "last year").unwrap();
    let mut command = book.server.command();
    command.env("BALANCE_KEY", &book.key(json!({})).secret);
    let output = command.args(["export", "--format", "csv", "--output"]).arg(&path).output();
    assert!(!output.unwrap().status.success());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "last year");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    let log = book.call("read_audit_log", json!({"tool": "export_book"}));
    assert_has(&log["events"], json!([{"outcome": "forbidden"}]));
}

#[test]
fn prices_of_several_pages_are_exported_once_each() {
    let book = Book::new("empty");
    for commodity in ["CHF", "GBP", "USD"] {
        let days = (1990..2020).flat_map(|year| {
            (1..=12).flat_map(move |month| {
                (1..=20).map(move |day| format!("{year}-{month:02}-{day:02}"))
            })
        });
        let price =
            |date| json!({"date": date, "commodity": commodity, "price": "1.1", "currency": "EUR"});
        book.apply("set_prices", json!({"prices": Vec::from_iter(days.map(price))}));
    }
    let mut command = book.server.command();
    command.env("BALANCE_KEY", &book.secret).args(["export", "--format", "hledger"]);
    let journal = String::from_utf8(command.output().unwrap().stdout).unwrap();
    let prices = Vec::from_iter(journal.lines().filter(|line| line.starts_with("P ")));
    assert_eq!(
        (prices.len(), std::collections::HashSet::<_>::from_iter(&prices).len()),
        (21_600, 21_600)
    );
}
