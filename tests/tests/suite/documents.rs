use balance_tests::{Book, assert_has, find};
use serde_json::{Value, json};

/// `%PDF-1.7 secret`
const PDF: &str = "JVBERi0xLjcgc2VjcmV0";

fn attach(book: &Book, entry: i64, filename: &str, content: &str) -> Result<Value, Value> {
    book.manage("attach_receipt", json!({"entry": entry, "filename": filename, "content": content}))
}

#[test]
fn a_receipt_follows_its_entry_and_only_a_person_reads_it() {
    let book = Book::new("business");
    book.switch("write");
    let entry = book.post("2026-03-01", "12.00", "Checking", "Meals");
    let receipt = attach(&book, entry, "C:\\scans\\lunch.pdf", PDF).unwrap()["receipt"].clone();
    assert_eq!(attach(&book, entry, "again.pdf", PDF).unwrap()["receipt"], receipt);
    let mut latest = json!(entry);
    for memo in ["Lunch", "Team lunch"] {
        latest = book.apply("correct_entry", json!({"entry": latest, "memo": memo}))["entry"]["id"]
            .clone();
    }

    for kind in ["assistant", "app"] {
        let key = book.key(json!({"kind": kind, "scope": "write"}));
        assert_has(
            find(&key.call("search_entries", json!({}))["entries"], json!({"id": latest})),
            json!({"receipts": [{"receipt": receipt, "filename": "lunch.pdf"}]}),
        );
        assert_eq!(
            key.manage("read_receipt", json!({"receipt": receipt})).unwrap_err()["code"],
            "forbidden"
        );
        key.refuses("unknown_tool", "read_receipt", json!({"receipt": receipt}));
        assert!(!key.call("read_audit_log", json!({})).to_string().contains(PDF));
    }
    let as_engine = |key: &str| {
        book.server.admin().value(&format!(
            "BEGIN; SELECT balance.authenticate('{key}'); SET LOCAL ROLE balance_engine;
             SELECT (SELECT count(*) FROM balance.document), count(*) FROM balance.receipt_content"
        ))
    };
    assert_eq!(as_engine(&book.key(json!({"kind": "app"})).secret), "1|0");

    let read = json!({"receipt": receipt});
    let viewer = book.key_of(&book.member("viewer"), json!({"kind": "person", "scope": "write"}));
    assert_eq!(
        viewer.manage("read_receipt", read.clone()).unwrap(),
        json!({"filename": "lunch.pdf", "media_type": "application/pdf", "content": PDF})
    );
    let remove = json!({"document": receipt});
    assert_eq!(viewer.manage("remove_document", remove.clone()).unwrap_err()["code"], "forbidden");
    let stranger = Book::new("empty");
    assert_eq!(stranger.manage("read_receipt", read.clone()).unwrap_err()["code"], "not_found");
    assert_eq!(
        stranger.manage("remove_document", remove.clone()).unwrap_err()["code"],
        "not_found"
    );
    book.manage("remove_document", remove).unwrap();
    assert_eq!(book.manage("read_receipt", read).unwrap_err()["code"], "not_found");
    let left = format!("SELECT count(*) FROM balance.receipt_content WHERE book_id = {}", book.id);
    assert_eq!(book.server.admin().value(&left), "0");
}

#[test]
fn a_receipt_is_typed_by_its_content_and_refused_when_unfit() {
    let book = Book::new("business");
    let entry = book.post("2026-03-01", "12.00", "Checking", "Meals");
    for (content, media_type) in [
        ("iVBORw0KGgoA", "image/png"),
        ("/9j/4AAQ", "image/jpeg"),
        ("UklGRgAAAABXRUJQ", "image/webp"),
        ("AAAAGGZ0eXBoZWlj", "image/heic"),
        ("PHNjcmlwdD4=", "text/plain; charset=utf-8"),
        ("AAEC", "application/octet-stream"),
    ] {
        let receipt = attach(&book, entry, "receipt.html", content).unwrap()["receipt"].clone();
        let file = book.manage("read_receipt", json!({"receipt": receipt})).unwrap();
        assert_has(&file, json!({"media_type": media_type, "content": content}));
    }
    for (entry, filename, content, code) in [
        (entry, "a.pdf", "", "unreadable_file"),
        (entry, "a.pdf", "not base64", "invalid_argument"),
        (entry, "../..", PDF, "invalid_argument"),
        (entry, "a.pdf", &"AAAA".repeat(7 << 20), "too_large"),
        (0, "a.pdf", PDF, "not_found"),
    ] {
        assert_eq!(attach(&book, entry, filename, content).unwrap_err()["code"], code);
    }
}

#[test]
fn only_so_many_statements_wait() {
    let book = Book::new("business");
    let upload = |number: i32| {
        book.manage(
            "upload_statement",
            json!({"filename": "march.csv", "content": format!("2026-03-01,{number}")}),
        )
    };
    let first = upload(0).unwrap();
    (1..100).for_each(|number| drop(upload(number).unwrap()));
    assert_eq!(upload(0).unwrap(), first);
    assert_eq!(upload(100).unwrap_err()["code"], "too_large");
    let as_receipt = book.manage("read_receipt", json!({"receipt": first["document"]}));
    assert_eq!(as_receipt.unwrap_err()["code"], "not_found");
    book.manage("remove_document", first).unwrap();
    upload(100).unwrap();
}

#[test]
fn the_command_line_gives_back_the_bytes_that_it_attached() {
    let (book, folder) = (Book::new("business"), tempfile::tempdir().unwrap());
    let entry = book.post("2026-03-01", "12.00", "Checking", "Meals").to_string();
    let (scan, copy) = (folder.path().join("scan.jpg"), folder.path().join("copy.jpg"));
    let bytes: Vec<u8> = (0..=255).cycle().take(100_001).collect();
    std::fs::write(&scan, &bytes).unwrap();
    let added = book.run(&["receipt", "add", &entry, scan.to_str().unwrap()]).unwrap();
    let receipt = added["receipt"].to_string();
    book.run(&["receipt", "get", &receipt, "--output", copy.to_str().unwrap()]).unwrap();
    assert_eq!(std::fs::read(&copy).unwrap(), bytes);

    std::fs::write(&scan, "another file").unwrap();
    let mut get = book.server.command();
    get.env("BALANCE_KEY", &book.secret).current_dir(&folder).args(["receipt", "get", &receipt]);
    assert!(!get.output().unwrap().status.success());
    assert_eq!(std::fs::read(&scan).unwrap(), b"another file");
    book.run(&["receipt", "remove", &receipt]).unwrap();
    assert_eq!(book.run(&["receipt", "get", &receipt]).unwrap_err()["code"], "not_found");
}
