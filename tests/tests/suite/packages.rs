//! What `make package` builds, unpacked and run outside the checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use balance_tests::postgres_program;
use serde_json::Value;

use crate::program::{Program, succeeded};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn the_packages_hold_a_working_program_and_every_file_of_the_extension() {
    if !postgres_program("postgres").starts_with("/usr/lib/postgresql") {
        return eprintln!("skipped: the .deb files are for Debian's PostgreSQL");
    }
    let mut program = Program::new();
    let folder = program.folder.path().to_owned();
    let run = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&folder).env("PROGRAM", balance_tests::program());
        shell.env("PROJECT", Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        // Compressing would take most of the time.
        succeeded(shell.env("DPKG_DEB_COMPRESSOR_TYPE", "none").env("GZIP", "-1").output().unwrap())
    };
    run(r#""$PROJECT/scripts/package" "$PROGRAM" .
        for package in pg*/*.deb; do dpkg-deb --extract "$package" root; done
        tar --extract --file pg*/*.tar.gz
        cmp balance-*/balance root/usr/bin/balance"#);

    for package in ["postgresql-*-balance", "balance-gateway"] {
        let fields = run(&format!("dpkg-deb --field pg*/{package}_{VERSION}_*.deb"));
        assert!(fields.contains("libc6 (>= ") && !fields.contains("@MAJOR@"), "{fields}");
        assert!(
            run(&format!("zcat root/usr/share/doc/{package}/THIRD-PARTY.gz")).contains("serde")
        );
    }
    for file in program.result("install --destdir expected")["files"].as_array().unwrap() {
        let packed = file.as_str().unwrap().replacen("expected", "root", 1);
        assert!(folder.join(&packed).is_file(), "{packed}");
    }
    let unit = fs::read_to_string(folder.join("root/lib/systemd/system/balance.service")).unwrap();
    assert!(unit.starts_with("[Unit]") && unit.contains("ExecStart=/usr/bin/balance serve"));

    program.path = folder.join("root/usr/bin/balance");
    program.text("init --book Home --currency EUR");
    assert_eq!(program.result("call verify_book")["ok"], true);
}

#[test]
fn the_registry_entry_names_this_version() {
    let entry: Value = include_str!("../../../server.json").parse().unwrap();
    assert_eq!(entry["version"], VERSION);
}
