//! Small workbooks that would take gigabytes to read, sent to a gateway.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::program::Program;

fn record(kind: u16, data: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat()
}

/// An XLS whose sheets all have these cell records, and whose one shared text is this.
fn xls(sheets: u32, text: &str, cells: &[u8]) -> Vec<u8> {
    let (begin, end) = (record(0x0809, &[0, 6, 5, 0]), record(0x000a, &[]));
    let texts = record(
        0x00fc,
        &[&[0; 8][..], &(text.len() as u16).to_le_bytes(), &[0], text.as_bytes()].concat(),
    );
    let start = (begin.len() + texts.len() + end.len()) as u32 + 17 * sheets;
    let sheet = |number: u32| {
        record(
            0x0085,
            &[&start.to_le_bytes()[..], &[0, 0, 5, 0], format!("{number:05}").as_bytes()].concat(),
        )
    };
    let sheets: Vec<u8> = (0..sheets).flat_map(sheet).collect();
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    let records = [&begin[..], &texts, &sheets, &end, &begin, cells, &end].concat();
    file.create_stream("Workbook").unwrap().write_all(&records).unwrap();
    file.into_inner().into_inner()
}

fn text_cell(row: u16, column: u16) -> Vec<u8> {
    record(0x00fd, &[&row.to_le_bytes()[..], &column.to_le_bytes(), &[0; 6]].concat())
}

/// An archive whose 4,000 files are one megabyte of zeros, stored once.
fn zip_bomb() -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("0", SimpleFileOptions::default()).unwrap();
    archive.write_all(&vec![0; 1 << 20]).unwrap();
    let mut archive = zip::ZipWriter::new_append(archive.finish().unwrap()).unwrap();
    for copy in 1..4_000 {
        archive.shallow_copy_file("0", &copy.to_string()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_small_workbook_that_would_grow_huge_is_refused_and_the_gateway_goes_on() {
    let (program, key) = Program::with_book();
    program.write("inbox/plain.xls", xls(1, "Total", &text_cell(0, 0)));
    let mut client = program.stdio(&key, "--files inbox");
    let mut import =
        |name: &str| client.call("import_statement", json!({"account": "Bank", "path": name}));

    let (long, column) =
        ("x".repeat(60_000), Vec::from_iter((0..60_000).flat_map(|row| text_cell(row, 0))));
    let corners = [text_cell(0, 0), text_cell(65_535, 255)].concat();
    let mut bombs = vec![("4000000 cells", xls(1, "x", &corners)), ("160 MB unpacked", zip_bomb())];
    // Only Linux caps a process's memory.
    if cfg!(target_os = "linux") {
        bombs.push(("MB of memory", xls(1, &long, &column)));
        bombs.push(("MB of memory", xls(60_000, &long, &text_cell(0, 0))));
    }
    for (limit, bytes) in bombs {
        assert!(bytes.len() < 2 << 20);
        program.write("inbox/bomb.xls", bytes);
        let error = import("bomb.xls");
        assert!(
            error["code"] == "too_large" && error["message"].to_string().contains(limit),
            "{limit}: {error}"
        );
    }
    assert_eq!(import("plain.xls")["code"], "unreadable_file");
}
